/* What there is to say of one process, in plain lines for a test harness. */
#ifndef GLEANER_FORMATS_DETAILS_H
#define GLEANER_FORMATS_DETAILS_H

#include "findings/model.h"

/* Each line begins with `prefix`, is printable, and ends in a newline. The caller frees them. */
char *details_of(const struct process *process, const char *prefix);

#endif

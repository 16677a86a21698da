/* Changes the options of a running process. */
#ifndef GLEANER_PROCESS_ADJUSTMENTS_H
#define GLEANER_PROCESS_ADJUSTMENTS_H

#include <stdbool.h>

#include "base/text.h"

/* For the marker, between cycles. Applies all the settings, or none and gives the reason. */
bool adjustments_apply(const char *settings, struct text *error);

#endif

/* One line on standard error that says how far the comparison is, if that is a terminal. */
#ifndef GLEANER_COMPARE_PROGRESS_H
#define GLEANER_COMPARE_PROGRESS_H

#include "comparison.h"

/* `result` is the one whose next run has been under way for so many seconds. */
void progress_show(const struct comparison *comparison, const struct result *result,
                   double seconds);
void progress_clear(void);

#endif

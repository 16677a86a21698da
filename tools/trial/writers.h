/* The formats of a trial's report. A writer leaves errors in the stream, for the caller to check.
 */
#ifndef GLEANER_TRIAL_WRITERS_H
#define GLEANER_TRIAL_WRITERS_H

#include "formats/format.h"
#include "plan.h"

typedef void trial_writer(const struct page *page, const struct results *results,
                          const struct saved_plan *plan);

trial_writer trial_write_text, trial_write_json;

/* Writes only the end of the text: the verdict, and what to do next. */
trial_writer trial_write_summary;

#endif

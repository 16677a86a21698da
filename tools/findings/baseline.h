/* Tells new leaks from those of an earlier report, across rebuilds and edits.
 *
 * A leak's shape is the functions of its stack, without files, lines or addresses. Its site is the
 * same with lines, or offsets where there are none. Each site of the baseline excuses one site of
 * the same shape now, so a leak may move, and a second one in the same function is new. */
#ifndef GLEANER_FINDINGS_BASELINE_H
#define GLEANER_FINDINGS_BASELINE_H

#include "model.h"

struct baseline;

struct baseline *baseline_new(const struct report *report);
void baseline_free(struct baseline *baseline);

/* Sets `known` in the leaks of the processes. */
void baseline_apply(struct baseline *baseline, const GPtrArray *processes);

#endif

/* Tells new leaks from those of an earlier report, across rebuilds and edits.
 *
 * A leak's shape is the functions of its stack, without files, lines or addresses. Its site is the
 * same with lines. Each site of the baseline excuses one site of the same shape now, so a leak may
 * move, and a second one in the same function is new. */
#ifndef GLEANER_LEAKS_BASELINE_H
#define GLEANER_LEAKS_BASELINE_H

#include "model.h"

/* Sets `known` in the leaks of the processes. */
void baseline_apply(const struct report *baseline, const GPtrArray *processes);

#endif

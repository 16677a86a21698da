/* Tells new leaks from those of an earlier run, across rebuilds and edits.
 *
 * Each entry of the baseline excuses one place of the same program and shape now. So a leak may
 * move, and a second one in the same function is new. */
#ifndef GLEANER_FINDINGS_BASELINE_H
#define GLEANER_FINDINGS_BASELINE_H

#include "reader.h"
#include "signature.h"

enum { BASELINE_VERSION = 2 };

/* In a baseline's stacks, this comes before the name of a function that has vanished. */
#define VANISHED_MARK "..."

struct baseline;

struct baseline *baseline_new(void);
void baseline_free(struct baseline *baseline);

/* Adds a baseline of version 2, or a report, which is version 1. Returns NULL, or what is wrong. */
const char *baseline_read(struct baseline *baseline, struct reader *reader);

/* Sets `known` in the leaks of the processes. */
void baseline_apply(struct baseline *baseline, const GPtrArray *processes);

/* After that: gives a note of each entry that has excused nothing, if its program was checked. */
void baseline_note_stale(const struct baseline *baseline, const GPtrArray *processes);

/* An array of struct signature: one for each place that leaks. */
GArray *baseline_entries(const GPtrArray *processes);

#endif

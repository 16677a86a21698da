/* What a trial needs from the layers above its policy. */
#ifndef GLEANER_POLICY_TRIAL_H
#define GLEANER_POLICY_TRIAL_H

#include <stdbool.h>
#include <ucontext.h>

#include "base/range.h"

/* For the handler of SIGSEGV, before the page is opened. */
void trial_note_fault(uintptr_t address, const ucontext_t *context);

/* The cycles that are still to come close no pages, since the process is ending. */
void trial_end_watching(void);

/* For any thread: the cycles that have judged blocks, and why the evidence has a gap or NULL. */
size_t trial_count_cycles(void);
const char *trial_gap(void);

/* In the child of a fork. */
void trial_reset(void);

#endif

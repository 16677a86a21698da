/* A guard is a pattern in the bytes that follow what the program asked for. A write past the end
 * changes it. Guards are set and lifted by a busy thread, so that an audit never sees one half
 * made. */
#ifndef GLEANER_LEAKS_GUARDS_H
#define GLEANER_LEAKS_GUARDS_H

#include <string.h>

#include "heap/ceded.h"
#include "leaks/ledger.h"
#include "os/assert.h"

/* No pointer, text or small number has this byte. */
#define GUARD_WORD (UINTPTR_MAX / UINT8_MAX * 0xfb)

enum { LONGEST_GUARD = 128, GUARD_STEP = 4 * sizeof(uintptr_t) };

/* The byte after it stays zero, and stops a reader of a string that has no end. */
static inline struct range guard_of(const struct booking *booking)
{
    const uintptr_t start = booking->slot.start + booked_size(booking);
    const struct range guard = {start, min_size(start + LONGEST_GUARD, booking->slot.end - 1)};
    ASSERT(range_size(guard) >= sizeof(uintptr_t));
    return guard;
}

/* The last words overlap. So most guards are one step, with no branch in it. */
static inline __attribute__((always_inline)) void
guard_visit(struct range guard, void (*visit)(uintptr_t place, uintptr_t *word), uintptr_t *word)
{
    for (uintptr_t step = guard.start; step < guard.end; step += GUARD_STEP)
#pragma GCC unroll 4
        for (size_t i = 0; i < GUARD_STEP; i += sizeof *word)
            visit(min_size(step + i, guard.end - sizeof *word), word);
}

static inline void guard_put(uintptr_t place, uintptr_t *word)
{
    memcpy((void *)place, word, sizeof *word);
}

static inline void guard_compare(uintptr_t place, uintptr_t *changes)
{
    uintptr_t word;
    memcpy(&word, (const void *)place, sizeof word);
    *changes |= word ^ GUARD_WORD;
}

static inline void guards_set(const struct booking *booking)
{
    const struct range guard = guard_of(booking);
    if (ceded_any(guard)) /* it has been resized in place */
        return;
    guard_visit(guard, guard_put, &(uintptr_t){GUARD_WORD});
    atomic_signal_fence(memory_order_release); /* another thread may fork */
    booking->entry->stage = STAGE_GUARDED;
}

/* Reports a guard that has changed, and gives it up. `stack` is where that was found. */
void guards_examine(uintptr_t block, stack_id stack);

/* Checks and erases it, since the block is being freed or resized at `stack`. */
static inline void guards_lift(const struct booking *booking, stack_id stack)
{
    if (booking->entry->stage != STAGE_GUARDED)
        return;
    booking->entry->stage = STAGE_BARE;
    atomic_signal_fence(memory_order_release);
    const struct range guard = guard_of(booking);
    if (ceded_any(guard))
        return;
    uintptr_t changes = 0;
    guard_visit(guard, guard_compare, &changes);
    if (UNLIKELY(changes))
        guards_examine(booking->slot.start, stack);
    guard_visit(guard, guard_put, &(uintptr_t){0});
}

/* Checks those of all blocks, with the world stopped. */
void guards_audit(void);

/* glibc's thread cache writes two words to each block that it takes. So does this, so that a
 * program which reads them there still fails. */
static inline void guards_spoil(const struct booking *booking)
{
    enum { LARGEST_CACHED = 1032 };
    const uintptr_t words[] = {GUARD_WORD, GUARD_WORD};
    const struct range start = range_at(booking->slot.start, sizeof words);
    if (booked_size(booking) <= LARGEST_CACHED && !ceded_any(start))
        memcpy((void *)start.start, words, sizeof words);
}

#endif

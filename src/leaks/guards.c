#include "leaks/guards.h"

#include <limits.h>

#include "leaks/errors.h"
#include "threads/handshake.h"

static void find_first_change(uintptr_t place, uintptr_t *changed)
{
    uintptr_t word;
    if (!*changed && peek_word(place, &word) && word != GUARD_WORD)
        *changed = place + lowest_bit(word ^ GUARD_WORD) / CHAR_BIT;
}

void guards_examine(uintptr_t block, stack_id stack)
{
    const struct booking booking = booking_of(block);
    const struct range guard = guard_of(&booking);
    uintptr_t changed = 0;
    if (!ceded_any(guard))
        guard_visit(guard, find_first_change, &changed);
    if (LIKELY(!changed))
        return;
    booking.entry->stage = STAGE_BARE;
    errors_add((struct error){.kind = ERROR_OVERFLOW,
                              .allocated_at = booking.entry->stack,
                              .found_at = stack,
                              .bytes = guard.start - block,
                              .offset = changed - block});
}

static void audit(uintptr_t block, void *unused)
{
    (void)unused;
    if (entry_of(block)->stage == STAGE_GUARDED)
        guards_examine(block, 0);
}

void guards_audit(void)
{
    ASSERT(threads_are_stopped());
    heap_visit_blocks(STATE_ALLOCATED, audit, NULL);
}

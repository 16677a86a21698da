#include "roots/notes.h"

#include "roots/served.h"
#include "roots/watch.h"
#include "threads/thread.h"

static void note(struct range range, enum mapping_kind kind, bool was_trapped)
{
    if (was_trapped && kind != MAPPING_UNKNOWN)
        kind = kind == MAPPING_ROOT ? MAPPING_PASSING : MAPPING_UNKNOWN;
    if (!heap_contains(range.start))
        mappings_note(range, kind);
}

static void enter(void)
{
    ASSERT(current_thread->busy);
    lock_acquire(&mappings_lock);
}

void notes_add_mapping(struct range range, struct mapping_traits traits, bool was_trapped)
{
    enter();
    note(range, traits.kind, was_trapped);
    mappings_note_anonymous(range, traits.is_private && traits.is_anonymous);
    evictable_note(range, traits.backing);
    served_note(range, traits.is_served);
    if (traits.kind == MAPPING_ROOT && traits.is_private)
        watch_note_private(range);
    lock_release(&mappings_lock);
}

/* A page that is sealed keeps the pointers that it had. */
void notes_add_protection(struct range range, bool is_writable, bool was_trapped)
{
    enter();
    if (is_writable || (!was_trapped && !mappings_are_inert(range)))
        note(range, MAPPING_ROOT, was_trapped);
    lock_release(&mappings_lock);
}

void notes_add_served(struct range range)
{
    enter();
    served_note(range, true);
    lock_release(&mappings_lock);
}

struct mapping_traits notes_begin_unmapping(struct range range)
{
    enter();
    const bool is_inert = !range_is_empty(range) && mappings_are_inert(range);
    const struct mapping_traits traits = {.kind = is_inert ? MAPPING_INERT : MAPPING_ROOT,
                                          .backing = evictable_backing(range.start),
                                          .is_served = served_overlaps(range)};
    mappings_begin_unmapping(range);
    lock_release(&mappings_lock);
    return traits;
}

void notes_end_unmapping(struct range range, bool is_unmapped)
{
    enter();
    mappings_end_unmapping(range, is_unmapped);
    lock_release(&mappings_lock);
}

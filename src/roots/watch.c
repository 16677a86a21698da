#include "roots/watch.h"

#include "arch/peek.h"
#include "os/userfault.h"
#include "roots/mappings.h"
#include "threads/handshake.h"

/* Smaller ones are scanned faster than they are asked about. */
#define LEAST_WATCHED (8 * PAGE_BYTES)

/* Under mappings_lock. */
static struct ranges unshared, watched;
static atomic_bool has_started;
static struct userfault userfault;

void watch_start(void)
{
    if (!has_started)
        has_started = !userfault_open(&userfault);
}

bool watch_has_started(void)
{
    return has_started;
}

void watch_reset(void)
{
    has_started = false;
    ranges_clear(&watched);
}

void watch_stop(void)
{
    if (has_started)
        userfault_close(&userfault);
    lock_acquire(&mappings_lock);
    watch_reset();
    lock_release(&mappings_lock);
}

void watch_begin_survey(void)
{
    ASSERT(lock_is_held(&mappings_lock));
    ranges_clear(&unshared);
}

void watch_note_private(struct range range)
{
    ASSERT(lock_is_held(&mappings_lock));
    if (range_size(range) >= LEAST_WATCHED)
        ranges_add(&unshared, range);
}

void watch_forget(struct range range)
{
    ASSERT(lock_is_held(&mappings_lock));
    if (!ranges_remove(&unshared, range))
        ranges_clear(&unshared);
    if (!ranges_remove(&watched, range))
        ranges_clear(&watched);
}

struct visitor {
    struct range root;
    range_visitor visit;
    void *data;
};

static void visit_pages(struct range pages, void *data)
{
    const struct visitor *visitor = data;
    visitor->visit(range_intersect(pages, visitor->root), visitor->data);
}

static void ignore(struct range pages, void *unused)
{
    (void)pages, (void)unused;
}

static void visit_unwatched(struct range part, struct visitor *visitor)
{
    if (!range_is_empty(part))
        mappings_visit_touched(range_intersect(peek_with_overlap(part), visitor->root), visit_pages,
                               visitor);
}

/* To register a part of a mapping cuts it in two. glibc finds the size of the main stack from the
 * mapping that holds its top, so that one is registered whole, however it grows meanwhile: the
 * kernel passes over the gap below it. */
static bool register_part(struct range part)
{
    ASSERT(lock_is_held(&mappings_lock) && has_started);
    return userfault_register(&userfault, mappings_widen_to_main_stack(part));
}

/* Returns where the part that it dealt with ends. */
static uintptr_t visit_first_part(struct range part, enum watch_pass pass, struct visitor *visitor)
{
    lock_acquire(&mappings_lock);
    const bool was_watched = mappings_cut_at_edge(&part, &watched);
    const bool is_new = !was_watched && mappings_cut_at_edge(&part, &unshared) &&
                        pass != WATCH_STOPPED && register_part(part) && ranges_add(&watched, part);
    lock_release(&mappings_lock);

    const bool protects = pass != WATCH_STOPPED;
    if (was_watched && userfault_visit_changed(&userfault, part, protects, visit_pages, visitor))
        return part.end;
    if (was_watched || (is_new && !userfault_visit_changed(&userfault, part, true, ignore, NULL))) {
        lock_acquire(&mappings_lock);
        watch_forget(part);
        lock_release(&mappings_lock);
    }
    if (is_new || pass != WATCH_REVISIT)
        visit_unwatched(part, visitor);
    return part.end;
}

/* A page that the root covers in part is not protected, since a later root may cover more of it. */
void watch_visit(struct range range, enum watch_pass pass, range_visitor visit, void *data)
{
    ASSERT(has_started);
    ASSERT((pass == WATCH_STOPPED) == threads_are_stopped());
    struct visitor visitor = {range, visit, data};
    const uintptr_t start = min_size(align_up(range.start, PAGE_BYTES), range.end);
    const uintptr_t end = max_size(align_down(range.end, PAGE_BYTES), start);
    for (struct range rest = {start, end}; !range_is_empty(rest);)
        rest.start = visit_first_part(rest, pass, &visitor);
    if (pass != WATCH_REVISIT) {
        visit_unwatched((struct range){range.start, start}, &visitor);
        visit_unwatched((struct range){end, range.end}, &visitor);
    }
}

#include "roots/roots.h"

#include "roots/entrusted.h"
#include "roots/evictable.h"
#include "roots/mappings.h"
#include "roots/stacks.h"
#include "roots/watch.h"
#include "spans/holes.h"
#include "threads/handshake.h"

static struct ranges left_out;

struct visitor {
    unsigned flags;
    range_visitor visit;
    void *data;
};

static void visit_all_pages(struct range range, void *data)
{
    const struct visitor *visitor = data;
    visitor->visit(range, visitor->data);
}

/* However small a root is, a page that was never touched is not read. It may be one that cannot be,
 * or that a userfaultfd of which we know nothing would be asked for. */
static void visit_touched_pages(struct range range, void *data)
{
    const struct visitor *visitor = data;
    if (visitor->flags & ROOTS_WITHOUT_UNCHANGED)
        watch_visit(range, visitor->flags & ROOTS_STOPPED ? WATCH_STOPPED : WATCH_ALL,
                    visitor->visit, visitor->data);
    else
        mappings_visit_touched(range, visitor->visit, visitor->data);
}

static void visit_root(struct range range, struct visitor *visitor)
{
    if (visitor->flags & ROOTS_WATCHED_ONLY)
        watch_visit(range, WATCH_REVISIT, visitor->visit, visitor->data);
    else
        evictable_split(range, visit_all_pages, visit_touched_pages, visitor);
}

static void visit_what_is_not_left_out(struct range range, void *data)
{
    while (!range_is_empty(range)) {
        struct range gap = range_intersect(range, ranges_next(&left_out, range.start));
        if (range_is_empty(gap))
            gap = (struct range){range.end, range.end};
        visit_root((struct range){range.start, gap.start}, data);
        range.start = gap.end;
    }
}

#define MEMBER(record, name) range_at((uintptr_t) & (record)->name, sizeof(record)->name)

/* A thread's registers are in a signal frame on our signal stack, or spilled on its own stack. */
static void visit_thread(const struct thread *thread, range_visitor visit, void *data)
{
    ASSERT(threads_are_stopped());
    struct range signal_stack = thread_signal_stack(thread);
    if (range_contains(signal_stack, thread->region.stack_pointer))
        visit((struct range){thread->region.stack_pointer, signal_stack.end}, data);
    if (thread->region.open.stack)
        visit(MEMBER(thread, region.open), data);
    const struct range members[] = {
        MEMBER(thread, region.stack_pointer),  MEMBER(thread, region.segment_base),
        MEMBER(thread, thread_pointer),        MEMBER(thread, masks.withheld),
        MEMBER(thread, alternate_stack),       MEMBER(thread, deferred),
        MEMBER(thread, arrival.stack_pointer), MEMBER(thread, frontier)};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        visit(members[i], data);
}

bool roots_visit(unsigned flags, range_visitor visit, void *data)
{
    const bool world_is_stopped = flags & ROOTS_STOPPED;
    ranges_clear(&left_out);
    if (flags & ROOTS_WITHOUT_DEAD_STACKS)
        stacks_find_dead(&left_out, world_is_stopped);
    if (world_is_stopped)
        FOR_EACH_THREAD (thread)
            visit_thread(thread, visit, data);
    if (world_is_stopped)
        holes_visit_squatters(visit, data);
    return mappings_visit_roots(world_is_stopped, visit_what_is_not_left_out,
                                &(struct visitor){flags, visit, data}) &&
           ((flags & ROOTS_WATCHED_ONLY) || entrusted_visit(visit, data));
}

void roots_note_unreadable(struct range range)
{
    lock_acquire(&mappings_lock);
    watch_forget(range_pages(range));
    lock_release(&mappings_lock);
}

void roots_at_fork(enum fork_stage stage)
{
    lock_at_fork(&mappings_lock, stage);
    entrusted_at_fork(stage);
    if (stage == FORK_CHILD)
        watch_reset();
}

#include "roots/roots.h"

#include "os/borrowing.h"
#include "roots/dormant.h"
#include "roots/entrusted.h"
#include "roots/evictable.h"
#include "roots/mappings.h"
#include "roots/registers.h"
#include "roots/stacks.h"
#include "roots/watch.h"
#include "spans/holes.h"

static struct ranges left_out;
static const struct root_amendments *_Atomic amendments;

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

void roots_amend(const struct root_amendments *given)
{
    amendments = given;
}

bool roots_visit(unsigned flags, range_visitor visit, void *data)
{
    const bool world_is_stopped = flags & ROOTS_STOPPED;
    ranges_clear(&left_out);
    if (flags & ROOTS_WITHOUT_DEAD_STACKS)
        stacks_find_dead(&left_out, world_is_stopped);
    if (SERVES_LIBGC && amendments) {
        amendments->leave_out(&left_out);
        if (!(flags & ROOTS_WATCHED_ONLY))
            amendments->visit(world_is_stopped, visit, data);
    }
    if (world_is_stopped)
        FOR_EACH_THREAD (thread)
            if (!(flags & ROOTS_SPARING_DORMANT) || !dormant_visit(thread, &left_out, visit, data))
                registers_visit(thread, visit, data);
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
    if (stage != FORK_CHILD)
        return;
    watch_reset();
    borrowing_end();
}

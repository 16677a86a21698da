#include "gc/declared.h"

#include "gc/finalizers.h"
#include "gc/links.h"
#include "gc/locks.h"
#include "gc/settings.h"
#include "roots/roots.h"
#include "roots/stacks.h"

#define ADDED_CAPACITY GIB

/* Under records_lock. The added ranges stay as they were given, since each can be removed by
 * itself. */
static struct {
    struct table added;
    size_t count;
    struct ranges excluded;
} declared;

static struct range *added(void)
{
    return declared.added.base;
}

static bool add(struct range range)
{
    for (size_t i = 0; i < declared.count; i++)
        if (added()[i].start == range.start) {
            added()[i].end = max_size(added()[i].end, range.end);
            return true;
        }
    if (!table_reserve(&declared.added, (declared.count + 1) * sizeof range, ADDED_CAPACITY))
        return false;
    added()[declared.count++] = range;
    return true;
}

void declared_add(struct thread *self, struct range range)
{
    records_lock(self);
    const bool fits = range_is_empty(range) || add(range);
    records_unlock(self);
    if (!fits)
        gc_fail("there is no memory for another root");
    /* Like the end of an exclusion, below. */
    thread_begin_busy(self);
    roots_note_unreadable(range);
    thread_end_busy(self);
}

void declared_remove(struct thread *self, struct range range)
{
    records_lock(self);
    for (size_t i = declared.count; i--;)
        if (added()[i].start >= range.start && added()[i].end <= range.end)
            added()[i] = added()[--declared.count];
    records_unlock(self);
}

/* Without memory for that, it is scanned, which can only keep too much. */
void declared_exclude(struct thread *self, struct range range)
{
    records_lock(self);
    if (!range_is_empty(range))
        ranges_add(&declared.excluded, range);
    records_unlock(self);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define FOR_EACH_EXCLUDED(name)                                                         \
    for (struct range name = ranges_next(&declared.excluded, 0); !range_is_empty(name); \
         name = ranges_next(&declared.excluded, name.end))
/* NOLINTEND(bugprone-macro-parentheses) */

/* A page of which only a part was scanned must not pass for unchanged (roots/watch.h). */
void declared_clear_exclusions(struct thread *self)
{
    records_lock(self);
    FOR_EACH_EXCLUDED (excluded)
        roots_note_unreadable(excluded);
    ranges_clear(&declared.excluded);
    records_unlock(self);
}

static void leave_out(struct ranges *left_out)
{
    if (heap_realm() != REALM_GUEST)
        return;
    records_lock(NULL);
    for (size_t i = 0; i < declared.count; i++)
        if (!ranges_remove(left_out, added()[i]))
            ranges_clear(left_out);
    FOR_EACH_EXCLUDED (excluded)
        ranges_add(left_out, excluded);
    records_unlock(NULL);
}

/* While the program runs this may miss one, which the pause then finds. */
static void visit_added_in_heap(range_visitor visit, void *data)
{
    for (size_t i = 0;; i++) {
        records_lock(NULL);
        while (i < declared.count && !heap_contains(added()[i].start))
            i++;
        const struct range range = i < declared.count ? added()[i] : (struct range){0};
        records_unlock(NULL);
        if (range_is_empty(range))
            return;
        visit(range_intersect(range, heap_range()), data);
    }
}

/* Where a stack ends that would not be scanned otherwise: one in the heap, or in an excluded range.
 */
static uintptr_t end_of_unseen_stack(uintptr_t pointer)
{
    if (heap_contains(pointer))
        return slot_around(pointer).end;
    records_lock(NULL);
    const struct range excluded = ranges_next(&declared.excluded, pointer);
    records_unlock(NULL);
    return range_contains(excluded, pointer) ? excluded.end : 0;
}

/* Until the pause, roots/stacks.h leaves the stacks out. What they lead to had better be traced
 * before. */
static struct range part_of_stack_to_add(const struct thread *thread, bool world_is_stopped)
{
    if (!world_is_stopped)
        return stacks_probably_live(thread);
    const uintptr_t live = stacks_lowest_live_address(thread);
    return (struct range){live, end_of_unseen_stack(live + RED_ZONE)};
}

/* To a cycle for malloc, an address that the program has only given to us still keeps its block. */
static void visit_more(bool world_is_stopped, range_visitor visit, void *data)
{
    finalizers_visit_roots(visit, data);
    if (heap_realm() == REALM_MALLOC) {
        links_visit_roots(visit, data);
        records_lock(NULL);
        const struct range table = range_at((uintptr_t)added(), declared.count * sizeof *added());
        records_unlock(NULL);
        visit(table, data);
        return;
    }
    visit_added_in_heap(visit, data);
    FOR_EACH_THREAD (thread)
        visit(part_of_stack_to_add(thread, world_is_stopped), data);
}

void declared_init(void)
{
    static const struct root_amendments amendments = {leave_out, visit_more};
    roots_amend(&amendments);
}

#include "leaks/added_roots.h"

#include "containers/ranges.h"
#include "threads/thread.h"

static struct lock lock = LOCK_OF(RANK_ADDED_ROOTS);
static struct ranges roots;

bool added_roots_set(struct range range, bool is_root)
{
    ASSERT(thread_is_shielded());
    lock_acquire(&lock);
    const bool is_changed = is_root ? ranges_add(&roots, range) : ranges_remove(&roots, range);
    lock_release(&lock);
    return is_changed;
}

static struct range root_after(struct range root)
{
    lock_acquire(&lock);
    root = ranges_next(&roots, root.end);
    lock_release(&lock);
    return root;
}

void added_roots_scan(struct tracer *tracer)
{
    for (struct range root = root_after((struct range){0}); !range_is_empty(root);
         root = root_after(root))
        tracer_scan_root(tracer, root);
}

void added_roots_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
}

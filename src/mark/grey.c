#include "mark/grey.h"

#include "arch/wipe.h"
#include "containers/arena.h"
#include "mark/noise.h"

#define GROWTH_STEP (64 * KIB)

static struct {
    struct lock lock;
    struct table table;
    _Atomic size_t count;
    atomic_bool overflowed;
} grey = {.lock = LOCK_OF(RANK_GREY)};

static void forget_all(void)
{
    grey.count = 0;
    grey.overflowed = false;
    table_shrink(&grey.table, 4 * GROWTH_STEP);
    noise_reset();
}

void grey_reset(void)
{
    lock_acquire(&grey.lock);
    forget_all();
    lock_release(&grey.lock);
}

void grey_shrink(void)
{
    lock_acquire(&grey.lock);
    table_shrink(&grey.table, max_size(grey.count * sizeof(uintptr_t), 4 * GROWTH_STEP));
    lock_release(&grey.lock);
}

void grey_put(const uintptr_t *entries, size_t count)
{
    if (count == 0)
        return;
    lock_acquire(&grey.lock);
    grey.table.capacity = HEAP_CAPACITY / 4;
    if (table_grow(&grey.table, align_up((grey.count + count) * sizeof *entries, GROWTH_STEP))) {
        copy_addresses((uintptr_t *)grey.table.base + grey.count, entries, count);
        grey.count += count;
    } else {
        grey.overflowed = true;
    }
    lock_release(&grey.lock);
}

size_t grey_take(uintptr_t *entries, size_t most)
{
    ASSERT(most);
    if (grey_is_empty())
        return 0;
    lock_acquire(&grey.lock);
    size_t count = min_size(most, (grey.count + 1) / 2);
    grey.count -= count;
    copy_addresses(entries, (uintptr_t *)grey.table.base + grey.count, count);
    lock_release(&grey.lock);
    return count;
}

bool grey_is_empty(void)
{
    return grey.count == 0;
}

bool grey_take_overflow(void)
{
    return atomic_exchange(&grey.overflowed, false);
}

void grey_at_fork(enum fork_stage stage)
{
    lock_at_fork(&grey.lock, stage);
    if (stage == FORK_CHILD)
        forget_all();
}

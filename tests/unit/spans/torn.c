/* A fork by a bare instruction takes none of our locks, so its child may find a change half made.
 */
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/stepper.h"

#include "containers/arena.h"
#include "heap/heap.h"
#include "os/memory.h"
#include "os/syscall.h"
#include "spans/sweep.h"
#include "threads/worker.h"

enum { BLOCK_BYTES = 200, BLOCKS = 20 };

static void *root;
static struct handle kept, last_lost;
static atomic_bool is_sweeping, has_forked;

static void wait_for_fork(uintptr_t block)
{
    if (block != ~last_lost.complement)
        return;
    is_sweeping = true;
    while (!has_forked)
        sched_yield();
}

static NOINLINE void follow_last_lost(void)
{
    sweep_follow((uintptr_t)reveal(last_lost), wait_for_fork);
}

static NOINLINE _Noreturn void fill_span(void)
{
    const struct unit unit = unit_at((uintptr_t)reveal(kept));
    const struct size_class *shape = &size_classes[unit.class];
    for (size_t i = 0; i < 4 * (size_t)shape->slots; i++)
        CHECK(!same(new_block(BLOCK_BYTES), kept));
    for (size_t i = 0; i < shape->slots; i++)
        CHECK(slot_state(unit_range(unit.first, 0).start + i * shape->slot_bytes));
    _exit(0);
}

static void expect_success(long child)
{
    int status;
    CHECK(waitpid((pid_t)child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
}

static void fork_amid_a_sweep(void)
{
    start_collector("");
    kept = new_block(BLOCK_BYTES);
    store(hide(&root), kept);
    for (int i = 0; i < BLOCKS; i++)
        last_lost = new_block(BLOCK_BYTES);
    follow_last_lost();
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    STEP(FINISH);

    static struct worker sweeper;
    CHECK(worker_start(&sweeper, sweep_finish, WORKER_SHARES_DESCRIPTORS));
    while (!is_sweeping)
        sched_yield();
    const long child = os_syscall(SYS_fork);
    has_forked = true;
    if (child == 0)
        fill_span();
    worker_wait_until_gone(&sweeper);
    expect_success(child);
}

/* As the child finds a table whose grower had got as far as the kernel. */
static void table_half_grown(void)
{
    start_collector("");
    static struct table table = {.capacity = MIB};
    CHECK(table_grow(&table, PAGE_BYTES));
    table.unsettled_from = PAGE_BYTES;
    table.unsettled_to = 2 * PAGE_BYTES;
    CHECK(os_map(range_at((uintptr_t)table.base + PAGE_BYTES, PAGE_BYTES)));
    const long child = os_syscall(SYS_fork);
    if (child == 0) {
        new_block(BLOCK_BYTES);
        CHECK(table_grow(&table, MIB));
        _exit(0);
    }
    expect_success(child);
}

int main(void)
{
    test(table_half_grown, "a table that was growing in the parent can grow in the child");
    test_each_barrier(fork_amid_a_sweep, "the child of an unseen fork mends a half-swept span");
    return tests_done();
}

/* The lost-object race of race.c in tracked blocks, which no page barrier guards. */
#include <unistd.h>

#include "../support/stepper.h"

#include "alloc/allocate.h"
#include "collector/tracked.h"

static void *root;
static struct handle holder, source, victim;
static size_t holder_bytes;
static bool precleans;

static NOINLINE struct handle new_of_kind(enum block_kind kind, size_t size)
{
    return hide(allocate_of_kind(current_thread, kind, size, (struct origin){0}));
}

static NOINLINE void by_dijkstra(void)
{
    tracked_shade(current_thread, (uintptr_t)reveal(victim));
}

static NOINLINE void by_steele(void)
{
    tracked_touch((uintptr_t)reveal(holder));
}

static void by_nothing(void)
{
}

static void move_pointer(void (*report)(void))
{
    start_collector("");
    holder = new_of_kind(KIND_TRACKED, holder_bytes);
    source = new_of_kind(KIND_TRACKED, 100);
    victim = new_block(200);
    store(hide(&root), holder);
    store(holder, source);
    store(source, victim);

    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    while (colour_of(source) == WHITE)
        STEP(BLACKEN_ONE);
    CHECK(colour_of(holder) == BLACK && colour_of(source) == GREY && colour_of(victim) == WHITE);
    CHECK(tracked_need_barriers && !is_clean(holder));
    store(offset_by(holder, sizeof root), victim);
    report();
    store(source, NOTHING);
}

static bool victim_outlives_cycle(void)
{
    STEP(BLACKEN_ALL);
    if (precleans) {
        STEP(PRECLEAN);
        CHECK(!is_clean(holder));
    }
    STEP(FINISH);
    STEP(END);
    return is_allocated(victim);
}

static bool survives(void (*report)(void))
{
    move_pointer(report);
    return victim_outlives_cycle();
}

static void lost_without_a_barrier(void)
{
    CHECK(!survives(by_nothing));
}

static void kept_by_dijkstra(void)
{
    CHECK(survives(by_dijkstra));
}

static void kept_by_steele(void)
{
    CHECK(survives(by_steele));
}

static void kept_by_a_pause_before_the_touch(void)
{
    CHECK(survives(tracked_touch_all));
}

static void end_cycle_in_handler(int number)
{
    (void)number;
    CHECK(victim_outlives_cycle());
    _exit(0);
}

/* The handler waits in a system call, and so its thread does not look stopped in mid-stride. */
static void kept_by_a_handler_before_the_touch(void)
{
    CHECK(sigaction(SIGTRAP, &(struct sigaction){.sa_handler = end_cycle_in_handler}, NULL) == 0);
    move_pointer(by_nothing);
    scrub();
    __asm__ volatile("int3");
    CHECK(false);
}

static void leaf_keeps_nothing(void)
{
    start_collector("");
    holder = new_of_kind(KIND_LEAF, holder_bytes);
    victim = new_block(200);
    store(hide(&root), holder);
    store(holder, victim);
    STEP(WHOLE_CYCLE);
    CHECK(is_allocated(holder) && !is_allocated(victim));
}

int main(void)
{
    for (int variant = 0; variant < 4; variant++) {
        holder_bytes = variant % 2 ? 50000 : 24;
        precleans = variant / 2;
        test_concurrent(lost_without_a_barrier, "a store that is not reported loses the block");
        test_concurrent(kept_by_dijkstra, "shading the target keeps it");
        test_concurrent(kept_by_steele, "touching the holder keeps it");
        test_concurrent(kept_by_a_pause_before_the_touch, "so does touching all");
        test_concurrent(kept_by_a_handler_before_the_touch, "as a pause does during a handler");
        if (!precleans)
            test_each_barrier(leaf_keeps_nothing, "a leaf keeps nothing");
    }
    return tests_done();
}

/* When the collector's own tables cannot grow, it loses no block and works again once they can. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../support/stepper.h"

#include "collector/collector.h"
#include "collector/throttle.h"
#include "containers/map.h"
#include "start/malloc.h"

/* More than the first pages of a table can list. */
enum { MAPPINGS = 2000, THREADS = 8, BLOCK = 100 };

static void refuse_memory(bool refuse)
{
    static struct rlimit before;
    if (refuse)
        CHECK(getrlimit(RLIMIT_AS, &before) == 0);
    CHECK(setrlimit(RLIMIT_AS, refuse ? &(struct rlimit){0, before.rlim_max} : &before) == 0);
}

/* Returns the last. */
static char *add_mappings(void)
{
    char *pages = mmap(NULL, 2 * MAPPINGS * PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    for (size_t i = 0; i < MAPPINGS; i++)
        CHECK(munmap(pages + 2 * i * PAGE_BYTES, PAGE_BYTES) == 0);
    return pages + (2 * MAPPINGS - 1) * PAGE_BYTES;
}

static void unlisted_roots(void)
{
    start_collector("");
    const struct handle kept = new_block(BLOCK), garbage = new_block(2 * BLOCK);
    store(hide(add_mappings()), kept);

    refuse_memory(true);
    scrub();
    CHECK(cycle_is_given_up());
    CHECK(is_allocated(kept) && is_allocated(garbage));
    refuse_memory(false);
    STEP(WHOLE_CYCLE);
    CHECK(is_allocated(kept) && !is_allocated(garbage));
}

static void plan_after_failures(void)
{
    struct thread *self = start_collector("");
    new_block(64 * MIB);
    add_mappings();
    collector_resume();
    refuse_memory(true);
    int failures = 0;
    for (; throttle_cycle_is_due(0) && failures < 100; failures++)
        collector_collect(self);
    refuse_memory(false);

    struct gleaner_stats stats;
    stats_read(&stats);
    CHECK_EQUAL(stats.reclaimed_bytes, 0);
    CHECK_EQUAL(failures, 4);
}

static pthread_barrier_t turn;

/* Returns the block that it was refused at first. */
static void *allocate_twice(void *unused)
{
    (void)unused;
    pthread_barrier_wait(&turn);
    errno = 0;
    CHECK(!allocate(BLOCK) && errno == ENOMEM);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    return allocate(BLOCK);
}

static void unrecorded_threads(void)
{
    start_collector("");
    pthread_t threads[THREADS];
    CHECK(pthread_barrier_init(&turn, NULL, THREADS + 1) == 0);
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, allocate_twice, NULL) == 0);
    refuse_memory(true);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    refuse_memory(false);
    pthread_barrier_wait(&turn);
    for (size_t i = 0; i < THREADS; i++) {
        void *block = NULL;
        CHECK(pthread_join(threads[i], &block) == 0 && is_allocated(hide(block)));
    }
}

static void unmoved_map(void)
{
    static struct map source, target;
    arena_init();
    CHECK(map_insert(&source, 1));
    refuse_memory(true);
    map_move(&target, &source);
    CHECK(map_find(&source, 1) && !map_find(&target, 1));
    refuse_memory(false);
    map_move(&target, &source);
    CHECK(!map_find(&source, 1) && map_find(&target, 1));
}

int main(void)
{
    test_each_barrier(unlisted_roots, "a cycle that cannot list the roots reclaims nothing");
    test(plan_after_failures, "the heap may grow only once four cycles in a row were given up");
    test(unrecorded_threads, "a thread that cannot be recorded gets ENOMEM, and later its block");
    test(unmoved_map, "a map that cannot be moved keeps its entries");
    return tests_done();
}

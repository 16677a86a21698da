/* The colours of new blocks, the sweep, and the shapes that strain the grey list. */
#include <sys/resource.h>

#include "../support/stepper.h"

#include "collector/cycle.h"
#include "spans/large.h"
#include "spans/sweep.h"
#include "start/malloc.h"

enum { SMALL = 40, LARGE = 300000, CHILD = 200 };

static void *root;
static size_t block_bytes;

/* Each node points to the one before. Returns the last. */
static NOINLINE struct handle new_list(size_t nodes)
{
    void *head = NULL;
    while (nodes--) {
        void **node = allocate(sizeof *node);
        CHECK(node);
        *node = head;
        head = node;
    }
    return hide(head);
}

/* An accidental word can fall inside so large a list. It then keeps one node, and not the rest. */
static NOINLINE void cut_every_link(void)
{
    for (void **link = &root, **next; link; link = next) {
        next = *link;
        *link = NULL;
    }
}

/* The marker's stack would hold a few thousand levels of recursion. */
static void long_list(void)
{
    enum { NODES = 10000000, MOST_ACCIDENTS = 4 };
    start_collector("");
    store(hide(&root), new_list(NODES));
    const struct cycle_record record = STEP(WHOLE_CYCLE)->record;
    CHECK_EQUAL(record.reclaimed_bytes, 0);
    CHECK_EQUAL(record.marked_concurrent, (size_t)NODES * SMALLEST_SLOT);
    cut_every_link();
    STEP(WHOLE_CYCLE);
    CHECK(sweep_reclaimed().blocks >= NODES - MOST_ACCIDENTS);
}

/* The roots shade every list at once, `among` too, and the grey list can get no memory for them.
 * The caller scrubs first, or the gaps in this frame would hold the addresses of its blocks. */
static void overflow_grey_list(struct handle among)
{
    enum { LISTS = 20000, NODES = 3 };
    static void *heads[LISTS];
    for (size_t i = 0; i < LISTS; i++)
        store(hide(&heads[i]), i == LISTS / 2 ? among : new_list(NODES));

    STEP(BEGIN);
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max}) == 0);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    CHECK(cycle_progress() < (size_t)LISTS * NODES * SMALLEST_SLOT);
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}

static void grey_list_overflows(void)
{
    start_collector("");
    const struct handle garbage = new_block(SMALL);
    scrub();
    overflow_grey_list(NOTHING);
    STEP(FINISH);
    STEP(END);
    CHECK(!is_allocated(garbage));
    CHECK_EQUAL(sweep_reclaimed().blocks, 1);
}

/* The search for dropped entries passes over the free slot, and a block is born black there later.
 */
static void grey_list_drops_a_free_slot(void)
{
    start_collector("pause=1");
    const struct handle slot = new_block(5 * CHILD), child = new_block(CHILD);
    free_block(slot);
    scrub();
    overflow_grey_list(slot);
    STEP(OVERRUN);
    CHECK(same(new_block(5 * CHILD), slot));
    store(slot, child);
    STEP(FINISH);
    STEP(END);
    CHECK(is_allocated(slot) && is_allocated(child));
}

static void born_white(void)
{
    start_collector("");
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    const struct handle kept = new_block(block_bytes), lost = new_block(block_bytes);
    CHECK_EQUAL(colour_of(kept), WHITE);
    store(hide(&root), kept);
    STEP(FINISH);
    STEP(END);
    CHECK(is_allocated(kept) && !is_allocated(lost));
}

/* The root dangles while it is scanned, and comes to equal the new block's address. That block is
 * never grey, so only the rescan of its page can find its child. */
static void born_black(void)
{
    start_collector("");
    const struct handle slot = new_block(block_bytes), child = new_block(CHILD);
    store(hide(&root), slot);
    free_block(slot);
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    CHECK_EQUAL(colour_of(slot), BLACK);

    CHECK(same(new_block(block_bytes), slot));
    store(offset_by(slot, (ptrdiff_t)(block_bytes - sizeof root)), child);
    CHECK_EQUAL(colour_of(slot), BLACK);
    CHECK_EQUAL(colour_of(child), WHITE);
    STEP(FINISH);
    CHECK_EQUAL(STEP(END)->record.reclaimed_bytes, 0);
}

static NOINLINE void grow_in_place(struct handle block, size_t size)
{
    CHECK(reallocate(reveal(block), size) == reveal(block));
}

static void black_block_grows(void)
{
    start_collector("");
    const struct handle child = new_block(CHILD), block = new_block(LARGE);
    store(hide(&root), block);
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    CHECK_EQUAL(colour_of(block), BLACK);
    grow_in_place(block, 2 * (size_t)LARGE);
    store(offset_by(block, 2 * (ptrdiff_t)LARGE - (ptrdiff_t)sizeof root), child);
    STEP(FINISH);
    CHECK_EQUAL(STEP(END)->record.reclaimed_bytes, 0);
}

static void grey_block_is_freed(void)
{
    start_collector("");
    const struct handle block = new_block(block_bytes), child = new_block(CHILD);
    store(hide(&root), block);
    store(block, child);
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    CHECK_EQUAL(colour_of(block), GREY);
    free_block(block);
    STEP(BLACKEN_ALL);
    STEP(FINISH);
    STEP(END);
    CHECK(!is_allocated(child));
}

/* These blocks are made after the pause, from slots that waited in the cache through it, and the
 * sweep comes to their span later. */
static void cached_slots_survive(void)
{
    const struct thread *self = start_collector("");
    const struct bin *bin = &self->cache.bins.of[class_for(SMALL)];
    const struct handle garbage = new_block(SMALL);
    free_block(new_block(SMALL));
    STEP(BEGIN);
    STEP(FINISH);

    struct handle blocks[CACHE_SLOTS];
    size_t count = 0;
    while (!bin_is_empty(bin))
        blocks[count++] = new_block(SMALL);
    CHECK(count > 1 && is_allocated(garbage));
    STEP(END);
    CHECK(!is_allocated(garbage));
    while (count--)
        CHECK(is_allocated(blocks[count]));
}

static void span_is_swept_before_it_supplies(void)
{
    enum { BLOCKS = 1000 }; /* more than a bin holds, and fewer than a span does */
    start_collector("");
    new_block(SMALL);
    free_block(new_block(4 * MIB)); /* with memory to spare, allocation does not sweep ahead */
    STEP(BEGIN);
    STEP(FINISH);
    CHECK_EQUAL(sweep_reclaimed().blocks, 0);

    struct handle blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = new_block(SMALL);
    CHECK_EQUAL(sweep_reclaimed().blocks, 1);
    const struct handle large = new_block(LARGE);
    STEP(END);
    CHECK(is_allocated(large));
    for (size_t i = 0; i < BLOCKS; i++)
        CHECK(is_allocated(blocks[i]));
}

static NOINLINE void sweep_span_of(struct handle large)
{
    large_sweep(unit_index((uintptr_t)reveal(large)));
}

/* A thread claims a step of one sweep, and gets to run only when the next round has begun. */
static void late_sweeper(void)
{
    start_collector("");
    const struct handle block = new_block(LARGE);
    store(hide(&root), block);
    STEP(WHOLE_CYCLE);
    STEP(BEGIN);
    CHECK_EQUAL(colour_of(block), WHITE);
    sweep_span_of(block);
    CHECK(is_allocated(block));
}

static void test_both_sizes(void (*body)(void), const char *small, const char *large)
{
    block_bytes = SMALL;
    test_concurrent(body, small);
    block_bytes = LARGE;
    test_concurrent(body, large);
}

int main(void)
{
    test(long_list, "a list of ten million nodes is kept whole, and its nodes then reclaimed");
    test_concurrent(grey_list_overflows, "nothing is lost when the grey list cannot grow");
    test_concurrent(grey_list_drops_a_free_slot, "nor when what it dropped was a free slot");
    test_both_sizes(born_white, "a small block that is made and lost in a round goes with it",
                    "a large block that is made and lost in a round goes with it");
    test_both_sizes(born_black, "a block in a marked slot is born black, and rescanned",
                    "a large block at a marked address is born black, and rescanned");
    test_both_sizes(grey_block_is_freed, "a small block that is freed while grey keeps nothing",
                    "a large block that is freed while grey keeps nothing");
    test_concurrent(black_block_grows, "what realloc adds to a black block is scanned");
    test_each_barrier(cached_slots_survive, "slots that wait in a cache survive the sweep");
    test_each_barrier(span_is_swept_before_it_supplies, "blocks made during the sweep survive it");
    test(late_sweeper, "a sweeper that comes after the marks are gone spares a large block");
    return tests_done();
}

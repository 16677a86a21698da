/* The verifier notices a store that was not reported, and takes no stale word for one. */
#include "../support/stepper.h"

#include "alloc/allocate.h"
#include "heap/marks.h"

static void *root;
static struct handle holder;
static size_t victim_bytes, offset;

static NOINLINE void blacken_holder(enum block_kind kind, struct handle contents)
{
    holder = hide(allocate_of_kind(current_thread, kind, 24, (struct origin){0}));
    store(hide(&root), holder);
    store(holder, contents);
}

static void mark(void)
{
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    CHECK(colour_of(holder) == BLACK);
}

static void store_new_block_unreported(void)
{
    start_collector("verify=1");
    blacken_holder(KIND_TRACKED, NOTHING);
    mark();
    store(holder, offset_by(new_block(victim_bytes), (ptrdiff_t)offset));
    STEP(FINISH);
}

static void unreported_store_is_noticed(void)
{
    CHECK(aborts_saying(store_new_block_unreported, "in a tracked block, was not reported"));
}

static NOINLINE void blacken_page_of_holder(void)
{
    marks_blacken_pages(range_at((uintptr_t)reveal(holder), 1));
}

/* The pointer is tagged, and so is for the second mark to find. */
static void store_tagged_pointer_unreported(void)
{
    start_collector("verify=1");
    const struct handle victim = new_block(200);
    blacken_holder(KIND_TRACKED, NOTHING);
    mark();
    store(holder, offset_by(victim, (ptrdiff_t)1 << 56));
    STEP(FINISH);
}

static void tagged_pointer_is_noticed(void)
{
    CHECK(aborts_saying(store_tagged_pointer_unreported, "is reachable but white"));
}

static void reported_store_passes(void)
{
    start_collector("verify=1");
    blacken_holder(KIND_TRACKED, NOTHING);
    mark();
    const struct handle victim = new_block(victim_bytes);
    store(holder, offset_by(victim, (ptrdiff_t)offset));
    blacken_page_of_holder();
    STEP(FINISH);
    STEP(END);
    CHECK(is_allocated(victim));
}

/* The word points to free units, or past the end of the heap, until a block is made there. */
static void stale_word_passes(void)
{
    start_collector("verify=1");
    blacken_holder(KIND_PLAIN, NOTHING);
    const struct handle stale = offset_by(holder, (ptrdiff_t)offset);
    store(holder, stale);
    mark();
    const struct handle garbage = new_block(offset + MIB);
    CHECK(stale.complement < garbage.complement);
    STEP(FINISH);
    STEP(END);
    CHECK(!is_allocated(garbage));
}

int main(void)
{
    static const size_t sizes[] = {200, 20000, 100000, 8 * MIB};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        victim_bytes = sizes[i / 2];
        offset = i % 2 * victim_bytes / 2;
        test_concurrent(unreported_store_is_noticed, "an unreported new block is noticed");
        test_concurrent(reported_store_passes, "a reported one passes");
    }
    test_concurrent(tagged_pointer_is_noticed, "an unreported tagged pointer is noticed");
    for (offset = MIB; offset <= 16 * MIB; offset *= 16)
        test_concurrent(stale_word_passes, "a stale word that a new block comes under passes");
    return tests_done();
}

/* The sigma and delta tests, a cycle at a time. A handle is a hidden pointer. */
#include "../support/stepper.h"

static void *root;
static struct handle parent, child;

static void lose_pair(const char *settings, size_t parent_bytes)
{
    start_collector(settings);
    parent = new_block(parent_bytes);
    child = new_block(200);
    store(parent, child);
    STEP(WHOLE_CYCLE);
}

static void suspect_pair(void)
{
    lose_pair("reclaim=cautious", 100);
    CHECK(is_allocated(parent) && is_allocated(child));
}

#define CHECK_AFTER_CYCLE(parent_lives, child_lives)                     \
    (STEP(WHOLE_CYCLE), CHECK_EQUAL(is_allocated(parent), parent_lives), \
     CHECK_EQUAL(is_allocated(child), child_lives))

static void lost_at_once(void)
{
    lose_pair("reclaim=on", 100);
    CHECK(!is_allocated(parent) && !is_allocated(child));
}

static void survives_when_it_turns_up(void)
{
    suspect_pair();
    store(hide(&root), parent);
    CHECK_AFTER_CYCLE(true, true);
    CHECK_AFTER_CYCLE(true, true);
}

static void confirmed_a_cycle_later(void)
{
    suspect_pair();
    CHECK_AFTER_CYCLE(false, false);
}

static void suspicion_starts_afresh(void)
{
    survives_when_it_turns_up();
    store(hide(&root), NOTHING);
    CHECK_AFTER_CYCLE(true, true);
    CHECK_AFTER_CYCLE(false, false);
}

/* What is written closes a ring, which changes nothing. */
static void written_child_holds_its_parent(void)
{
    suspect_pair();
    store(child, parent);
    CHECK_AFTER_CYCLE(true, true);
    CHECK_AFTER_CYCLE(false, false);
}

static void written_child_alone(void)
{
    suspect_pair();
    store(offset_by(child, 192), hide(&root));
    CHECK_AFTER_CYCLE(false, true);
    CHECK_AFTER_CYCLE(false, false);
}

static void cleared_word(void)
{
    suspect_pair();
    store(parent, NOTHING);
    CHECK_AFTER_CYCLE(true, false);
}

static void far_end_of_a_large_block(void)
{
    lose_pair("reclaim=cautious", 8 * MIB);
    store(offset_by(parent, 8 * MIB - 8), hide(&root));
    CHECK_AFTER_CYCLE(true, true);
    CHECK_AFTER_CYCLE(false, false);
}

/* The new block has the old one's place and contents. */
static void freed_and_used_again(void)
{
    suspect_pair();
    free_block(child);
    CHECK(same(new_block(200), child));
    CHECK_AFTER_CYCLE(false, true);
}

static void held_by_a_newer_suspect(void)
{
    suspect_pair();
    store(new_block(300), child);
    CHECK_AFTER_CYCLE(false, true);
    CHECK_AFTER_CYCLE(false, false);
}

static void stored_in_a_black_block(void)
{
    suspect_pair();
    const struct handle holder = new_block(300);
    store(hide(&root), holder);
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    CHECK(colour_of(holder) == BLACK && colour_of(child) == WHITE);
    store(holder, child);
    STEP(FINISH);
    STEP(END);
    CHECK(!is_allocated(parent) && is_allocated(child));
}

int main(void)
{
    test_each_barrier(lost_at_once, "a hidden block is lost with reclaim=on");
    test_each_barrier(survives_when_it_turns_up, "and survives with reclaim=cautious");
    test_each_barrier(confirmed_a_cycle_later, "suspects that pass both tests are reclaimed");
    test(suspicion_starts_afresh, "delta: a block that was reached gets two more cycles");
    test(written_child_alone, "delta: a block that was written is spared");
    test(cleared_word, "delta: also when a word has become zero");
    test(far_end_of_a_large_block, "delta: also far into a large block");
    test(freed_and_used_again, "delta: a new block in a suspect's slot is spared");
    test(written_child_holds_its_parent, "sigma: a spared block spares what it points to");
    test(held_by_a_newer_suspect, "sigma: so does a block that has only just been lost");
    test_concurrent(stored_in_a_black_block, "sigma: and a live one, written during marking");
    return tests_done();
}

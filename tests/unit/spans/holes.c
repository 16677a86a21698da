/* Memory that is unmapped, or cannot be protected or opened, at each step of a cycle. */
#include <sys/resource.h>

#include "../support/stepper.h"

#include "heap/tables.h"
#include "os/memory.h"
#include "os/syscall.h"
#include "spans/units.h"

enum { HUGE = 64 * MIB, SYSTEM_CALL_MSEAL = 462 };

static void *root;
static struct handle holder, victim;

static NOINLINE bool is_in_hole(struct handle place)
{
    return !os_is_partly_mapped(range_pages(range_at((uintptr_t)reveal(place), 1)));
}

static NOINLINE bool has_states(struct handle place)
{
    const uintptr_t state = (uintptr_t)&heap.states[granule_index((uintptr_t)reveal(place))];
    return os_is_mapped(range_pages(range_at(state, 1)));
}

static void finish_cycle(void)
{
    STEP(BLACKEN_ALL);
    STEP(FINISH);
    STEP(END);
}

static void blacken_holder(size_t bytes)
{
    holder = new_block(bytes);
    store(hide(&root), holder);
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
}

static void tables_wait_for_readers(void)
{
    start_collector("");
    struct handle block = new_block(HUGE);
    const struct handle middle = offset_by(block, HUGE / 2);
    STEP(BEGIN);
    free_block(block);
    CHECK(is_in_hole(middle) && has_states(middle));
    finish_cycle();
    CHECK(!has_states(middle) && !is_allocated(middle));

    block = new_block(HUGE);
    tables_begin_reading();
    free_block(block);
    CHECK(units_give_back() == GIVING_PUT_OFF && has_states(middle));
    tables_end_reading();
    CHECK(units_give_back() != GIVING_PUT_OFF && heap.extent < HUGE / 2);
}

static void block_is_freed_under_the_marker(void)
{
    start_collector("");
    holder = new_block(HUGE);
    store(hide(&root), holder);
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ONE);
    free_block(holder);
    STEP(PRECLEAN);
    finish_cycle();
    CHECK(is_in_hole(offset_by(holder, HUGE / 2)));
}

static void refilled_page_is_not_clean(void)
{
    start_collector("");
    blacken_holder(HUGE);
    const struct handle middle = offset_by(holder, HUGE / 2);
    CHECK(is_clean(middle));
    free_block(holder);
    CHECK(!is_clean(middle) && same(new_block(HUGE), holder));
    victim = new_block(200);
    store(middle, victim);
    finish_cycle();
    CHECK(is_allocated(victim));
}

/* The pointer is scanned while its target has no mark bit, and is never stored again. */
static void dangling_pointer_comes_true(bool heap_shrinks)
{
    start_collector("");
    const struct handle below = new_block(8 * MIB), old = new_block(HUGE);
    holder = new_block(24);
    store(hide(&root), holder);
    store(holder, old);
    free_block(old);
    free_block(below);
    if (heap_shrinks)
        units_give_back();
    else
        units_trim();
    CHECK(!has_states(old));

    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    CHECK(same(new_block(8 * MIB), below) && same(new_block(HUGE), old));
    finish_cycle();
    CHECK(is_allocated(old));
}

static void dangling_into_a_hole(void)
{
    dangling_pointer_comes_true(false);
}

static void dangling_past_the_end(void)
{
    dangling_pointer_comes_true(true);
}

static NOINLINE void seal_page(struct handle place)
{
    if (os_syscall(SYSTEM_CALL_MSEAL, reveal(place), PAGE_BYTES) != 0)
        skip("the kernel has no mseal");
}

static NOINLINE void unmap_page(struct handle place)
{
    CHECK(os_unmap(range_at((uintptr_t)reveal(place), PAGE_BYTES)));
}

static void stores_beside_an_obstacle(void (*obstruct)(struct handle))
{
    start_collector("");
    holder = new_block(16 * PAGE_BYTES);
    store(hide(&root), holder);
    obstruct(offset_by(holder, 8 * PAGE_BYTES));
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    STEP(PRECLEAN);
    const struct handle before = new_block(200), after = new_block(200);
    store(holder, before);
    store(offset_by(holder, 12 * PAGE_BYTES), after);
    finish_cycle();
    CHECK(is_allocated(before) && is_allocated(after));
}

static void beside_a_sealed_page(void)
{
    stores_beside_an_obstacle(seal_page);
}

static void beside_an_unmapped_page(void)
{
    stores_beside_an_obstacle(unmap_page);
}

/* As another process can, with prlimit. */
static void data_limit_falls_during_a_cycle(void)
{
    start_collector("");
    victim = new_block(200);
    blacken_holder(24);
    struct rlimit data, space, space_after;
    CHECK(getrlimit(RLIMIT_DATA, &data) == 0 && getrlimit(RLIMIT_AS, &space) == 0);
    CHECK(is_clean(holder));
    CHECK(os_syscall(SYS_setrlimit, RLIMIT_DATA, (&(struct rlimit){1, data.rlim_max})) == 0);
    store(holder, victim);
    CHECK(os_syscall(SYS_setrlimit, RLIMIT_DATA, &data) == 0);
    finish_cycle();
    CHECK(is_allocated(victim));
    CHECK(getrlimit(RLIMIT_AS, &space_after) == 0 && space_after.rlim_cur == space.rlim_cur);
}

static NOINLINE void make_read_only(struct handle place)
{
    const struct range page = range_at((uintptr_t)reveal(place), PAGE_BYTES);
    barrier_cede(page, CEDED_PROTECTED);
    CHECK(os_protect(page, PROT_READ));
}

/* Returns the range whose unmapping gives them back. */
static struct range use_up_mappings(void)
{
    enum { MOST_PAGES = 300000 };
    const long start = os_syscall(SYS_mmap, NULL, MOST_PAGES * PAGE_BYTES, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1);
    CHECK(!os_failed(start));
    for (size_t page = 1;
         os_protect(range_at((uintptr_t)start + page * PAGE_BYTES, PAGE_BYTES), PROT_READ);
         page += 2)
        if (page + 3 >= MOST_PAGES)
            skip("the kernel allows too many mappings to use up");
    return range_at((uintptr_t)start, MOST_PAGES * PAGE_BYTES);
}

static void mappings_run_out_between_read_only_pages(void)
{
    start_collector("");
    victim = new_block(200);
    holder = new_block(16 * PAGE_BYTES);
    store(hide(&root), holder);
    make_read_only(holder);
    make_read_only(offset_by(holder, 12 * PAGE_BYTES));
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    const struct handle between = offset_by(holder, 6 * PAGE_BYTES);
    CHECK(is_clean(between));
    const struct range hoard = use_up_mappings();
    store(between, victim);
    CHECK(os_unmap(hoard));
    finish_cycle();
    CHECK(is_allocated(victim));
}

int main(void)
{
    test_each_barrier(tables_wait_for_readers, "a hole's tables go once nobody reads them");
    test_concurrent(block_is_freed_under_the_marker, "a block is unmapped as it is scanned");
    test_concurrent(refilled_page_is_not_clean, "a page that is mapped again is not clean");
    test_concurrent(dangling_into_a_hole, "a pointer into a hole keeps the block that fills it");
    test_concurrent(dangling_past_the_end, "so does one past the end of a heap that has shrunk");
    test_concurrent(beside_a_sealed_page, "stores beside a sealed page are seen");
    test_concurrent(beside_an_unmapped_page, "stores beside an unmapped page are seen");
    test(data_limit_falls_during_a_cycle, "a page opens though RLIMIT_DATA has no room for it");
    test(mappings_run_out_between_read_only_pages, "a page opens though no mapping is left");
    return tests_done();
}

/* Pointers that are kept in a runtime's integers. */
#include <string.h>
#include <xmmintrin.h>

#include "../support/random.h"
#include "../support/stepper.h"

#include "mark/scan.h"
#include "os/memory.h"

/* A form is a shift from 1 to 8, or one of these. */
enum { DIGITS = 0, LONGEST_SHIFT = 8, TOO_FAR = 9 };

static unsigned form;
static enum reading reading;

static uintptr_t encode(uintptr_t address, unsigned how, uintptr_t tag)
{
    if (how == DIGITS)
        return address % (1 << 30) | address >> 30 << 32;
    return address << how | tag % (1U << how);
}

static void start_reading(enum reading chosen)
{
    start_collector("");
    scan_choose(chosen);
}

/* Before a zero byte, an address shifted by 8 would also be an unaligned pointer. */
static NOINLINE void store_encoded(struct handle place, struct handle block)
{
    volatile uintptr_t *words = reveal(place);
    words[0] = encode((uintptr_t)reveal(block), form, UINTPTR_MAX);
    words[1] = 1;
}

static void try_place(struct handle place, size_t size)
{
    const struct handle block = new_block(size);
    store_encoded(place, block);
    STEP(WHOLE_CYCLE);
    CHECK_EQUAL(is_allocated(block), reading == READING_THOROUGH && form != TOO_FAR);
    store(place, NOTHING);
    STEP(WHOLE_CYCLE);
    CHECK(!is_allocated(block));
}

static void form_counts_or_not(void)
{
    static const size_t slot_sizes[] = {SMALLEST_SLOT, 48, 64, 80, 8 * (size_t)UNIT_BYTES};
    static void *roots[2];
    start_reading(reading);
    try_place(hide(roots), 1);
    try_place(hide(roots), 8 * (size_t)UNIT_BYTES);
    for (size_t i = 0; i < COUNT_OF(slot_sizes); i++) {
        const size_t size = slot_sizes[i] - BLOCK_SLACK;
        const struct handle holder = new_block(size);
        store(hide(roots), holder);
        try_place(holder, 1);
        try_place(offset_by(holder, (ptrdiff_t)(size - sizeof roots)), 1);
    }
}

static void no_form_counts(void)
{
    static void *roots[2];
    start_reading(reading);
    const struct handle holder = new_block(sizeof roots);
    for (form = DIGITS; form <= LONGEST_SHIFT; form++) {
        try_place(hide(roots), 1);
        store(hide(roots), holder);
        try_place(holder, 1);
    }
}

static struct random source;
static struct range page; /* before one that cannot be read */

static void set_up(void)
{
    start_reading(READING_THOROUGH);
    new_block(1);
    source = random_seeded(1);
    char *pages = mmap(NULL, 2 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    page = range_at((uintptr_t)pages, PAGE_BYTES);
    CHECK(os_protect(page, PROT_READ | PROT_WRITE));
}

struct tally {
    uintptr_t address;
    size_t count;
};

static void count(struct candidate candidate, void *data)
{
    struct tally *tally = data;
    CHECK(heap_contains(candidate.address));
    tally->count += candidate.address == tally->address;
}

static bool is_found(struct range range, uintptr_t address)
{
    struct tally tally = {address, 0};
    CHECK(scan_until_fault(range, range.start, count, &tally) >= min_size(range.end, page.end));
    return tally.count;
}

static bool is_found_in_slot(struct range slot, uintptr_t address)
{
    struct tally tally = {address, 0};
    CHECK(scan_short_slot(slot, count, &tally));
    return tally.count;
}

/* The rest is filled with ones, for the reason at store_encoded. */
static void put_alone(uintptr_t place, uintptr_t word)
{
    memset((void *)page.start, 0xff, PAGE_BYTES);
    memcpy((void *)place, &word, sizeof word);
}

static void at_every_place(void)
{
    set_up();
    const uintptr_t address = heap.base + 1234;
    const struct range line = {page.end - SCAN_LINE, page.end};
    for (form = DIGITS; form <= LONGEST_SHIFT; form++) {
        for (uintptr_t place = line.start; place < line.end; place += sizeof place) {
            put_alone(place, encode(address, form, random_word(&source)));
            CHECK(is_found(range_at(page.start, 2 * PAGE_BYTES), address));
            CHECK(is_found(range_at(place, sizeof place), address));
            CHECK(!is_found(range_at(place, sizeof place - 1), address));
            CHECK(!is_found((struct range){place + 1, page.end}, address));
            for (size_t size = SMALLEST_SLOT; size <= SCAN_LINE; size += BLOCK_ALIGNMENT)
                CHECK_EQUAL(is_found_in_slot(range_at(line.start, size), address),
                            place < line.start + size);
        }
    }
}

static void other_bits_must_match(void)
{
    set_up();
    const uintptr_t address = heap.base + 1234;
    for (form = DIGITS; form <= LONGEST_SHIFT; form++) {
        for (unsigned bit = 0; bit < WORD_BITS; bit++) {
            put_alone(page.start, encode(address, form, 0) ^ (uintptr_t)1 << bit);
            CHECK_EQUAL(is_found(page, address), bit < form);
        }
        put_alone(page.start + 4, encode(address, form, 0));
        CHECK(!is_found(page, address));
    }
}

static void two_readings_are_no_evidence(void)
{
    set_up();
    CHECK(heap.base % GIB >= GIB / 4 && heap.base % GIB < GIB / 2);
    const size_t extent = heap.extent;
    heap.extent = 2 * GIB; /* the search reads no table */
    const uintptr_t start = align_up(heap.base, GIB), address = start + 64 * KIB;
    put_alone(page.start, encode(address, DIGITS, 0));
    CHECK(is_found(page, address + 1) && is_found(page, start + 16 * KIB + 1));
    CHECK(!is_found(page, address) && !is_found(page, start + 16 * KIB));
    heap.extent = extent;
}

static bool passes_filter(uintptr_t word, struct scaled_search search)
{
    struct line line = {0};
    memcpy(&line, &word, sizeof word);
    return scaled_matches(&line, search);
}

static void filter_fits_any_heap(void)
{
    source = random_seeded(1);
    for (int trial = 0; trial < 100000; trial++) {
        const uintptr_t base = (0x11 + random_below(&source, 14)) << (8 * SIGNATURE_BYTE) |
                               random_below(&source, 2 * HEAP_CAPACITY);
        const size_t size = 1 + random_below(&source, HEAP_CAPACITY >> trial % 24);
        const struct scaled_range range = scaled_range_from(base << 1);
        const struct scaled_search search = scaled_search_in(&range, size << 1);
        for (form = DIGITS; form <= LONGEST_SHIFT; form++) {
            CHECK(passes_filter(encode(base, form, 0), search));
            CHECK(passes_filter(encode(base + size - 1, form, UINTPTR_MAX), search));
            CHECK(!passes_filter(encode(base - 4 * GIB, form, 0), search));
            CHECK(!passes_filter(encode(base + size + 4 * GIB, form, 0), search));
        }
        CHECK(!passes_filter(0, search) && !passes_filter(base, search));
    }
}

static void raises_no_exception(void)
{
    set_up();
    for (uintptr_t place = page.start; place < page.end; place += sizeof place)
        *(uintptr_t *)place = random_word(&source);
    _MM_SET_EXCEPTION_STATE(0);
    CHECK(!is_found(page, heap.base));
    CHECK_EQUAL(_MM_GET_EXCEPTION_STATE(), 0);
}

int main(void)
{
    reading = READING_THOROUGH;
    form = DIGITS;
    test(form_counts_or_not, "CPython's digits keep a block, from a root or a short or long slot");
    for (form = 1; form <= TOO_FAR; form++)
        test(form_counts_or_not, "an address shifted by %u keeps %s", form,
             form == TOO_FAR ? "nothing" : "its block");
    reading = READING_GENEROUS;
    test(no_form_counts, "the generous reading sees none of them");
    reading = READING_STRICT;
    test(no_form_counts, "nor does the strict one");
    test(at_every_place, "each form is found in any word that lies inside the range");
    test(other_bits_must_match, "it must be aligned, and match in every bit but the tag's");
    test(two_readings_are_no_evidence, "a word with two readings points inside both blocks");
    test(filter_fits_any_heap, "the filter passes both ends of any heap, and little beyond");
    test(raises_no_exception, "it leaves the floating-point flags alone");
    return tests_done();
}

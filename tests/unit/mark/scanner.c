/* The vector scanner against the rule that it implements, applied at every byte. */
#include <string.h>

#include "../support/random.h"
#include "../support/stepper.h"

#include "glibc/mangling.h"
#include "mark/scan.h"
#include "os/memory.h"

enum { TRIALS = 20000, BUFFER_BYTES = 2 * 4096 };

struct findings {
    size_t count;
    uintptr_t addresses[BUFFER_BYTES];
};

static struct random source;
static struct range buffer; /* between two pages that cannot be read */

static void note(struct candidate candidate, void *data)
{
    struct findings *findings = data;
    CHECK(findings->count < COUNT_OF(findings->addresses));
    findings->addresses[findings->count++] = candidate.address;
}

static void scan_plainly(struct range range, struct findings *findings)
{
    for (uintptr_t place = range.start, word; place + sizeof word <= range.end; place++) {
        memcpy(&word, (const void *)place, sizeof word);
        if (place % sizeof word == 0)
            word = word << 17 >> 17;
        if (word >= heap.base && word < heap.base + heap.extent)
            note((struct candidate){word}, findings);
    }
}

/* glibc's rule, which the cases in tests/programs/cases/jumps.c hold against glibc itself. */
static uintptr_t mangle(uintptr_t word)
{
    word ^= mangling_guard();
    return word << 17 | word >> 47;
}

/* Pointers, and the near misses that a vector search for one byte might take for them. */
static uintptr_t tricky_word(void)
{
    const uintptr_t inside = heap.base + random_below(&source, heap.extent);
    switch (random_below(&source, 6)) {
    case 0:
        return inside | random_word(&source) << ADDRESS_BITS;
    case 1:
        return inside ^ (uintptr_t)1 << random_below(&source, WORD_BITS);
    case 2:
        return heap.base + random_below(&source, 2) * heap.extent - random_below(&source, 2);
    case 3:
        return (inside >> (8 * SIGNATURE_BYTE)) * UINT64_C(0x0101010101010101);
    default:
        return inside;
    }
}

static void set_up(void)
{
    start_collector("");
    scan_choose(READING_GENEROUS);
    new_block(1);
    source = random_seeded(1);
    char *pages =
        mmap(NULL, BUFFER_BYTES + 2 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    buffer = range_at((uintptr_t)pages + PAGE_BYTES, BUFFER_BYTES);
    CHECK(os_protect(buffer, PROT_READ | PROT_WRITE));
}

static void scribble(struct range range)
{
    for (size_t words = range_size(range) / 16; words--;) {
        const uintptr_t word = tricky_word();
        uintptr_t place = range.start + random_below(&source, range_size(range) - sizeof word + 1);
        if (random_below(&source, 2))
            place = align_down(place, sizeof word);
        memcpy((void *)place, &word, sizeof word);
    }
}

/* Returns where the scanner stopped. */
static uintptr_t compare(struct range range, size_t *total)
{
    static struct findings found, wanted;
    const struct range readable = range_intersect(range, buffer);
    found.count = wanted.count = 0;
    scribble(readable);
    scan_plainly(readable, &wanted);
    const uintptr_t stop = scan_until_fault(range, range.start, note, &found);
    CHECK_EQUAL(found.count, wanted.count);
    CHECK(memcmp(found.addresses, wanted.addresses, found.count * sizeof *found.addresses) == 0);
    *total += found.count;
    return stop;
}

static void random_ranges(void)
{
    size_t total = 0;
    set_up();
    for (int trial = 0; trial < TRIALS; trial++) {
        const size_t size = random_below(&source, trial % 16 ? 200 : BUFFER_BYTES);
        const struct range range =
            range_at(buffer.start + random_below(&source, BUFFER_BYTES - size + 1), size);
        CHECK(compare(range, &total) >= range.end);
    }
    CHECK(total > TRIALS);
}

static void ranges_at_the_edges(void)
{
    size_t total = 0;
    set_up();
    for (size_t size = 0; size < 300; size++) {
        CHECK(compare(range_at(buffer.start, size), &total) >= buffer.start + size);
        CHECK(compare(range_at(buffer.end - size, size), &total) >= buffer.end);
    }
    CHECK(total > 0);
}

static void ranges_that_fault(void)
{
    size_t total = 0;
    set_up();
    for (size_t size = 0; size < 300; size++)
        CHECK_EQUAL(compare(range_at(buffer.end - size, PAGE_BYTES), &total), buffer.end);
    CHECK(total > 0);
}

static size_t count_found(struct range range, uintptr_t address)
{
    static struct findings found;
    size_t count = found.count = 0;
    CHECK(scan_until_fault(range, range.start, note, &found) >= range.end);
    for (size_t i = 0; i < found.count; i++)
        count += found.addresses[i] == address;
    return count;
}

static void mangled_word_at_every_place(void)
{
    set_up();
    const uintptr_t address = heap.base + 1234, word = mangle(address);
    for (uintptr_t place = buffer.start; place + sizeof word <= buffer.end; place++) {
        memcpy((void *)place, &word, sizeof word);
        CHECK_EQUAL(count_found(buffer, address), 1);
        CHECK_EQUAL(count_found(range_at(place, sizeof word), address), 1);
        CHECK_EQUAL(count_found(range_at(place, sizeof word - 1), address), 0);
        CHECK_EQUAL(count_found((struct range){place + 1, buffer.end}, address), 0);
        memset((void *)place, 0, sizeof word);
    }
}

static void tagged_and_mangled(void)
{
    enum { RBP = 1, RSP = 6 };
    set_up();
    const uintptr_t address = heap.base + 1234;
    uintptr_t *registers = (uintptr_t *)buffer.start;
    registers[RBP] = mangle(address | (uintptr_t)0x1234 << 48);
    CHECK_EQUAL(count_found(buffer, address), 0);
    registers[RSP] = mangle((uintptr_t)&registers);
    CHECK_EQUAL(count_found(buffer, address), 1);
}

int main(void)
{
    test(random_ranges, "it finds what a scan of every byte finds, in the same order");
    test(ranges_at_the_edges, "so it does next to pages that cannot be read");
    test(ranges_that_fault, "it stops at such a page, having found all that came before");
    test(mangled_word_at_every_place, "it finds a mangled word at any place inside the range");
    test(tagged_and_mangled, "one that is also tagged counts only where a jmp_buf has rbp");
    return tests_done();
}

/* Which words keep a block. Each form is tried in a root and in a block, small and large. */
#include <sys/mman.h>

#include "../support/stepper.h"

#include "spans/sweep.h"

#define TAG(bits) ((ptrdiff_t)((uintptr_t)(bits) << ADDRESS_BITS))

static const struct form {
    const char *name;
    bool keeps;
    bool from_end;          /* of the usable size */
    ptrdiff_t displacement; /* added to the block's address */
    ptrdiff_t misalignment; /* of the place where the word is stored */
} forms[] =
    {
        {"a pointer to the start", true, false, 0, 0},
        {"an interior pointer", true, false, 19, 0},
        {"a pointer to the last byte", true, true, -1, 0},
        {"a pointer one past the end", true, true, 0, 0},
        {"a pointer beyond the slack", false, true, BLOCK_SLACK, 0},
        {"a 1-based pointer to bytes", true, false, -1, 0},
        {"a 1-based pointer to words", true, false, -8, 0},
        {"a pointer nine bytes before", false, false, -9, 0},
        {"a pointer with low tag bits", true, false, 7, 0},
        {"a pointer with bit 47 set", true, false, TAG(1), 0},
        {"a pointer with all 17 high bits set", true, false, TAG(0x1ffff), 0},
        {"a NaN-boxed pointer", true, false, TAG(0xfff9 << 1), 0},
        {"a pointer at an odd address", true, false, 0, 1},
        {"a pointer in a structure packed to 4", true, false, 0, 4},
        {"an unaligned interior pointer", true, false, 19, 7},
        {"a pointer that is both tagged and unaligned", false, false, TAG(2), 4},
},
  *form;

/* The words are stored at the last aligned place of a page, so unaligned ones lie across two. */
static _Alignas(PAGE_BYTES) char root_pages[2 * PAGE_BYTES];
static void *root;

static void try_form(struct handle pages, size_t size)
{
    const struct handle place =
        offset_by(pages, (ptrdiff_t)(PAGE_BYTES - sizeof root) + form->misalignment);
    const struct handle block = new_block(size);
    const ptrdiff_t origin = form->from_end ? (ptrdiff_t)size : 0;
    store(place, offset_by(block, origin + form->displacement));
    STEP(WHOLE_CYCLE);
    CHECK_EQUAL(is_allocated(block), form->keeps);
    store(place, NOTHING);
    STEP(WHOLE_CYCLE);
    CHECK(!is_allocated(block));
}

static void form_counts_or_not(void)
{
    static const size_t slot_sizes[] = {SMALLEST_SLOT, 48, LARGEST_SLOT, 8 * (size_t)UNIT_BYTES};
    start_collector("");
    const struct handle heap_pages = new_block(LARGEST_SLOT);
    store(hide(&root), heap_pages);
    for (size_t i = 0; i < COUNT_OF(slot_sizes); i++) {
        try_form(hide(root_pages), slot_sizes[i] - BLOCK_SLACK);
        try_form(heap_pages, slot_sizes[i] - BLOCK_SLACK);
    }
}

static NOINLINE bool starts_span(struct handle block)
{
    const uintptr_t address = (uintptr_t)reveal(block);
    return address == unit_range(unit_at(address).first, 0).start;
}

/* Such a pointer lies in the span before, whose last bytes may belong to no slot. */
static void one_based_at_span_starts(void)
{
    static void *roots[CLASS_LARGE];
    struct handle blocks[CLASS_LARGE];
    start_collector("");
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++) {
        do
            blocks[class] = new_block(size_classes[class].slot_bytes - BLOCK_SLACK);
        while (!starts_span(blocks[class]));
        store(hide(&roots[class]), offset_by(blocks[class], -8));
    }
    STEP(WHOLE_CYCLE);
    for (unsigned class = FIRST_SMALL_CLASS; class < CLASS_LARGE; class ++)
        CHECK(is_allocated(blocks[class]));
}

/* A large block is scanned in slices, and only where its pages were touched. */
static void across_every_page_edge(void)
{
    enum { PAGES = 1024 };
    start_collector("");
    const struct handle holder = new_block(PAGES * PAGE_BYTES);
    store(hide(&root), holder);
    for (ptrdiff_t page = 1; page < PAGES; page++)
        if (page % 7 < 4)
            store(offset_by(holder, page * (ptrdiff_t)PAGE_BYTES - 1 - page % 11 % 7),
                  new_block(1));
    CHECK_EQUAL(STEP(WHOLE_CYCLE)->record.reclaimed_bytes, 0);
    free_block(holder);
    CHECK(STEP(WHOLE_CYCLE)->record.reclaimed_bytes > 0);
}

/* Page n is sealed if bit n of `sealed` is set. */
static NOINLINE void seal(struct handle pages, unsigned sealed)
{
    for (size_t page = 0; page < 2; page++)
        CHECK(mprotect((char *)reveal(pages) + page * PAGE_BYTES, PAGE_BYTES,
                       sealed >> page & 1 ? PROT_NONE : PROT_READ | PROT_WRITE) == 0);
}

static void try_seals(struct handle pages)
{
    for (unsigned sealed = 1; sealed < 4; sealed++) {
        for (ptrdiff_t before = 1; before < (ptrdiff_t)sizeof root; before++) {
            const struct handle place = offset_by(pages, (ptrdiff_t)PAGE_BYTES - before);
            const struct handle block = new_block(1);
            store(place, block);
            seal(pages, sealed);
            STEP(WHOLE_CYCLE);
            CHECK(is_allocated(block));
            seal(pages, 0);
            store(place, NOTHING);
        }
    }
}

static void across_sealed_edges(void)
{
    start_collector("");
    const struct handle heap_pages = new_block(LARGEST_SLOT);
    store(hide(&root), heap_pages);
    try_seals(heap_pages);
    try_seals(hide(
        mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
}

static void pointer_in_garbage(void)
{
    start_collector("");
    const struct handle one = new_block(16), other = new_block(LARGEST_SLOT), alone = new_block(16);
    store(one, other);
    store(other, one);
    store(alone, alone);
    STEP(WHOLE_CYCLE);
    CHECK_EQUAL(sweep_reclaimed().blocks, 3);
}

int main(void)
{
    for (form = forms; form < forms + COUNT_OF(forms); form++)
        test(form_counts_or_not, "%s %s", form->name,
             form->keeps ? "keeps its block" : "keeps nothing");
    test(one_based_at_span_starts, "a 1-based pointer keeps the first block of a span");
    test(across_every_page_edge, "pointers across the page edges of a sparse block are found");
    test_each_barrier(across_sealed_edges, "so are those with a part on a sealed page");
    test(pointer_in_garbage, "rings of garbage keep nothing");
    return tests_done();
}

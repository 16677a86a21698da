/* Which tagged words keep a large block when there is much random data. The blocks are never
 * touched, so they cost no memory. */
#include "../support/random.h"
#include "../support/stepper.h"

#include "mark/noise.h"

#define TAG(bits) ((ptrdiff_t)((uintptr_t)(bits) << 48))
#define BLOCK_BYTES NOISE_ALLOWANCE

enum { PAGES = 4, PAGE_WORDS = PAGE_BYTES / sizeof(uintptr_t), DEEP = 1 << 20 };

static _Alignas(PAGE_BYTES) volatile uintptr_t pages[PAGES][PAGE_WORDS];

/* The accidents that so much random data would make, all outside the heap. */
static NOINLINE void imitate_noise(size_t mib)
{
    static volatile uintptr_t accidents[KIB * MIB / PAGE_BYTES];
    const size_t count =
        mib * MIB / sizeof(uintptr_t) / (((size_t)1 << ADDRESS_BITS) / HEAP_CAPACITY);
    CHECK(count <= COUNT_OF(accidents));
    for (size_t i = 0; i < count; i++)
        accidents[i] = heap.base + HEAP_CAPACITY / 2 + (uintptr_t)TAG(1);
}

static void start(size_t noise_mib)
{
    start_collector("");
    struct random source = random_seeded(1);
    for (size_t page = 0; page < PAGES; page++)
        for (size_t i = 0; i < PAGE_WORDS; i++)
            pages[page][i] = random_word(&source) & ~((uintptr_t)1 << 39); /* not in the heap */
    imitate_noise(noise_mib);
}

static struct handle block_held_in(size_t page, ptrdiff_t displacement)
{
    const struct handle block = new_block(BLOCK_BYTES);
    store(hide(&pages[page][100]), offset_by(block, displacement));
    return block;
}

/* The first block uses the allowance up. */
static void start_without_allowance(void)
{
    start(1024);
    block_held_in(0, TAG(0x1234) + DEEP);
    STEP(WHOLE_CYCLE);
}

static const struct form {
    const char *name;
    bool keeps;
    ptrdiff_t displacement;
} forms[] =
    {
        {"a tagged word deep inside", false, TAG(0x1234) + DEEP},
        {"a plain pointer deep inside", true, DEEP},
        {"a NaN-boxed pointer deep inside", true, TAG(0xfff9) + DEEP},
        {"a tagged pointer to the start", true, TAG(0x1234)},
        {"a tagged pointer into the first 32 KiB", true, TAG(0x1234) + LARGEST_SLOT - 1},
        {"a tagged pointer just before the start", true, TAG(0x1234) - BLOCK_SLACK},
},
  *form;

static void form_counts_or_not(void)
{
    start_without_allowance();
    const struct handle block = block_held_in(1, form->displacement);
    STEP(WHOLE_CYCLE);
    CHECK_EQUAL(is_allocated(block), form->keeps);
}

static void among_other_tagged_pointers(void)
{
    start_without_allowance();
    const struct handle block = block_held_in(1, TAG(0x1234) + DEEP);
    store(hide(&pages[1][7]), offset_by(new_block(1), TAG(1)));
    STEP(WHOLE_CYCLE);
    CHECK(is_allocated(block));
}

/* The word itself is not written again, but its page is. */
static void noise_goes_away(void)
{
    start_without_allowance();
    const struct handle block = block_held_in(1, TAG(0x1234) + DEEP);
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    CHECK_EQUAL(colour_of(block), WHITE);
    for (size_t i = 0; i < PAGE_WORDS; i++)
        if (i != 100)
            pages[1][i] = i;
    STEP(FINISH);
    STEP(END);
    CHECK(is_allocated(block));
}

static void little_noise(void)
{
    struct handle blocks[PAGES];
    start(4);
    for (size_t page = 0; page < PAGES; page++)
        blocks[page] = block_held_in(page, TAG(0x1234) + DEEP);
    STEP(WHOLE_CYCLE);
    for (size_t page = 0; page < PAGES; page++)
        CHECK(is_allocated(blocks[page]));
}

static void oldest_gets_the_allowance(void)
{
    start(1024);
    const struct handle low = block_held_in(1, 0), old = block_held_in(0, TAG(0x1234) + DEEP);
    STEP(WHOLE_CYCLE);
    free_block(low);
    const struct handle young = block_held_in(1, TAG(0x1234) + DEEP);
    CHECK(same(young, low));
    STEP(WHOLE_CYCLE);
    CHECK(is_allocated(old) && !is_allocated(young));
}

int main(void)
{
    for (form = forms; form < forms + COUNT_OF(forms); form++)
        test(form_counts_or_not, "amid much noise, %s %s", form->name,
             form->keeps ? "keeps its block" : "keeps nothing");
    test(among_other_tagged_pointers, "a tagged word counts if its page has another");
    test_concurrent(noise_goes_away, "a word is judged again when its page changes");
    test(little_noise, "where an accident is unlikely, every word counts");
    test(oldest_gets_the_allowance, "of the blocks in doubt, the oldest is kept");
    return tests_done();
}

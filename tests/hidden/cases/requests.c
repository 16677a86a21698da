/* Blocks that go at once, because the program has asked for that. */
#include <dlfcn.h>

#include "../records.h"

static void collect(void)
{
    void (*gleaner_collect)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "gleaner_collect");
    if (!gleaner_collect)
        skip("the library is not loaded");
    scrub_stack();
    gleaner_collect();
}

CASE(collect_after_a_small_loss)
{
    make_hidden(&xored, FEW);
    collect();
}

/* By then there are spared blocks, and a proven site with its witnesses. */
CASE(collect_after_a_long_leak)
{
    make_hidden(&xored, FEW);
    for (int round = 0; round < ROUNDS; round++)
        leak_round(NULL);
    collect();
}

CASE(everything_is_freed)
{
    for (size_t left = ROUNDS * round_bytes() / sizeof(struct record); left; left--)
        free(memset(xmalloc(sizeof(struct record)), 0xee, sizeof(struct record)));
    conclude(BOUND_MIB);
}

/* Its neighbours stay, and so does the memory around it. */
CASE(free_of_a_reclaimed_block)
{
    make_hidden(&in_the_open, FEW);
    xored.put(FEW / 2, in_the_open.get(FEW / 2));
    collect();
    free(xored.get(FEW / 2));
}

CASE(free_of_a_freed_block)
{
    make_hidden(&in_the_open, FEW);
    collect();
    free(in_the_open.get(FEW / 2));
    free(in_the_open.get(FEW / 2));
}

#include "tally.h"

static void rank_one(const struct tally *entry, const struct tally **top, size_t places)
{
    for (size_t place = 0; entry && place < places; place++) {
        if (!top[place] || top[place]->count < entry->count) {
            const struct tally *displaced = top[place];
            top[place] = entry;
            entry = displaced;
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): the input is in random order, so the tree is shallow. */
void tally_rank(const struct tally *tree, const struct tally **top, size_t places)
{
    for (; tree; tree = tree->after) {
        tally_rank(tree->before, top, places);
        rank_one(tree, top, places);
    }
}

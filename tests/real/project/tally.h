/* Counts of words, in a binary search tree. */
#ifndef TALLY_H
#define TALLY_H

#include <stddef.h>

struct tally {
    struct tally *before, *after;
    size_t count;
    char word[];
};

void tally_add(struct tally **tree, const char *word);

/* Merges the tree into `top`: the most frequent words in order, and NULL in vacant places. */
void tally_rank(const struct tally *tree, const struct tally **top, size_t places);

#endif

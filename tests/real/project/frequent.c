/* Prints the most frequent words of standard input. Like many a filter, it frees nothing. */
#include <stdio.h>

#include "tally.h"

enum { PLACES = 10 };

int main(void)
{
    struct tally *tree = NULL;
    for (char *word; scanf("%ms", &word) == 1;)
        tally_add(&tree, word);

    const struct tally *top[PLACES] = {0};
    tally_rank(tree, top, PLACES);
    for (size_t place = 0; place < PLACES && top[place]; place++)
        printf("%zu %s\n", top[place]->count, top[place]->word);
    return 0;
}

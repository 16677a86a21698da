#include "tally.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

void tally_add(struct tally **tree, const char *word)
{
    for (int order; *tree && (order = strcmp(word, (*tree)->word)) != 0;)
        tree = order < 0 ? &(*tree)->before : &(*tree)->after;
    if (!*tree) {
        size_t length = strlen(word);
        *tree = calloc(1, sizeof **tree + length + 1);
        if (!*tree)
            err(EXIT_FAILURE, "calloc");
        memcpy((*tree)->word, word, length + 1);
    }
    (*tree)->count++;
}

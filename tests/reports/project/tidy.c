#include <stdlib.h>

#include "words.h"

static char *volatile word;

int main(void)
{
    word = word_new("fourteen bytes");
    free(word);
    return 0;
}

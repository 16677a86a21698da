/* The library of a small project, which has a build file for each harness. */
#include "words.h"

#include <string.h>

char *word_new(const char *text)
{
    return strdup(text);
}

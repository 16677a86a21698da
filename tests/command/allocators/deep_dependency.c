/* A library that deep.c needs, and that is bound deeply along with it. */
#include <stdlib.h>

#include "deep.h"

void dependency_free(void *block)
{
    free(block);
}

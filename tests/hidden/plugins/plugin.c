/* A library that leaks from one site. planned.test makes several builds of it. */
#include <stdlib.h>

void leak(void);

static void *volatile last;

void leak(void)
{
    for (int i = 0; i < 1 << 16; i++)
        last = malloc(1000);
}

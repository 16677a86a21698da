/* A library whose IFUNC resolver calls getenv, before the loader has come to Gleaner's library. */
#include <stdlib.h>

static int zero(void)
{
    return 0;
}

static __typeof__(&zero) resolve(void)
{
    return getenv("NO_SUCH_VARIABLE") ? NULL : zero;
}

static int chosen(void) __attribute__((ifunc("resolve")));

int main(void)
{
    return chosen();
}

/* Tells whether the kernel has a facility, without asking the library under test.
 * usage: probe dispatch|uffd */
#include <stdio.h>
#include <string.h>

#include "../unit/support/kernel.h"

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "dispatch") == 0)
        return !kernel_has_dispatch();
    if (argc == 2 && strcmp(argv[1], "uffd") == 0)
        return !kernel_has_uffd();
    fputs("usage: probe dispatch|uffd\n", stderr);
    return 2;
}

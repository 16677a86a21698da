/* Defines LeakSanitizer's hooks, and leaks from the function that its argument names. */
#include <stdlib.h>
#include <string.h>

const char *default_suppressions(void) __asm__("__lsan_default_suppressions");
int is_turned_off(void) __asm__("__lsan_is_turned_off");

static void *volatile block;
static int turned_off;

const char *default_suppressions(void)
{
    return "# known\nleak:^tolerated$\n";
}

int is_turned_off(void)
{
    return turned_off;
}

static __attribute__((noinline)) void tolerated(void)
{
    block = malloc(1);
}

int main(int argc, char **argv)
{
    tolerated();
    block = argc > 1 ? malloc(2) : NULL;
    turned_off = argc > 1 && strcmp(argv[1], "off") == 0;
    block = NULL;
    return 0;
}

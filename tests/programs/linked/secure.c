/* Prints whether the process runs in the loader's secure mode, as a setuid program does. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

int main(void)
{
    char *text;
    if (asprintf(&text, "%s", getauxval(AT_SECURE) ? "secure" : "ordinary") < 0)
        return 1;
    puts(text);
    free(text);
    return 0;
}

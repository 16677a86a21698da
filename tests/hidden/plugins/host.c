/* Usage: host LIBRARY...
 * Opens each in turn, prints where its function `leak` is, calls that, and closes it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void *leak = library ? dlsym(library, "leak") : NULL;
        if (!leak)
            return 1;
        printf("%p\n", leak);
        ((void (*)(void))leak)();
        dlclose(library);
    }
    return 0;
}

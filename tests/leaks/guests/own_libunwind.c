/* Uses libunwind as a logger does, between opening files and copying one to the other. It prints
 * what it can see of that library before and after, which a leak check must not change. */
#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int depth(void)
{
    unw_context_t context;
    unw_cursor_t cursor;
    int frames = 0;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    while (unw_step(&cursor) > 0)
        frames++;
    return frames;
}

static int print_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!strstr(module->dlpi_name, "libgleaner"))
        printf("module %s\n", basename(module->dlpi_name));
    return 0;
}

static void print_descriptors(void)
{
    for (int descriptor = 3; descriptor < 16; descriptor++)
        putchar(fcntl(descriptor, F_GETFD) < 0 ? '-' : '+');
    putchar('\n');
}

int main(void)
{
    char *text = calloc(1, 64);
    dl_iterate_phdr(print_module, NULL);
    print_descriptors();
    const int input = open("input", O_RDONLY);
    const int output = open("output", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    printf("%d frames\n", depth());
    print_descriptors();
    const ssize_t count = read(input, text, 63);
    printf("copied %zd bytes: %s\n", write(output, text, (size_t)count), text);
    free(text);
    return 0;
}

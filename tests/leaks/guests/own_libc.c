/* Defines functions of libc as a tracing layer might, so that each allocates. It loses one block,
 * and prints the name of any function that was called although it never calls one itself. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

void *malloc(size_t size);
void free(void *block);
int puts(const char *line);

static void *volatile sink;

/* All that these take are integers or pointers. */
#define TRACED(name)                                                                             \
    uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f) \
    {                                                                                            \
        free(malloc(10));                                                                        \
        puts(#name);                                                                             \
        return ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f);                 \
    }

TRACED(bcmp)
TRACED(dl_iterate_phdr)
TRACED(getauxval)
TRACED(getenv)
TRACED(getpagesize)
TRACED(memchr)
TRACED(memcmp)
TRACED(memcpy)
TRACED(memmem)
TRACED(memmove)
TRACED(memset)
TRACED(mincore)
TRACED(mmap)
TRACED(open)
TRACED(pipe2)
TRACED(pthread_mutex_lock)
TRACED(pthread_mutex_unlock)
TRACED(sigfillset)
TRACED(sigprocmask)
TRACED(strchr)
TRACED(strcmp)
TRACED(strcspn)
TRACED(strlen)
TRACED(strncmp)
TRACED(strrchr)
TRACED(strspn)
TRACED(strstr)
TRACED(sysconf)

static __attribute__((noinline)) void lose(void)
{
    sink = malloc(77);
    sink = NULL;
}

int main(void)
{
    lose();
    return 0;
}

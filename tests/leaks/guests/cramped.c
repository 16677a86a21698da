/* Loses blocks with as little stack as glibc can do with. "thread BYTES" is the smallest thread,
 * with that much of its stack in use. "coroutine BYTES" has that much stack, above a guard. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { GUARD_BYTES = 1 << 16 };

static size_t bytes;

static __attribute__((noinline)) void work(void)
{
    for (int i = 0; i < 50000; i++)
        memset(malloc(1000), 1, 1000);
}

static void *fill_and_work(void *unused)
{
    memset(__builtin_alloca(bytes), 0, bytes);
    work();
    return unused;
}

static int on_a_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
    return pthread_create(&thread, &attributes, fill_and_work, NULL) || pthread_join(thread, NULL);
}

static int on_a_coroutine(void)
{
    static ucontext_t outer, inner;
    char *guard = mmap(NULL, GUARD_BYTES + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = guard + GUARD_BYTES, .ss_size = bytes};
    inner.uc_link = &outer;
    makecontext(&inner, work, 0);
    return swapcontext(&outer, &inner) || munmap(guard, GUARD_BYTES + bytes);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    bytes = strtoul(argv[2], NULL, 10);
    return strcmp(argv[1], "thread") == 0 ? on_a_thread() : on_a_coroutine();
}

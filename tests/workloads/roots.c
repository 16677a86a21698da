/* A leak beside large roots, which a pause must not have to scan.
 * usage: roots mapping|stack|threads AMOUNT LEAK_MIB
 * The amount is the MiB of a mapping or of the stack, full of pointers, or a number of threads. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

enum { TARGETS = 4096, FRAME_WORDS = 512, LEAK_BYTES = 1024, THREAD_STACK_BYTES = 256 * 1024 };

static long *targets[TARGETS];
static size_t leak_mib;
static pthread_barrier_t end;

/* Stores to a small part of the roots meanwhile. */
static void leak(long *volatile *words, size_t count)
{
    for (size_t i = 0; i < (leak_mib << 20) / LEAK_BYTES; i++) {
        void *volatile lost = memset(allocate(LEAK_BYTES), 1, LEAK_BYTES);
        (void)lost;
        words[i % (count < TARGETS ? count : TARGETS)] = targets[i % TARGETS];
    }
}

static void fill(long *volatile *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = targets[i % TARGETS];
}

static long sum(long *volatile *words, size_t count)
{
    long total = 0;
    for (size_t i = 0; i < count; i++)
        total += *words[i];
    return total;
}

static void *in_mapping(void *mib)
{
    const size_t bytes = (size_t)mib << 20, count = bytes / sizeof(long *);
    long *volatile *words =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (words == MAP_FAILED)
        abort();
    fill(words, count);
    leak(words, count);
    return (void *)sum(words, count);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point. */
static void *in_frames(void *frames)
{
    long *volatile words[FRAME_WORDS];
    long below = 0;
    fill(words, FRAME_WORDS);
    if (frames)
        below = (long)in_frames((char *)frames - 1);
    else
        leak(words, FRAME_WORDS);
    return (void *)(below + sum(words, FRAME_WORDS));
}

static void *wait_for_end(void *unused)
{
    (void)unused;
    long *volatile words[FRAME_WORDS];
    fill(words, FRAME_WORDS);
    pthread_barrier_wait(&end);
    return (void *)sum(words, FRAME_WORDS);
}

static pthread_t start(void *(*body)(void *), size_t argument, size_t stack_bytes)
{
    pthread_t thread;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, stack_bytes) ||
        pthread_create(&thread, &attributes, body, (void *)argument))
        abort();
    return thread;
}

static long join(pthread_t thread)
{
    void *result = NULL;
    pthread_join(thread, &result);
    return (long)result;
}

static long among_threads(size_t count)
{
    pthread_t *threads = allocate(count * sizeof *threads);
    pthread_barrier_init(&end, NULL, (unsigned)count + 1);
    for (size_t i = 0; i < count; i++)
        threads[i] = start(wait_for_end, 0, THREAD_STACK_BYTES);
    long total = (long)in_frames(NULL);
    pthread_barrier_wait(&end);
    for (size_t i = 0; i < count; i++)
        total += join(threads[i]);
    free(threads);
    return total;
}

int main(int argc, char **argv)
{
    static const char synopsis[] = "roots mapping|stack|threads AMOUNT LEAK_MIB";
    if (argc != 4)
        usage(synopsis);
    const size_t amount = positive_argument(argv[2], synopsis);
    const size_t frames = (amount << 20) / (FRAME_WORDS * sizeof(long *));
    leak_mib = positive_argument(argv[3], synopsis);
    for (long i = 0; i < TARGETS; i++)
        *(targets[i] = allocate(sizeof i)) = i;
    if (strcmp(argv[1], "mapping") == 0)
        printf("%ld\n", (long)in_mapping((void *)amount));
    else if (strcmp(argv[1], "stack") == 0)
        printf("%ld\n", join(start(in_frames, frames, (2 * amount + 1) << 20)));
    else
        printf("%ld\n", among_threads(amount));
    return 0;
}

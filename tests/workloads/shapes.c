/* Programs that free all they allocate, in shapes that cost an allocator memory or time.
 * Each prints its resident bytes at the moment that matters.
 * usage: shapes phases|spike|sparse|threads|crowd [THREADS]
 *   phases   the block size changes, and one block in 50 outlives its phase
 *   spike    800 MiB are freed, and the program then sleeps for three seconds
 *   sparse   300 MiB of buffers of 20,000 bytes, of which only the first few are written
 *   threads  1,000 threads have each used a few blocks of many sizes
 *   crowd    4,000 threads, or so many, allocate at once */
#include <pthread.h>
#include <unistd.h>

#include "workload.h"

static const char synopsis[] = "shapes phases|spike|sparse|threads|crowd [THREADS]";

static void print_resident(void)
{
    char figures[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(figures, sizeof figures, file))
        abort();
    fclose(file);
    printf("{\"resident_bytes\": %ld}\n", strtol(strchr(figures, ' '), NULL, 10) * getpagesize());
}

static void phase(size_t size, size_t bytes, size_t one_kept_in)
{
    static void *volatile survivors;
    const size_t count = bytes / size;
    void **blocks = allocate(count * sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = allocate_filled(size);
    for (size_t i = 0; i < count; i++) {
        if (i % one_kept_in == one_kept_in - 1) {
            *(void **)blocks[i] = survivors;
            survivors = blocks[i];
        } else {
            free(blocks[i]);
        }
    }
    free(blocks);
}

static pthread_barrier_t gate;

static void *work(void *rounds)
{
    enum { SIZES = 40 };
    pthread_barrier_wait(&gate);
    for (size_t round = 0; round < (size_t)rounds; round++) {
        void *blocks[SIZES];
        for (size_t i = 0; i < SIZES; i++)
            blocks[i] = allocate_filled(16 + i * i * 3);
        __asm__ volatile("" : : "r"(blocks) : "memory");
        for (size_t i = 0; i < SIZES; i++)
            free(blocks[i]);
    }
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    return NULL;
}

static void with_threads(size_t count, size_t rounds)
{
    pthread_t *threads = allocate(count * sizeof *threads);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, MIB / 8);
    pthread_barrier_init(&gate, NULL, (unsigned)count + 1);
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], &small, work, (void *)rounds))
            abort();
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    print_resident();
    pthread_barrier_wait(&gate);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

int main(int argc, char **argv)
{
    const char *shape = argc > 1 ? argv[1] : "";
    if (strcmp(shape, "phases") == 0) {
        for (size_t size = 40; size < 2000; size += size / 2)
            phase(size, 200 * MIB, 50);
        print_resident();
    } else if (strcmp(shape, "spike") == 0) {
        phase(1000, 800 * MIB, 1000000);
        sleep(3);
        print_resident();
    } else if (strcmp(shape, "sparse") == 0) {
        keep(300 * MIB / 20000, 20000);
        print_resident();
    } else if (strcmp(shape, "threads") == 0) {
        with_threads(1000, 3);
    } else if (strcmp(shape, "crowd") == 0) {
        with_threads(argc > 2 ? positive_argument(argv[2], synopsis) : 4000, 50);
    } else {
        usage(synopsis);
    }
    return 0;
}

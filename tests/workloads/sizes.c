/* Threads replace blocks of mixed sizes at random, touch little of each, and pass their tables on.
 * usage: sizes MILLIONS [aligned] */
#include <pthread.h>
#include <stdint.h>

#include "workload.h"

enum { THREADS = 2, SLOTS = 4000, SHIFTS = 40 };

static struct table {
    _Alignas(128) uint64_t random, sum;
    unsigned char *slots[SLOTS];
} tables[THREADS];
static size_t steps;
static int aligned;

static void *work(void *data)
{
    struct table *table = data;
    for (size_t i = 0; i < steps; i++) {
        uint64_t random = table->random =
            table->random * 6364136223846793005U + 1442695040888963407U;
        unsigned char **slot = &table->slots[(random >> 20) % SLOTS];
        size_t size = 8 + (random >> 44) % 1200;
        table->sum += **slot;
        free(*slot);
        *slot = aligned ? aligned_alloc(64, (size + 63) & ~(size_t)63) : malloc(size);
        **slot = (unsigned char)size;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static const char synopsis[] = "sizes MILLIONS [aligned]";
    if (argc < 2)
        usage(synopsis);
    steps = positive_argument(argv[1], synopsis) * 1000000 / THREADS / SHIFTS;
    aligned = argc > 2;
    for (int slot = 0; slot < SLOTS; slot++)
        for (int i = 0; i < THREADS; i++) {
            tables[i].random = (uint64_t)i + 1;
            tables[i].slots[slot] = calloc(1, 8 + (size_t)slot % 1200);
        }
    for (int shift = 0; shift < SHIFTS; shift++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, work, &tables[i]);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    printf("%lu\n", tables[0].sum + tables[1].sum);
    return 0;
}

/* A leaky server: a large live table, and requests that read it, update it and forget to free.
 * With `hot`, nine updates in ten go to 1% of the table. Prints one line of JSON; the latencies
 * are those of whole requests, as the program itself sees them. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "workload.h"

#define SYNOPSIS "server LIVE_MIB LEAK_MIB [hot|uniform]"

enum { ENTRY_BYTES = 192, LEAK_BYTES = 1024, MAX_US = 1 << 14 };

struct entry {
    struct entry *older; /* an earlier entry: the table is a graph, not a flat array */
    uint64_t *value;
    uint64_t key, hits[5];
};

/* Not main's own, or it would be garbage to a cycle that ends after main has returned. */
static __attribute__((used)) struct entry **table;

static uint32_t requests_by_us[MAX_US];
static uint64_t random_state = 88172645463325252U;

static uint64_t next_random(void)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    return random_state ^= random_state << 17;
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec);
}

static uint64_t *value_new(uint64_t key)
{
    uint64_t *value = allocate(13 * sizeof *value);
    for (size_t i = 0; i < 13; i++)
        value[i] = key + i;
    return value;
}

static void check(const struct entry *entry)
{
    if (entry->value[0] != entry->key || entry->value[12] != entry->key + 12)
        abort();
}

static void serve(struct entry *entry, bool update)
{
    check(entry);
    char *reply = memset(allocate(LEAK_BYTES), 'r', LEAK_BYTES);
    __asm__ volatile("" : : "r"(reply) : "memory");
    if (update) {
        free(entry->value);
        entry->value = value_new(entry->key);
        entry->hits[0]++;
    }
}

static unsigned latency_at(uint64_t rank)
{
    unsigned us = 0;
    for (uint64_t seen = requests_by_us[0]; seen < rank; seen += requests_by_us[us])
        us++;
    return us;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        usage(SYNOPSIS);
    size_t entries = (positive_argument(argv[1], SYNOPSIS) << 20) / ENTRY_BYTES;
    uint64_t requests = (positive_argument(argv[2], SYNOPSIS) << 20) / LEAK_BYTES;
    bool uniform = argc > 3 && strcmp(argv[3], "uniform") == 0;

    table = allocate(entries * sizeof(struct entry *));
    for (size_t i = 0; i < entries; i++) {
        table[i] = allocate(sizeof **table);
        *table[i] = (struct entry){
            .older = i ? table[next_random() % i] : NULL, .value = value_new(i), .key = i};
    }

    uint64_t start = now_ns(), before = start, worst_us = 0;
    for (uint64_t i = 0; i < requests; i++) {
        size_t range = uniform || next_random() % 10 == 0 ? entries : entries / 100 + 1;
        serve(table[next_random() % range], i % 8 == 0);
        uint64_t after = now_ns(), us = (after - before) / 1000;
        requests_by_us[us < MAX_US ? us : MAX_US - 1]++;
        worst_us = us > worst_us ? us : worst_us;
        before = after;
    }
    for (size_t i = 0; i < entries; i++)
        check(table[i]);

    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    printf("{\"seconds\": %.3f, \"p9999_us\": %u, \"worst_us\": %lu, \"peak_mib\": %ld}\n",
           (double)(before - start) / 1e9, latency_at(requests - requests / 10000), worst_us,
           used.ru_maxrss / 1024);
    return 0;
}

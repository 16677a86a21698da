/* The first quarter of a run is for warming up. Memory rises and falls with each cycle, so it is
 * flat if the mean of the last quarter is little above the peak of the second. */
#include "footprint.h"

#include "../programs/support/case.h"

enum { QUARTERS = 4, TOLERANCE_PERCENT = 10 };

static struct quarter {
    size_t samples, total_kib, peak_kib;
} quarters[QUARTERS];

static size_t resident_kib(void)
{
    char line[256];
    FILE *file = fopen("/proc/self/statm", "re");
    CHECK(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    const char *second_field = strchr(line, ' ');
    CHECK(second_field);
    return strtoul(second_field, NULL, 10) * (PAGE / KIB);
}

void footprint_sample(double progress)
{
    size_t kib = resident_kib();
    if (kib > RUNAWAY_MIB * KIB) {
        fprintf(stderr, "memory has run away: %zu KiB\n", kib);
        _exit(EXIT_UNBOUNDED);
    }
    struct quarter *quarter = &quarters[progress < 1 ? (int)(progress * QUARTERS) : QUARTERS - 1];
    quarter->samples++;
    quarter->total_kib += kib;
    if (kib > quarter->peak_kib)
        quarter->peak_kib = kib;
}

static size_t mean_kib(const struct quarter *quarter)
{
    CHECK(quarter->samples);
    return quarter->total_kib / quarter->samples;
}

bool footprint_is_flat(void)
{
    for (int i = 0; i < QUARTERS; i++)
        printf("quarter %d: mean %zu KiB, peak %zu KiB\n", i + 1, mean_kib(&quarters[i]),
               quarters[i].peak_kib);
    return mean_kib(&quarters[QUARTERS - 1]) * 100 <=
           quarters[1].peak_kib * (100 + TOLERANCE_PERCENT);
}

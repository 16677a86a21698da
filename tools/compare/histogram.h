/* Pauses, counted by their length, so that those of many processes and runs can be merged. */
#ifndef GLEANER_COMPARE_HISTOGRAM_H
#define GLEANER_COMPARE_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

struct bar {
    uint64_t microseconds, count;
};

/* Empty when zero. */
struct histogram {
    struct bar *bars; /* ascending, and none is empty */
    size_t length;
    uint64_t count; /* of pauses */
};

void histogram_add(struct histogram *histogram, struct bar bar);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* The shortest pause that at least `percent` of them do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

#endif

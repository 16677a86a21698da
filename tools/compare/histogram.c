#include "histogram.h"

#include <glib.h>
#include <string.h>

void histogram_add(struct histogram *histogram, struct bar bar)
{
    if (!bar.count)
        return;
    histogram->count += bar.count;
    size_t low = 0, high = histogram->length;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (histogram->bars[middle].microseconds < bar.microseconds)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < histogram->length && histogram->bars[low].microseconds == bar.microseconds) {
        histogram->bars[low].count += bar.count;
        return;
    }
    histogram->bars = g_realloc_n(histogram->bars, histogram->length + 1, sizeof bar);
    memmove(histogram->bars + low + 1, histogram->bars + low,
            (histogram->length++ - low) * sizeof bar);
    histogram->bars[low] = bar;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (size_t i = 0; i < from->length; i++)
        histogram_add(into, from->bars[i]);
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    const uint64_t rank = (histogram->count * percent + 99) / 100;
    uint64_t seen = 0;
    for (size_t i = 0; i < histogram->length; i++) {
        seen += histogram->bars[i].count;
        if (seen >= rank)
            return histogram->bars[i].microseconds;
    }
    return 0;
}

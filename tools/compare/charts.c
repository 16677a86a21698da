#include "charts.h"

#include <glib.h>
#include <math.h>

#include "common/words.h"
#include "figures.h"

/* In the units of the view box. */
enum { WIDTH = 960, LEFT = 90, RIGHT = WIDTH - 30, TOP = 14, BELOW = 30 };
enum { MEMORY_BOTTOM = 320, LANE_HEIGHT = 96, LANE_HEADING = 30, BINS_IN_DECADE = 12 };

/* Pauses are whole microseconds of 64 bits. */
enum { MOST_DECADES = 20 };

#define MIB 1048576.0

struct axis {
    double step;
    int steps;
};

/* From 0 to at least `highest`, in steps of 1, 2 or 5 times a power of ten. */
static struct axis round_axis(double highest)
{
    const double rough = highest / 7, power = pow(10, floor(log10(rough)));
    const double step = power * (rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    return (struct axis){step, (int)ceil(highest / step)};
}

static double across(double fraction)
{
    return (double)LEFT + fraction * (RIGHT - LEFT);
}

static double upwards(double fraction)
{
    return (double)MEMORY_BOTTOM - fraction * (MEMORY_BOTTOM - TOP);
}

static const char *escaped_label(const struct result *result)
{
    return words_take(g_markup_escape_text(result->contender->label, -1));
}

static void begin_chart(FILE *stream, const char *title, int bottom)
{
    fprintf(stream, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n", WIDTH,
            bottom + BELOW, title);
}

static void draw_time_tick(FILE *stream, double fraction, int bottom, double seconds)
{
    const char *label = seconds >= 1 || seconds == 0 ? words_compose("%g s", seconds)
                        : seconds >= 0.9999e-3       ? words_compose("%g ms", seconds * 1e3)
                                                     : words_compose("%g us", seconds * 1e6);
    fprintf(stream,
            "<path class=\"grid\" d=\"M%.1f %dV%d\"/>"
            "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
            across(fraction), TOP, bottom, across(fraction), bottom + 20, label);
}

static void draw_memory_line(FILE *stream, size_t number, const struct result *result,
                             struct axis time, struct axis memory)
{
    const struct measurement *run = result->typical->measurement;
    double y = upwards(0);
    fprintf(stream, "<g class=\"s%zu\"><title>%s: %s at most</title><polyline points=\"%d,%.1f",
            number, escaped_label(result), figure_bytes((double)run->peak_bytes), LEFT, y);
    for (size_t i = 0; i < run->sample_count; i++) {
        y = upwards((double)run->samples[i].bytes / MIB / (memory.step * memory.steps));
        fprintf(stream, " %.1f,%.1f", across(run->samples[i].seconds / (time.step * time.steps)),
                y);
    }
    const double end = across(run->sampled_seconds / (time.step * time.steps));
    fprintf(stream, " %.1f,%.1f\"/>", end, y);
    if (run_exited(result->typical))
        fprintf(stream, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\"/></g>\n", end, y);
    else
        fprintf(stream, "<path class=\"cross\" d=\"M%.1f %.1fm-5-5l10 10m0-10l-10 10\"/></g>\n",
                end, y);
}

void chart_memory(const struct comparison *comparison, FILE *stream)
{
    double longest = 0, highest = 0;
    for (size_t i = 0; i < comparison->result_count; i++) {
        const struct measurement *run = comparison->results[i].typical->measurement;
        longest = fmax(longest, run->sampled_seconds);
        for (size_t k = 0; k < run->sample_count; k++)
            highest = fmax(highest, (double)run->samples[k].bytes / MIB);
    }
    if (highest == 0) {
        fputs("<p>The runs were too short to sample.</p>\n", stream);
        return;
    }

    fputs("<p class=\"legend\">", stream);
    for (size_t i = 0; i < comparison->result_count; i++)
        fprintf(stream, "<span><i class=\"s%zu\"></i>%s</span> ", i,
                escaped_label(&comparison->results[i]));
    fputs("</p>\n", stream);

    const struct axis time = round_axis(longest), memory = round_axis(highest);
    begin_chart(stream, "Resident memory over time", MEMORY_BOTTOM);
    for (int i = 0; i <= time.steps; i++)
        draw_time_tick(stream, (double)i / time.steps, MEMORY_BOTTOM, i * time.step);
    for (int i = 0; i <= memory.steps; i++) {
        const double y = upwards((double)i / memory.steps);
        fprintf(stream,
                "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
                "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g MiB</text>\n",
                LEFT, y, RIGHT, LEFT - 8, y + 4, i * memory.step);
    }
    for (size_t i = 0; i < comparison->result_count; i++)
        if (comparison->results[i].typical->measurement->sample_count)
            draw_memory_line(stream, i, &comparison->results[i], time, memory);
    fputs("</svg>\n", stream);
}

static int bin_of(uint64_t microseconds)
{
    return (int)floor(log10((double)MAX(microseconds, 1)) * (double)BINS_IN_DECADE);
}

static const char *bin_start(int bin)
{
    return figure_microseconds(pow(10, bin / (double)BINS_IN_DECADE));
}

/* `first` and `end` are the bins at the chart's edges. */
static void draw_lane(FILE *stream, size_t number, const struct result *result, int floor_y,
                      int first, int end)
{
    const struct histogram *pauses = &result->collection.pauses;
    uint64_t counts[MOST_DECADES * BINS_IN_DECADE] = {0}, fullest = 0;
    for (size_t i = 0; i < pauses->length; i++) {
        uint64_t *count = &counts[bin_of(pauses->bars[i].microseconds)];
        *count += pauses->bars[i].count;
        fullest = MAX(fullest, *count);
    }
    fprintf(stream,
            "<g class=\"s%zu\"><path class=\"floor\" d=\"M%d %dH%d\"/><text x=\"%d\" y=\"%d\">"
            "<tspan class=\"name\">%s</tspan><tspan dx=\"10\">%s: p50 %s, p99 %s, worst %s"
            "</tspan></text>\n",
            number, LEFT, floor_y, RIGHT, LEFT + 6, floor_y - LANE_HEIGHT + 20,
            escaped_label(result), words_count(pauses->count, "pause"),
            figure_microseconds((double)histogram_percentile(pauses, 50)),
            figure_microseconds((double)histogram_percentile(pauses, 99)),
            figure_microseconds((double)histogram_percentile(pauses, 100)));
    for (int bin = first; bin < end; bin++) {
        if (!counts[bin])
            continue;
        /* The one long pause matters most, and must not vanish beside a thousand short ones. */
        const double height =
            fmax(4, (LANE_HEIGHT - LANE_HEADING) * (double)counts[bin] / (double)fullest);
        fprintf(stream,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">"
                "<title>%lu from %s to %s</title></rect>\n",
                across((double)(bin - first) / (end - first)) + 0.5, floor_y - height,
                (double)(RIGHT - LEFT) / (end - first) - 1, height, counts[bin], bin_start(bin),
                bin_start(bin + 1));
    }
    fputs("</g>\n", stream);
}

void chart_pauses(const struct comparison *comparison, FILE *stream)
{
    int lanes = 0, first_decade = MOST_DECADES, end_decade = 0;
    for (size_t i = 0; i < comparison->result_count; i++) {
        const struct histogram *pauses = &comparison->results[i].collection.pauses;
        if (!pauses->count)
            continue;
        lanes++;
        first_decade = MIN(first_decade, bin_of(pauses->bars[0].microseconds) / BINS_IN_DECADE);
        end_decade =
            MAX(end_decade, bin_of(histogram_percentile(pauses, 100)) / BINS_IN_DECADE + 1);
    }
    if (!lanes) {
        fputs("<p>No pause was recorded.</p>\n", stream);
        return;
    }

    const int bottom = TOP + lanes * LANE_HEIGHT;
    begin_chart(stream, "Pauses by their length", bottom);
    for (int decade = first_decade; decade <= end_decade; decade++)
        draw_time_tick(stream, (double)(decade - first_decade) / (end_decade - first_decade),
                       bottom, pow(10, decade - 6));
    int floor_y = TOP;
    for (size_t i = 0; i < comparison->result_count; i++) {
        if (!comparison->results[i].collection.pauses.count)
            continue;
        floor_y += LANE_HEIGHT;
        draw_lane(stream, i, &comparison->results[i], floor_y, first_decade * BINS_IN_DECADE,
                  end_decade * BINS_IN_DECADE);
    }
    fputs("</svg>\n", stream);
}

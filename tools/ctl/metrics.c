#include "metrics.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SECONDS_PER_MICROSECOND 1e-6

/* The library's buckets end just below each power of two microseconds. */
enum { SHORTEST_BUCKET = 64, LONGEST_BUCKET = 1 << 22, BUCKET_RATIO = 4 };

/* A name that ends in _total is a counter's. A key that ends in _us is shown in seconds. */
static const struct metric {
    const char *name, *key, *help;
} metrics[] = {
    {"collecting", "collecting", "Whether lost blocks can be reclaimed."},
    {"cycles_total", "cycles", "Cycles that ran to the end."},
    {"cycles_given_up_total", "cycles_given_up", "Cycles that could not see everything."},
    {"reclaimed_bytes_total", "reclaimed_bytes", "Lost memory that has been reclaimed."},
    {"reclaimed_blocks_total", "reclaimed_blocks", "Lost blocks that have been reclaimed."},
    {"live_bytes", "live_bytes", "The estimate of what is reachable."},
    {"in_use_bytes", "in_use_bytes", "What is allocated, whether reachable or lost."},
    {"spared_bytes", "spared_bytes", "What the last cycle found lost, and spared."},
    {"resident_bytes", "resident_bytes", "The resident memory of the whole process."},
    {"heap_bytes", "heap_bytes", "The heap's address space."},
    {"limit_bytes", "limit_bytes", "The limit on the heap, or 0."},
    {"limit_too_near", "limit_too_near", "Whether the limit is too near the live data."},
    {"proven_sites", "proven_sites", "Allocation sites that are proven to leak."},
    {"hiding_sites", "hiding_sites", "Allocation sites that hide pointers."},
    {"collector_cpu_seconds_total", "collector_cpu_us", "CPU time spent in cycles."},
    {"barrier_faults_total", "barrier_faults", "Writes that the barrier has caught."},
    {"log_lines_lost_total", "log_lines_lost", "Lines of the log that could not be written."},
    {"pause_max_seconds", "pause_max_us", "The longest pause so far."},
};

static json_int_t integer_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value) ? 1 : json_integer_value(value);
}

static void print_heading(FILE *stream, const char *name, const char *type, const char *help)
{
    fprintf(stream, "# HELP gleaner_%s %s\n# TYPE gleaner_%s %s\n", name, help, name, type);
}

/* Leaves the labels open. */
static void begin_series(FILE *stream, const char *name, const json_t *process)
{
    fprintf(stream, "gleaner_%s{pid=\"%" JSON_INTEGER_FORMAT "\"", name,
            integer_at(process, "pid"));
}

static void print_series(FILE *stream, const char *name, const json_t *process, const char *key)
{
    const json_int_t value = integer_at(process, key);
    begin_series(stream, name, process);
    if (g_str_has_suffix(key, "_us"))
        fprintf(stream, "} %.6f\n", (double)value * SECONDS_PER_MICROSECOND);
    else
        fprintf(stream, "} %" JSON_INTEGER_FORMAT "\n", value);
}

static json_int_t count_pauses_below(const json_t *process, json_int_t microseconds)
{
    const json_t *buckets = json_object_get(process, "pause_histogram_us");
    guint32 count = 0;
    for (size_t i = 0; i < json_array_size(buckets); i++)
        if (json_integer_value(json_array_get(json_array_get(buckets, i), 0)) < microseconds)
            count += (guint32)json_integer_value(json_array_get(json_array_get(buckets, i), 1));
    return count;
}

/* The count is that of the buckets, from which the key `pauses` may differ while a cycle runs. */
static void print_pauses(FILE *stream, const json_t *process)
{
    for (json_int_t bound = SHORTEST_BUCKET; bound <= LONGEST_BUCKET; bound *= BUCKET_RATIO) {
        begin_series(stream, "pause_seconds_bucket", process);
        fprintf(stream, ",le=\"%.6f\"} %" JSON_INTEGER_FORMAT "\n",
                (double)bound * SECONDS_PER_MICROSECOND, count_pauses_below(process, bound));
    }
    const json_int_t count = count_pauses_below(process, INT64_MAX);
    begin_series(stream, "pause_seconds_bucket", process);
    fprintf(stream, ",le=\"+Inf\"} %" JSON_INTEGER_FORMAT "\n", count);
    print_series(stream, "pause_seconds_sum", process, "pause_total_us");
    begin_series(stream, "pause_seconds_count", process);
    fprintf(stream, "} %" JSON_INTEGER_FORMAT "\n", count);
}

/* The values are words of the library's. Anything else is cut off, and so needs no escapes. */
static void print_label(FILE *stream, const json_t *object, const char *key)
{
    const char *word = json_string_value(json_object_get(object, key));
    word = word ? word : "";
    fprintf(stream, ",%s=\"%.*s\"", key, (int)strspn(word, G_CSET_a_2_z), word);
}

static void print_info(FILE *stream, const json_t *process)
{
    begin_series(stream, "info", process);
    print_label(stream, process, "barrier");
    print_label(stream, json_object_get(process, "options"), "reclaim");
    fputs("} 1\n", stream);
}

void metrics_write(FILE *stream, const json_t *processes)
{
    const size_t count = json_array_size(processes);
    print_heading(stream, "info", "gauge", "The barrier in use, and what is reclaimed.");
    for (size_t i = 0; i < count; i++)
        print_info(stream, json_array_get(processes, i));
    for (const struct metric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics);
         metric++) {
        print_heading(stream, metric->name,
                      g_str_has_suffix(metric->name, "_total") ? "counter" : "gauge", metric->help);
        for (size_t i = 0; i < count; i++)
            print_series(stream, metric->name, json_array_get(processes, i), metric->key);
    }
    print_heading(stream, "pause_seconds", "histogram", "How long the program was stopped.");
    for (size_t i = 0; i < count; i++)
        print_pauses(stream, json_array_get(processes, i));
}

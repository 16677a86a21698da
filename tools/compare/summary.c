/* Reduces each allocator's runs to medians, spreads and a verdict on the output. */
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "comparison.h"

struct series {
    double values[MOST_RUNS];
    size_t count;
};

static void add(struct series *series, double value)
{
    if (!isnan(value))
        series->values[series->count++] = value;
}

static int by_value(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Sorts the series. */
static struct spread spread_of(struct series *series)
{
    const size_t count = series->count;
    if (!count)
        return (struct spread){NAN, NAN, NAN};
    double *values = series->values;
    qsort(values, count, sizeof *values, by_value);
    return (struct spread){values[0], (values[(count - 1) / 2] + values[count / 2]) / 2,
                           values[count - 1]};
}

static void find_worst(struct result *result)
{
    result->worst = result->runs;
    for (const struct run *run = result->runs; run < result->runs + result->run_count; run++) {
        if (run->measurement->ending > result->worst->measurement->ending) {
            result->worst = run;
            result->worst_count = 0;
        }
        result->worst_count += run->measurement->ending == result->worst->measurement->ending;
        result->left_running = MAX(result->left_running, run->measurement->left_running);
    }
}

/* A run that broke off early would flatter the figures, so only the best kind of ending counts. */
static void measure(struct result *result)
{
    g_assert(result->run_count > 0);
    const struct run *const end = result->runs + result->run_count;
    enum ending best = ENDING_INTERRUPTED;
    for (const struct run *run = result->runs; run < end; run++)
        best = MIN(best, run->measurement->ending);

    struct series seconds = {0}, cpu = {0}, peak = {0}, largest = {0}, cycles = {0}, pause = {0};
    struct collection *all = &result->collection;
    for (const struct run *run = result->runs; run < end; run++) {
        if (run->measurement->ending != best)
            continue;
        result->typical = run;
        add(&seconds, run->measurement->seconds);
        add(&cpu, run->measurement->cpu_seconds);
        add(&peak, (double)run->measurement->peak_bytes);
        add(&largest, (double)run->measurement->largest_process_bytes);
        if (!run->collection.known)
            continue;
        add(&cycles, (double)run->collection.cycles);
        add(&pause, (double)histogram_percentile(&run->collection.pauses, 100));
        all->known = true;
        histogram_merge(&all->pauses, &run->collection.pauses);
        if (!all->barrier || *run->collection.barrier_reason) {
            all->barrier = run->collection.barrier;
            all->barrier_reason = run->collection.barrier_reason;
        }
    }
    result->seconds = spread_of(&seconds);
    result->cpu_seconds = spread_of(&cpu);
    result->peak_bytes = spread_of(&peak);
    result->largest_process_bytes = spread_of(&largest);
    result->cycles = spread_of(&cycles);
    result->longest_pause = spread_of(&pause);
    for (const struct run *run = result->runs; seconds.count && run < end; run++)
        if (run->measurement->seconds == seconds.values[(seconds.count - 1) / 2])
            result->typical = run;
}

static void judge_output(struct result *result, const struct run *expected)
{
    if (!run_exited(expected) || isnan(result->seconds.median))
        return;
    result->output = result->errors = LIKENESS_SAME;
    for (const struct run *run = result->runs; run < result->runs + result->run_count; run++) {
        /* A client whose server was lost has no output to judge. */
        if (isnan(run->measurement->seconds))
            continue;
        if (!run_exited(run) || run->measurement->code != expected->measurement->code ||
            strcmp(run->output.digest, expected->output.digest) != 0)
            result->output = LIKENESS_DIFFERENT;
        if (strcmp(run->errors.digest, expected->errors.digest) != 0)
            result->errors = LIKENESS_DIFFERENT;
    }
}

void comparison_summarize(struct comparison *comparison)
{
    comparison->reference = comparison->results;
    for (size_t i = 0; i < comparison->result_count; i++)
        if (comparison->results[i].contender->family == FAMILY_GLIBC)
            comparison->reference = &comparison->results[i];
    for (size_t i = 0; i < comparison->result_count; i++) {
        find_worst(&comparison->results[i]);
        measure(&comparison->results[i]);
        judge_output(&comparison->results[i], comparison->reference->runs);
    }
}

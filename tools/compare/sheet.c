#include "sheet.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "common/words.h"
#include "figures.h"

/* For a figure that exists but could not be measured. One that does not apply is a dash. */
static const struct cell unknown = {.text = "unknown"}, inapplicable = {.text = "-"};

const char *const sheet_headings[COLUMN_COUNT] = {"allocator", "status",      "output", "time",
                                                  "CPU",       "peak memory", "cycles", "pause p50",
                                                  "p99",       "worst"};

const char *sheet_status(enum ending ending)
{
    static const char *const words[] = {[ENDING_OK] = "ok",
                                        [ENDING_FAILED] = "failed",
                                        [ENDING_CRASHED] = "crashed",
                                        [ENDING_SERVER_DIED] = "server-died",
                                        [ENDING_NOT_READY] = "not-ready",
                                        [ENDING_TIMEOUT] = "timeout",
                                        [ENDING_TOO_MUCH_OUTPUT] = "too-much-output",
                                        [ENDING_INTERRUPTED] = "interrupted"};
    return words[ending];
}

static const char *figure_count(double count)
{
    return words_compose("%.0f", round(count));
}

/* If the minimum and the maximum have the same unit, it is written only once. */
static const char *describe_spread(struct spread spread, const char *(*figure)(double))
{
    const char *low = figure(spread.minimum), *high = figure(spread.maximum);
    if (strcmp(low, high) == 0)
        return NULL;
    const size_t digits = strcspn(low, " ");
    const bool one_unit = strcmp(low + digits, high + strcspn(high, " ")) == 0;
    return words_compose("%.*s-%s", (int)(one_unit ? digits : strlen(low)), low, high);
}

/* `reference` is 0 where a ratio would mislead. */
static struct cell median_cell(struct spread spread, double reference,
                               const char *(*figure)(double))
{
    if (isnan(spread.median))
        return unknown;
    return (struct cell){figure(spread.median),
                         reference > 0 ? words_compose("%.2fx", spread.median / reference) : NULL,
                         describe_spread(spread, figure)};
}

static struct cell pause_cell(const struct result *result, unsigned percent)
{
    const struct histogram *pauses = &result->collection.pauses;
    if (!pauses->count)
        return inapplicable;
    return (struct cell){.text = figure_microseconds((double)histogram_percentile(pauses, percent)),
                         .spread = percent == 100
                                       ? describe_spread(result->longest_pause, figure_microseconds)
                                       : NULL};
}

static const char *describe_output(const struct comparison *comparison, const struct result *result)
{
    if (result->output == LIKENESS_UNKNOWN)
        return "-";
    if (result->output == LIKENESS_SAME)
        return "same";
    const bool reference_varies = comparison->reference->output == LIKENESS_DIFFERENT;
    return reference_varies && run_exited(result->worst) ? "varies" : "DIFFERS";
}

struct cell sheet_cell(const struct comparison *comparison, const struct result *result,
                       enum column column)
{
    static const struct result nothing;
    const struct result *base = comparison->reference;
    /* A program that printed something else may well have done less work. */
    const bool went_astray = result->output == LIKENESS_DIFFERENT && base->output == LIKENESS_SAME;
    if (result == base || went_astray || !run_exited(base->typical) ||
        result->typical->measurement->ending != base->typical->measurement->ending)
        base = &nothing;

    if (column >= COLUMN_CYCLES && !result->collection.known)
        return contender_collects(result->contender) ? unknown : inapplicable;

    switch (column) {
    case COLUMN_ALLOCATOR:
        return (struct cell){.text = result->contender->label};
    case COLUMN_STATUS:
        return (struct cell){.text = sheet_status(result->worst->measurement->ending)};
    case COLUMN_OUTPUT:
        return (struct cell){.text = describe_output(comparison, result)};
    case COLUMN_TIME:
        return median_cell(result->seconds, base->seconds.median, figure_seconds);
    case COLUMN_CPU:
        return median_cell(result->cpu_seconds, base->cpu_seconds.median, figure_seconds);
    case COLUMN_MEMORY:
        return median_cell(result->peak_bytes, base->peak_bytes.median, figure_bytes);
    case COLUMN_CYCLES:
        return median_cell(result->cycles, 0, figure_count);
    case COLUMN_PAUSE_P50:
        return pause_cell(result, 50);
    case COLUMN_PAUSE_P99:
        return pause_cell(result, 99);
    default:
        return pause_cell(result, 100);
    }
}

const char *sheet_subject(const struct comparison *comparison)
{
    const char *command = figure_command(comparison->job.arguments);
    if (!comparison_has_server(comparison))
        return command;
    return words_compose("server: %s\nclient: %s", command,
                         figure_name(comparison->service.client));
}

const char *sheet_caption(const struct comparison *comparison)
{
    size_t runs = 0;
    for (size_t i = 0; i < comparison->result_count; i++)
        runs = MAX(runs, comparison->results[i].run_count);
    const char *ratios =
        comparison->result_count > 1
            ? words_compose(" Ratios are to %s.", comparison->reference->contender->label)
            : "";
    if (runs == 1)
        return words_compose("One run of each.%s", ratios);
    return words_compose(
        "Medians of %zu runs, with the range below; pauses of all runs together.%s", runs, ratios);
}

#include "process/statistics.h"

#include "barrier/facilities.h"
#include "binding/binding.h"
#include "collector/cost.h"
#include "collector/stats.h"
#include "collector/throttle.h"
#include "options/current.h"
#include "os/clock.h"
#include "os/proc.h"
#include "os/report.h"
#include "os/task.h"
#include "output/log.h"
#include "output/outlet.h"
#include "policy/policy.h"
#include "policy/verdicts.h"

enum { LONGEST_SHOWN_PATH = 512 };

static struct lock saving;

static void add_name(struct text *json, const char *name)
{
    text_add(json, json->length ? ",\n  " : "{\n  ");
    text_add_json_string(json, name);
    text_add(json, ": ");
}

static void add_number(struct text *json, const char *name, uint64_t number)
{
    add_name(json, name);
    text_add_decimal(json, number);
}

static void add_string(struct text *json, const char *name, const char *string)
{
    add_name(json, name);
    text_add_json_string(json, string ? string : "");
}

static void add_flag(struct text *json, const char *name, bool flag)
{
    add_name(json, name);
    text_add(json, flag ? "true" : "false");
}

static void add_separator(struct text *json)
{
    const char last = json->bytes[json->length - 1];
    text_add(json, last == '[' || last == '{' ? "" : ", ");
}

static void add_bucket(uint64_t longest, uint64_t count, void *json)
{
    add_separator(json);
    text_add(json, "[");
    text_add_decimal(json, longest);
    text_add(json, ", ");
    text_add_decimal(json, count);
    text_add(json, "]");
}

static void add_option(struct text *json, const struct option_spec *spec)
{
    const void *value = (const char *)&options + spec->offset;
    struct text word = TEXT(LONGEST_SHOWN_PATH + 1);
    add_separator(json);
    text_add_json_string(json, spec->name);
    text_add(json, ": ");
    if (spec->type == OPTION_PATH)
        text_add(&word, value);
    if (spec->type == OPTION_PATH || options_find_word(spec, *(const uint64_t *)value, &word))
        text_add_json_string(json, word.bytes);
    else
        text_add_decimal(json, *(const uint64_t *)value);
}

/* The reporter's has a secret in it. */
static void add_options(struct text *json)
{
    add_name(json, "options");
    text_add(json, "{");
    for (size_t i = 0; i < option_spec_count; i++)
        if (option_specs[i].offset != offsetof(struct options, reporter))
            add_option(json, &option_specs[i]);
    text_add(json, "}");
}

#define ADD_FIGURE(name) add_number(json, #name, stats->name)

static void add_figures(struct text *json, const struct gleaner_stats *stats)
{
    ADD_FIGURE(cycles);
    ADD_FIGURE(cycles_given_up);
    ADD_FIGURE(reclaimed_bytes);
    ADD_FIGURE(reclaimed_blocks);
    ADD_FIGURE(live_bytes);
    add_number(json, "in_use_bytes", heap_in_use_by_all());
    add_number(json, "resident_bytes", proc_residence().all);
    ADD_FIGURE(heap_bytes);
    ADD_FIGURE(barrier_faults);
    ADD_FIGURE(pauses);
    ADD_FIGURE(pause_total_us);
    ADD_FIGURE(pause_max_us);
    ADD_FIGURE(pause_p50_us);
    ADD_FIGURE(pause_p99_us);
    ADD_FIGURE(marked_bytes_concurrent);
    ADD_FIGURE(marked_bytes_paused);
    add_number(json, "collector_cpu_us", cost_total() / MICROSECOND);
    add_number(json, "spared_bytes", verdict_totals.spared_bytes);
    add_number(json, "proven_sites", verdict_totals.proven_sites);
    add_number(json, "hiding_sites", verdict_totals.hiding_sites);
    add_number(json, "log_lines_lost", log_count_lost_lines());
    add_number(json, "limit_bytes", throttle_limit().bytes);
    add_flag(json, "limit_too_near", throttle_limit().is_too_near);
    add_name(json, "pause_histogram_us");
    text_add(json, "[");
    stats_visit_pauses(add_bucket, json);
    text_add(json, "]");
}

static void describe(struct text *json, const struct gleaner_stats *stats)
{
    add_number(json, "version", 1);
    add_number(json, "pid", (uint64_t)os_pid());
    add_figures(json, stats);
    add_string(json, "given_up_reason", stats_reasons().given_up);
    add_string(json, "postponed_reason", stats_reasons().postponed);
    add_string(json, "barrier", stats->barrier);
    add_string(json, "barrier_reason", facilities_reason());
    add_string(json, "own_allocator", binding_own_allocator());
    add_flag(json, "collecting",
             facilities_have(FACILITY_COLLECTION) && !binding_own_allocator() &&
                 (policy->reclaims || policy->reports_leaks));
    add_options(json);
    text_add(json, "\n}\n");
}

void statistics_init(void)
{
    outlet_direct(OUTLET_STATISTICS, options.stats);
}

void statistics_describe_running(struct text *json)
{
    struct gleaner_stats stats;
    stats_read(&stats);
    stats.live_bytes = stats_estimate_live_bytes();
    describe(json, &stats);
}

static void write_file(void)
{
    static char bytes[STATISTICS_BYTES]; /* which is more than a signal stack may have */
    struct text json = {.bytes = bytes, .capacity = sizeof bytes};
    struct gleaner_stats stats;
    stats_read(&stats);
    describe(&json, &stats);
    const long result = outlet_write(OUTLET_STATISTICS, &json);
    if (result == 0)
        return;
    struct text path = TEXT(600);
    outlet_expand_path(options.stats, &path);
    report_file_error("write the statistics", result, path.bytes);
}

/* A second thread that is ending the process must not cut the first one's writing short. A signal
 * may, since the file may be a pipe that nobody reads. */
void statistics_save(void)
{
    if (!*options.stats || saving.holder == (uint32_t)os_tid())
        return;
    lock_acquire_as(&saving, (uint32_t)os_tid());
    write_file();
    lock_release(&saving);
}

void statistics_reset(void)
{
    lock_reset(&saving);
}

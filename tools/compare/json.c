/* The comparison as JSON. docs/compare.md describes each key. */
#include <jansson.h>
#include <math.h>

#include "common/message.h"
#include "common/words.h"
#include "formats.h"
#include "sheet.h"

enum { SIGNIFICANT_DIGITS = 7 };

static json_t *text(const char *bytes)
{
    return bytes ? json_string(words_keep(bytes)) : json_null();
}

static json_t *real(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static json_t *whole(double value)
{
    return isnan(value) ? json_null() : json_integer(llround(value));
}

static json_t *only_if(bool known, json_t *value)
{
    if (known)
        return value;
    json_decref(value);
    return json_null();
}

static json_t *likeness(enum likeness value)
{
    return only_if(value != LIKENESS_UNKNOWN, json_boolean(value == LIKENESS_SAME));
}

static json_t *range(struct spread spread, json_t *(*number)(double))
{
    if (isnan(spread.median))
        return json_null();
    return json_pack("{s:o, s:o}", "min", number(spread.minimum), "max", number(spread.maximum));
}

static json_t *percentile(const struct collection *collection, unsigned percent)
{
    return only_if(collection->known,
                   whole((double)histogram_percentile(&collection->pauses, percent)));
}

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        die(EXIT_GLEANER_FAILED, "out of memory");
}

static void set_ending(json_t *object, const struct run *run)
{
    const struct measurement *measurement = run->measurement;
    set(object, "status", text(sheet_status(measurement->ending)));
    set(object, "exit_code", only_if(run_exited(run), json_integer(measurement->code)));
    set(object, "signal",
        only_if(measurement->ending == ENDING_CRASHED, json_integer(measurement->code)));
}

static json_t *describe_server(const struct run *run)
{
    const struct server_run *server = &run->server;
    const bool exited = server->ending <= ENDING_FAILED && !run->measurement->was_stopped;
    json_t *object = json_object();
    set(object, "ready_seconds", real(server->ready_seconds));
    set(object, "exit_code", only_if(exited, json_integer(server->code)));
    set(object, "signal", only_if(server->ending == ENDING_CRASHED, json_integer(server->code)));
    set(object, "killed", json_boolean(run->measurement->was_killed));
    set(object, "stdout_file", text(server->output.path));
    set(object, "stderr_file", text(server->errors.path));
    return object;
}

static json_t *describe_run(const struct comparison *comparison, const struct run *run)
{
    const struct measurement *measurement = run->measurement;
    json_t *object = json_object();
    set_ending(object, run);
    set(object, "seconds", real(measurement->seconds));
    set(object, "cpu_seconds", json_real(measurement->cpu_seconds));
    set(object, "peak_rss_bytes", whole((double)measurement->peak_bytes));
    set(object, "cycles", only_if(run->collection.known, whole((double)run->collection.cycles)));
    set(object, "pause_max_us", percentile(&run->collection, 100));
    set(object, "stdout_sha256",
        only_if(measurement->ending != ENDING_TOO_MUCH_OUTPUT && !isnan(measurement->seconds),
                text(run->output.digest)));
    set(object, "stdout_file", text(run->output.path));
    set(object, "stderr_file", text(run->errors.path));
    set(object, "server", comparison_has_server(comparison) ? describe_server(run) : json_null());
    return object;
}

static json_t *describe_spreads(const struct result *result)
{
    json_t *object = json_object();
    set(object, "seconds", range(result->seconds, json_real));
    set(object, "cpu_seconds", range(result->cpu_seconds, json_real));
    set(object, "peak_rss_bytes", range(result->peak_bytes, whole));
    set(object, "cycles", range(result->cycles, whole));
    set(object, "pause_max_us", range(result->longest_pause, whole));
    return object;
}

static void set_series(json_t *object, const struct comparison *comparison,
                       const struct result *result)
{
    json_t *pauses = json_array(), *memory = json_array(), *runs = json_array();
    const struct histogram *histogram = &result->collection.pauses;
    for (size_t i = 0; i < histogram->length; i++)
        json_array_append_new(pauses, json_pack("[II]", (json_int_t)histogram->bars[i].microseconds,
                                                (json_int_t)histogram->bars[i].count));
    const struct measurement *typical = result->typical->measurement;
    for (size_t i = 0; i < typical->sample_count; i++)
        json_array_append_new(memory, json_pack("[fI]", typical->samples[i].seconds,
                                                (json_int_t)typical->samples[i].bytes));
    for (size_t i = 0; i < result->run_count; i++)
        json_array_append_new(runs, describe_run(comparison, &result->runs[i]));
    set(object, "runs", runs);
    set(object, "pause_histogram_us", only_if(result->collection.known, pauses));
    set(object, "rss_over_time", memory);
}

static json_t *describe_result(const struct comparison *comparison, const struct result *result)
{
    const struct collection *collection = &result->collection;
    json_t *object = json_object();
    set(object, "name", text(result->contender->name));
    set(object, "library", text(result->contender->library));
    set_ending(object, result->worst);
    set(object, "same_output", likeness(result->output));
    set(object, "same_stderr", likeness(result->errors));
    set(object, "seconds", real(result->seconds.median));
    set(object, "cpu_seconds", json_real(result->cpu_seconds.median));
    set(object, "peak_rss_bytes", whole(result->peak_bytes.median));
    set(object, "largest_process_rss_bytes", whole(result->largest_process_bytes.median));
    set(object, "cycles", only_if(collection->known, whole(result->cycles.median)));
    set(object, "pause_p50_us", percentile(collection, 50));
    set(object, "pause_p99_us", percentile(collection, 99));
    set(object, "pause_max_us", percentile(collection, 100));
    set(object, "barrier", text(collection->barrier));
    set(object, "barrier_reason", text(collection->barrier_reason));
    set(object, "left_running", whole((double)result->left_running));
    set(object, "spread", describe_spreads(result));
    set_series(object, comparison, result);
    return object;
}

void comparison_write_json(const struct comparison *comparison, FILE *stream)
{
    json_t *command = json_array(), *results = json_array(), *object = json_object();
    for (char *const *argument = comparison->job.arguments; *argument; argument++)
        json_array_append_new(command, text(*argument));
    for (size_t i = 0; i < comparison->result_count; i++)
        json_array_append_new(results, describe_result(comparison, &comparison->results[i]));
    set(object, "version", json_integer(1));
    set(object, "command", command);
    set(object, "libgc", json_boolean(comparison->ground != GROUND_MALLOC));
    set(object, "ready", text(comparison->service.ready));
    set(object, "client", text(comparison->service.client));
    set(object, "gleaner_options", text(comparison->settings.text));
    set(object, "reference", text(comparison->reference->contender->name));
    set(object, "interrupted", json_boolean(comparison->interruption || comparison->obstacle));
    set(object, "results", results);
    json_dumpf(object, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    fputc('\n', stream);
    json_decref(object);
}

/* The order of the runs, and what each leaves behind. */
#include <errno.h>
#include <glib.h>
#include <string.h>

#include "common/message.h"
#include "common/words.h"
#include "comparison.h"
#include "launch/program.h"
#include "progress.h"
#include "scratch.h"
#include "service.h"
#include "watcher.h"

static struct output open_stream(const struct comparison *comparison, const struct result *result,
                                 const char *stream)
{
    if (!comparison->kept_directory)
        return output_open(NULL);
    g_autofree char *name = g_strdelimit(g_strdup(result->contender->label), "/", '_');
    return output_open(words_compose("%s/%s.%zu.%s", comparison->kept_directory, name,
                                     result->run_count + 1, stream));
}

static void run_program(struct comparison *comparison, const struct result *result, struct run *run)
{
    struct job job = comparison->job;
    job.output = &run->output;
    job.errors = &run->errors;
    struct watcher watcher = watcher_start(job, result->contender, run->measurement);
    watcher_await(&watcher);
}

static void run_server(struct comparison *comparison, const struct result *result, struct run *run)
{
    run->server.output = open_stream(comparison, result, "server.stdout");
    run->server.errors = open_stream(comparison, result, "server.stderr");
    service_run(comparison, result->contender, run);
    output_close(&run->server.output);
    output_close(&run->server.errors);
}

/* Whether the collector's figures cover the whole run. Those of some processes would mislead. */
static bool is_covered(const struct comparison *comparison, const struct contender *contender,
                       const struct run *run)
{
    const struct attendance *attendance = &run->measurement->attendance;
    if (comparison_has_server(comparison) && attendance->unserved && !attendance->served)
        return false;
    /* Gleaner writes its statistics as a process ends. */
    return contender->family != FAMILY_GLEANER ||
           (!run_silent_processes(comparison, run) &&
            (comparison_has_server(comparison) || run_exited(run)));
}

static void run_once(struct comparison *comparison, struct result *result)
{
    g_assert(result->run_count < comparison->rounds);
    struct run *run = &result->runs[result->run_count];
    run->output = open_stream(comparison, result, "stdout");
    run->errors = open_stream(comparison, result, "stderr");
    if (comparison_has_server(comparison))
        run_server(comparison, result, run);
    else
        run_program(comparison, result, run);
    progress_clear();
    output_close(&run->output);
    output_close(&run->errors);
    if (is_covered(comparison, result->contender, run))
        run->collection = collection_read();
    scratch_empty();

    const struct measurement *measurement = run->measurement;
    if (measurement->exec_error)
        die(measurement->exec_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN,
            "cannot run '%s': %s", comparison->job.path, strerror(measurement->exec_error));
    if (measurement->ending != ENDING_INTERRUPTED)
        result->run_count++;
    else if (!comparison->interruption)
        comparison->interruption = SIGTERM;
}

/* A run that we had to end would most likely take as long again. */
static bool is_given_up(const struct result *result)
{
    return result->run_count &&
           result->runs[result->run_count - 1].measurement->ending > ENDING_SERVER_DIED;
}

static struct run *make_runs(size_t count)
{
    struct measurement *measurements = meter_share(count * sizeof *measurements);
    struct run *runs = g_new0(struct run, count);
    for (size_t i = 0; i < count; i++)
        runs[i].measurement = &measurements[i];
    return runs;
}

static bool may_go_on(const struct comparison *comparison)
{
    return !comparison->interruption && !comparison->obstacle;
}

void comparison_run(struct comparison *comparison)
{
    const size_t count = comparison->result_count;
    for (size_t i = 0; i < count; i++)
        comparison->results[i].runs = make_runs(comparison->rounds);

    watchers_begin(comparison);
    scratch_make();
    /* Each round starts one further on, so that no allocator always has the first turn. */
    for (size_t i = 0; i < comparison->rounds * count && may_go_on(comparison); i++) {
        struct result *result = &comparison->results[(i + i / count) % count];
        if (is_given_up(result))
            continue;
        watchers_announce(result);
        if (comparison_has_server(comparison))
            comparison->obstacle = service_check_readiness(comparison);
        if (may_go_on(comparison))
            run_once(comparison, result);
    }
    scratch_remove();
    watchers_end();
}

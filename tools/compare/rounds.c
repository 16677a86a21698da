/* The order of the runs, and the process in which each is measured. */
#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "common/words.h"
#include "comparison.h"
#include "launch/program.h"
#include "progress.h"

/* Where collectors leave their figures. */
static char *scratch;
static pid_t scratch_owner;

static void remove_scratch(void)
{
    if (scratch && getpid() == scratch_owner) {
        const char *directory = scratch;
        scratch = NULL;
        const bool removed = rmdir(directory) == 0;
        if (!removed && errno == ENOTEMPTY) {
            collection_take(directory);
            rmdir(directory);
        }
    }
}

static void make_scratch(void)
{
    static char resolved[PATH_MAX];
    g_autofree char *pattern = g_strdup_printf("%s/gleaner-compare.XXXXXX", g_get_tmp_dir());
    /* The path must be absolute, since the program may change its directory. */
    scratch = mkdtemp(pattern) ? realpath(pattern, resolved) : NULL;
    if (!scratch)
        die(EXIT_GLEANER_FAILED, "cannot make a directory in %s: %s", g_get_tmp_dir(),
            strerror(errno));
    scratch_owner = getpid();
    atexit(remove_scratch);
    if (strstr(scratch, "%p"))
        die(EXIT_GLEANER_FAILED, "cannot work in %s, where %%p would become a pid; change TMPDIR",
            scratch);
}

/* SIGCHLD, and the signals that ask us to stop, unless we were told to ignore them. */
static sigset_t awaited_signals(void)
{
    static const int stops[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        struct sigaction action;
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, stops[i]);
    }
    return signals;
}

static struct output open_stream(const struct comparison *comparison, const struct result *result,
                                 const char *stream)
{
    if (!comparison->kept_directory)
        return output_open(NULL);
    g_autofree char *name = g_strdelimit(g_strdup(result->contender->label), "/", '_');
    return output_open(words_compose("%s/%s.%zu.%s", comparison->kept_directory, name,
                                     result->run_count + 1, stream));
}

static pid_t start_meter(struct comparison *comparison, const struct result *result,
                         const struct run *run)
{
    pid_t pid = fork();
    if (pid < 0)
        die(EXIT_GLEANER_FAILED, "cannot start a process: %s", strerror(errno));
    if (pid > 0)
        return pid;

    sigset_t termination;
    sigemptyset(&termination);
    sigaddset(&termination, SIGTERM);
    sigprocmask(SIG_BLOCK, &termination, NULL);
    /* With a session of its own, the meter goes on when the command is stopped. If the command is
     * killed, the meter gets SIGTERM and cleans up. */
    setsid();
    prctl(PR_SET_PDEATHSIG, (long)SIGTERM, 0L, 0L, 0L);
    if (getppid() == scratch_owner) {
        contender_enter(result->contender, &comparison->settings, scratch);
        comparison->job.output = &run->output;
        comparison->job.errors = &run->errors;
        meter_run(&comparison->job, run->measurement);
    }
    if (getppid() != scratch_owner) {
        scratch_owner = getpid();
        remove_scratch();
    }
    _exit(EXIT_SUCCESS);
}

static void await_meter(struct comparison *comparison, const struct result *result, pid_t meter)
{
    const sigset_t signals = awaited_signals();
    int status = 0;
    do {
        const bool shown = progress_show(comparison, result);
        int signal = sigtimedwait(&signals, NULL, shown ? &(struct timespec){.tv_sec = 1} : NULL);
        if (signal > 0 && signal != SIGCHLD) {
            comparison->interruption = signal;
            kill(meter, SIGTERM);
        }
    } while (waitpid(meter, &status, WNOHANG) == 0);
    progress_clear();
    if (WIFSIGNALED(status))
        die(EXIT_GLEANER_FAILED, "the process that measures the program was killed: %s",
            strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status))
        exit(WEXITSTATUS(status));
}

static void run_once(struct comparison *comparison, struct result *result)
{
    g_assert(result->run_count < comparison->rounds);
    struct run *run = &result->runs[result->run_count];
    run->output = open_stream(comparison, result, "stdout");
    run->errors = open_stream(comparison, result, "stderr");
    await_meter(comparison, result, start_meter(comparison, result, run));
    output_close(&run->output);
    output_close(&run->errors);
    run->collection = collection_take(scratch);

    const struct measurement *measurement = run->measurement;
    if (measurement->exec_error)
        die(measurement->exec_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN,
            "cannot run '%s': %s", comparison->job.path, strerror(measurement->exec_error));
    /* Gleaner writes its statistics at exit. If the program did not exit, its own are missing, and
     * those of its children alone would mislead. */
    if (result->contender->family == FAMILY_GLEANER && !run_exited(run))
        run->collection = (struct collection){0};
    if (measurement->ending != ENDING_INTERRUPTED)
        result->run_count++;
    else if (!comparison->interruption)
        comparison->interruption = SIGTERM;
}

/* A run that we had to end would most likely take as long again. */
static bool is_given_up(const struct result *result)
{
    return result->run_count &&
           result->runs[result->run_count - 1].measurement->ending > ENDING_CRASHED;
}

static struct run *make_runs(size_t count)
{
    struct measurement *measurements =
        mmap(NULL, count * sizeof *measurements, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
             -1, 0);
    if (measurements == MAP_FAILED)
        die(EXIT_GLEANER_FAILED, "out of memory");
    struct run *runs = g_new0(struct run, count);
    for (size_t i = 0; i < count; i++)
        runs[i].measurement = &measurements[i];
    return runs;
}

void comparison_run(struct comparison *comparison)
{
    const size_t count = comparison->result_count;
    for (size_t i = 0; i < count; i++)
        comparison->results[i].runs = make_runs(comparison->rounds);

    const sigset_t signals = awaited_signals();
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &comparison->job.mask);
    make_scratch();
    /* Each round starts one further on, so that no allocator always has the first turn. */
    for (size_t i = 0; i < comparison->rounds * count && !comparison->interruption; i++) {
        struct result *result = &comparison->results[(i + i / count) % count];
        if (!is_given_up(result))
            run_once(comparison, result);
    }
    remove_scratch();
    sigprocmask(SIG_SETMASK, &comparison->job.mask, NULL);
}

#include "meter.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/message.h"
#include "launch/reaper.h"
#include "options/options.h"
#include "tree.h"

/* In seconds. Sampling grows rarer as a run goes on, and takes at most 2% of one core. */
#define SHORTEST_INTERVAL 0.005
#define LONGEST_INTERVAL 0.05
static const double SAMPLES_SO_FAR = 100, REST_OVER_WORK = 50;

/* How many seconds the processes that outlive the program get to end by themselves, to obey
 * SIGTERM, and to disappear after SIGKILL. */
#define TIME_TO_FINISH 0.25
#define TIME_TO_OBEY 1.0
#define TIME_TO_DIE 30.0

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double meter_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void *meter_share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        die(EXIT_GLEANER_FAILED, "out of memory");
    return memory;
}

/* Sleeps until the deadline passes, a child ends or an order arrives. Returns the signal, or -1. */
static int doze(double deadline)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, METER_INTERRUPT);
    sigaddset(&signals, METER_STOP_SERVER);
    const double left = deadline - meter_now();
    const long nanoseconds = left > 0 ? (long)(left * 1e9) : 0;
    const struct timespec wait = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    return sigtimedwait(&signals, NULL, &wait);
}

/* The program gets a session of its own, so that the terminal's signals do not reach it, and those
 * that it sends to its process group do not reach us. */
static _Noreturn void become_program(const struct job *job, struct measurement *measurement)
{
    setsid();
    lseek(job->input.descriptor, job->input.start, SEEK_SET);
    dup2(job->input.descriptor, STDIN_FILENO);
    dup2(job->output->descriptor, STDOUT_FILENO);
    dup2(job->errors->descriptor, STDERR_FILENO);
    if (job->is_server)
        signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &job->mask, NULL);
    measurement->started_at = meter_now();
    execvp(job->path, job->arguments);
    measurement->exec_error = errno;
    _exit(EXIT_GLEANER_FAILED);
}

/* Returns once the child has become the program, or has failed to. Until then its memory is ours,
 * and the time of its start is not set. */
static pid_t start_program(const struct job *job, struct measurement *measurement)
{
    int ends[2];
    const pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        die(EXIT_GLEANER_FAILED, "cannot start a process: %s", strerror(errno));
    if (pid == 0)
        become_program(job, measurement);
    close(ends[1]);
    char byte;
    TEMP_FAILURE_RETRY(read(ends[0], &byte, 1));
    close(ends[0]);
    return pid;
}

static struct sample higher(struct sample first, struct sample second)
{
    return first.bytes > second.bytes ? first : second;
}

/* Keeps one sample for each stretch of time, and makes stretches longer when they run out. */
static void record(struct measurement *measurement, struct sample sample)
{
    static double stretch = SHORTEST_INTERVAL / 2;
    struct sample *samples = measurement->samples;
    measurement->peak_bytes = MAX(measurement->peak_bytes, sample.bytes);
    g_assert(measurement->sample_count < MOST_SAMPLES);
    samples[measurement->sample_count++] = sample;
    for (;;) {
        size_t last = 0;
        for (size_t i = 1; i < measurement->sample_count; i++) {
            if ((long)(samples[i].seconds / stretch) == (long)(samples[last].seconds / stretch))
                samples[last] = higher(samples[last], samples[i]);
            else
                samples[++last] = samples[i];
        }
        measurement->sample_count = last + 1;
        if (measurement->sample_count < MOST_SAMPLES)
            return;
        stretch *= 2;
    }
}

/* Samples the tree's memory, and returns the time until the next sample. That follows the cheaper
 * of the last two, since a host may charge a stall to one of them. */
static double take_sample(struct measurement *measurement, double seconds)
{
    static double last_work;
    const double before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t bytes = tree_resident_bytes();
    if (bytes)
        record(measurement, (struct sample){seconds, bytes});
    roll_call(false);
    const double work = read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
    const double rest = MIN(work, last_work) * REST_OVER_WORK;
    last_work = work;
    return MAX(rest, CLAMP(seconds / SAMPLES_SO_FAR, SHORTEST_INTERVAL, LONGEST_INTERVAL));
}

struct program_state {
    const struct job *job;
    pid_t pid;
    bool has_ended;
    int wait_status;      /* of the process that ended the run */
    int last_wait_status; /* of the last to be reaped */
};

static bool is_fault(int wait_status)
{
    const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL ||
           signal == SIGFPE || signal == SIGSYS || signal == SIGTRAP;
}

/* A program ends with its first process. A server ends if that fails, or if a daemon faults. */
static void note_end(pid_t pid, int wait_status, void *context)
{
    struct program_state *program = context;
    const bool is_first = pid == program->pid;
    const bool is_decisive =
        program->job->is_server ? (is_first && wait_status) || is_fault(wait_status) : is_first;
    program->last_wait_status = wait_status;
    if (is_decisive && !program->has_ended) {
        program->has_ended = true;
        program->wait_status = wait_status;
    }
}

static enum ending ending_of(int wait_status, struct measurement *measurement)
{
    measurement->code = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    if (WIFSIGNALED(wait_status))
        return ENDING_CRASHED;
    return measurement->code ? ENDING_FAILED : ENDING_OK;
}

static enum ending watch(struct program_state *program, struct measurement *measurement)
{
    const struct job *job = program->job;
    double next_sample = meter_now() + SHORTEST_INTERVAL;
    for (;;) {
        const int order = doze(MIN(next_sample, meter_now() + LONGEST_INTERVAL));
        const bool some_remain = reaper_reap(note_end, program);
        const double now = meter_now();
        measurement->seconds = measurement->sampled_seconds = now - measurement->started_at;
        if (order == METER_INTERRUPT)
            return ENDING_INTERRUPTED;
        if (output_is_too_long(job->output) || output_is_too_long(job->errors))
            return ENDING_TOO_MUCH_OUTPUT;
        if (program->has_ended)
            return ending_of(program->wait_status, measurement);
        if (!some_remain)
            return ending_of(program->last_wait_status, measurement);
        if (job->timeout > 0 && measurement->seconds >= job->timeout)
            return ENDING_TIMEOUT;
        measurement->was_stopped = job->is_server && order == METER_STOP_SERVER;
        if (now >= next_sample || measurement->was_stopped)
            next_sample = now + take_sample(measurement, measurement->seconds);
        if (measurement->was_stopped)
            return ENDING_OK;
    }
}

/* Returns whether every process is gone. With `insist`, it kills them and any that they start. */
static bool await_tree(struct program_state *program, double seconds, bool insist)
{
    double deadline = meter_now() + seconds;
    for (;;) {
        const bool some_remain = reaper_reap(note_end, program);
        if (!some_remain)
            return true;
        if (meter_now() >= deadline)
            return false;
        if (insist) {
            const size_t killed = tree_signal(SIGKILL);
            if (!killed)
                return false;
        }
        const int order = doze(meter_now() + LONGEST_INTERVAL);
        if (order == METER_INTERRUPT && !insist)
            deadline = MIN(deadline, meter_now() + TIME_TO_OBEY);
    }
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* `unreaped` is the CPU time of the processes that are still there. */
static void take_usage(struct measurement *measurement, double unreaped)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    const double reaped = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    measurement->cpu_seconds = MAX(measurement->cpu_seconds, reaped + unreaped);
    measurement->largest_process_bytes = (uint64_t)usage.ru_maxrss * 1024;
    measurement->peak_bytes = MAX(measurement->peak_bytes, measurement->largest_process_bytes);
}

static void end_tree(struct program_state *program, struct measurement *measurement)
{
    if (measurement->ending <= ENDING_CRASHED && !measurement->was_stopped) {
        const bool ended_unasked = await_tree(program, TIME_TO_FINISH, false);
        if (ended_unasked)
            return;
        measurement->left_running = tree_signal(0);
    }
    roll_call(true);
    /* The kernel will forget the time of a worker whose parent ignores SIGCHLD. */
    take_usage(measurement, tree_cpu_seconds());
    tree_signal(measurement->ending == ENDING_TOO_MUCH_OUTPUT ? SIGKILL : SIGTERM);
    const double patience = measurement->was_stopped ? program->job->stop_timeout : TIME_TO_OBEY;
    measurement->was_killed = !await_tree(program, patience, false);
    if (measurement->was_killed && !await_tree(program, TIME_TO_DIE, true))
        warning("some of the program's processes could not be ended");
}

void meter_run(const struct job *job, struct measurement *measurement)
{
    tree_require_listing();
    if (!reaper_adopt_orphans())
        die(EXIT_GLEANER_FAILED, "cannot adopt the program's orphans: %s", strerror(errno));
    roll_open(job->library);
    measurement->started_at = meter_now();
    struct program_state program = {.job = job, .pid = start_program(job, measurement)};
    measurement->ending = watch(&program, measurement);
    end_tree(&program, measurement);
    /* A server may answer SIGTERM with any status, but not with a fault. */
    if (measurement->was_stopped && is_fault(program.wait_status))
        measurement->ending = ending_of(program.wait_status, measurement);
    take_usage(measurement, 0);
    measurement->attendance = roll_close();
}

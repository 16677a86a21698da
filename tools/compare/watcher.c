#include "watcher.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "progress.h"
#include "scratch.h"

static struct comparison *comparison;
static const struct result *announced;
static double announced_at, shown_at;
static sigset_t awaited, inherited_mask;

/* SIGCHLD, and the signals that ask us to stop, unless we were told to ignore them. */
static void choose_awaited_signals(void)
{
    static const int stops[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        struct sigaction action;
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, stops[i]);
    }
}

void watchers_begin(struct comparison *begun)
{
    comparison = begun;
    choose_awaited_signals();
    signal(SIGCHLD, SIG_DFL);
    /* A meter is born with its signals blocked, so that it cannot miss an early one. */
    sigset_t blocked = awaited;
    sigaddset(&blocked, METER_INTERRUPT);
    sigaddset(&blocked, METER_STOP_SERVER);
    sigprocmask(SIG_BLOCK, &blocked, &inherited_mask);
}

void watchers_end(void)
{
    progress_clear();
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

void watchers_announce(const struct result *result)
{
    announced = result;
    announced_at = shown_at = meter_now();
    progress_show(comparison, announced, 0);
}

struct watcher watcher_start(struct job job, const struct contender *contender,
                             struct measurement *measurement)
{
    const pid_t command = getpid(), pid = fork();
    if (pid < 0)
        die(EXIT_GLEANER_FAILED, "cannot start a process: %s", strerror(errno));
    if (pid > 0)
        return (struct watcher){pid};

    /* With a session of its own, the meter goes on when the command is stopped. If the command is
     * killed, the meter is interrupted and cleans up. */
    setsid();
    prctl(PR_SET_PDEATHSIG, (long)METER_INTERRUPT, 0L, 0L, 0L);
    if (getppid() == command) {
        if (contender)
            contender_enter(contender, &comparison->settings);
        else
            contenders_leave();
        job.library = contender ? contender->library : NULL;
        job.mask = inherited_mask;
        meter_run(&job, measurement);
    }
    if (getppid() != command)
        scratch_remove();
    _exit(EXIT_SUCCESS);
}

bool watcher_has_ended(struct watcher *watcher)
{
    int status = 0;
    if (watcher->pid && waitpid(watcher->pid, &status, WNOHANG) == 0)
        return false;
    watcher->pid = 0;
    if (status)
        progress_clear();
    if (WIFSIGNALED(status))
        die(EXIT_GLEANER_FAILED, "the process that measures the program was killed: %s",
            strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status))
        exit(WEXITSTATUS(status));
    return true;
}

void watchers_doze(double seconds)
{
    const double now = meter_now();
    if (now >= shown_at + 1) {
        progress_show(comparison, announced, now - announced_at);
        shown_at = now;
    }
    const long nanoseconds = (long)(CLAMP(seconds, 0, 1) * 1e9);
    const struct timespec wait = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    const int signal = sigtimedwait(&awaited, NULL, &wait);
    if (signal > 0 && signal != SIGCHLD)
        comparison->interruption = signal;
}

void watcher_signal(const struct watcher *watcher, int signal)
{
    if (watcher->pid)
        kill(watcher->pid, signal);
}

void watcher_await(struct watcher *watcher)
{
    while (!watcher_has_ended(watcher)) {
        if (comparison->interruption)
            watcher_signal(watcher, METER_INTERRUPT);
        watchers_doze(INFINITY);
    }
}

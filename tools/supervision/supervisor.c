#include "supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/message.h"
#include "common/words.h"
#include "launch/diagnosis.h"
#include "launch/library.h"
#include "launch/program.h"
#include "launch/reaper.h"
#include "options/options.h"

struct watch {
    const struct supervision *supervision;
    const char *path;
    struct listener *listener;
    int signals;
    pid_t program;   /* 0 once it has ended */
    gint64 deadline; /* for the processes that outlive it, in microseconds */
    struct outcome outcome;
};

static _Noreturn void give_up(const struct watch *watch, const char *action)
{
    int error = errno;
    listener_close(watch->listener);
    die(EXIT_GLEANER_FAILED, "cannot %s: %s", action, strerror(error));
}

static void prepare(struct watch *watch)
{
    const struct supervision *supervision = watch->supervision;
    const struct library library = library_find();
    if (!library.path)
        die(EXIT_GLEANER_FAILED, "%s", library.problem);
    watch->path = program_require(supervision->arguments[0]);
    library_preload(diagnose(watch->path).outlook == OUTLOOK_CONFLICT ? NULL : library.path);
    watch->listener = listener_open(supervision->handle, supervision->context);
    settings_set(supervision->settings, "reporter", listener_address(watch->listener));
    settings_export(supervision->settings);
}

static void start(struct watch *watch)
{
    static const int taken[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t blocked, inherited_mask;
    sigemptyset(&blocked);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        sigaddset(&blocked, taken[i]);
    sigprocmask(SIG_BLOCK, &blocked, &inherited_mask);
    watch->signals = signalfd(-1, &blocked, SFD_NONBLOCK | SFD_CLOEXEC);
    if (watch->signals < 0)
        give_up(watch, "watch the program");
    if (!reaper_adopt_orphans())
        give_up(watch, "watch the program");

    /* If SIGCHLD were ignored, the kernel would discard the program's status. */
    sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);
    watch->program = fork();
    if (watch->program < 0)
        give_up(watch, "start a process");
    if (watch->program == 0) {
        signal(SIGCHLD, inherited_action);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        program_exec(watch->path, watch->supervision->arguments);
    }

    signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

/* Returns whether the program has had this signal too. The terminal's keys signal the whole process
 * group, and passing such a signal on would deliver it twice. */
static bool has_reached(const struct signalfd_siginfo *info, pid_t program)
{
    return info->ssi_code == SI_KERNEL &&
           (info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT) &&
           getpgid(program) == getpgrp();
}

static void pass_signals_on(struct watch *watch)
{
    struct signalfd_siginfo info;
    while (read(watch->signals, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        if (!watch->program) {
            watch->deadline = 0;
            continue;
        }
        sigaddset(&watch->outcome.passed_on, (int)info.ssi_signo);
        if (!has_reached(&info, watch->program))
            kill(watch->program, (int)info.ssi_signo);
    }
}

static void note_end(pid_t pid, int wait_status, void *context)
{
    struct watch *watch = context;
    const struct supervision *supervision = watch->supervision;
    /* The records that the process sent before it ended must be added first. */
    listener_serve(watch->listener);
    roster_ended(supervision->roster, pid, wait_status);
    if (pid == watch->program) {
        watch->program = 0;
        watch->outcome.wait_status = wait_status;
        watch->deadline = g_get_monotonic_time() + supervision->wait_seconds * G_TIME_SPAN_SECOND;
    }
}

struct outcome supervise(const struct supervision *supervision)
{
    struct watch watch = {.supervision = supervision};
    prepare(&watch);
    start(&watch);
    watch.outcome.pid = watch.program;
    sigemptyset(&watch.outcome.passed_on);
    roster_expect(supervision->roster, watch.program, watch.path,
                  words_command(supervision->arguments));
    for (;;) {
        pass_signals_on(&watch);
        watch.outcome.some_remain = reaper_reap(note_end, &watch);
        gint64 before = g_get_monotonic_time();
        listener_serve(watch.listener);
        gint64 left = (watch.deadline - before) / G_TIME_SPAN_MILLISECOND;
        if (!watch.program && (!watch.outcome.some_remain || left <= 0))
            break;
        listener_wait(watch.listener, watch.signals, watch.program ? -1 : (int)left);
    }
    close(watch.signals);
    listener_close(watch.listener);
    return watch.outcome;
}

void supervisor_imitate(int signal_number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    /* This process must not dump core, since its file would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    signal(signal_number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    exit(SHELL_SIGNAL_BASE + signal_number);
}

#include "os/report.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/compiler.h"
#include "os/signal.h"
#include "os/syscall.h"
#include "os/task.h"

/* The signals that the kernel sends to the thread whose write fails in these ways. */
static const struct {
    int signal, error;
} side_effects[] = {{SIGPIPE, EPIPE}, {SIGXFSZ, EFBIG}};

/* A signal that is pending already may be so for the process, or for this thread. Only in the
 * second case would ours merge with it, and the kernel does not say which holds. So we send one
 * first that we will know again: what the thread then has is either that one or the program's. */
static bool send_placeholder(int signal)
{
    return os_signal_thread(os_tid(), &(siginfo_t){.si_signo = signal, .si_code = SI_KERNEL}) == 0;
}

/* Takes the thread's own instance of a blocked signal, and returns it if it is the program's after
 * all. Fails if a seccomp filter does not let us. */
static bool take_back(int signal, bool is_placeholder)
{
    const os_sigset set = SIGNAL_BIT(signal);
    siginfo_t info = {0};
    const long taken =
        os_syscall(SYS_rt_sigtimedwait, &set, &info, &(struct timespec){0}, sizeof set);
    if (taken != signal)
        return taken == -EAGAIN;
    const pid_t sender = info.si_pid; /* 0 if the kernel had no room for the details */
    const bool is_ours = is_placeholder
                             ? info.si_code == SI_KERNEL
                             : info.si_code == SI_USER && (sender == os_pid() || sender == 0);
    if (!is_ours)
        os_signal_thread(os_tid(), &info);
    return true;
}

static long write_all(int descriptor, const struct text *text)
{
    long result = 0;
    for (size_t done = 0; done < text->length && (result >= 0 || result == -EINTR);) {
        result = os_syscall(SYS_write, descriptor, text->bytes + done, text->length - done);
        done += result > 0 ? (size_t)result : 0;
    }
    return result < 0 ? result : 0;
}

/* A terminal lets a background job write if it blocks SIGTTOU, and then sends nothing. */
long report_write(int descriptor, const struct text *text)
{
    const os_sigset blocked = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ) | SIGNAL_BIT(SIGTTOU);
    os_sigset mask = 0, pending = 0, placeholders = 0;
    long result = os_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &mask, sizeof mask);
    if (result != 0)
        return result;

    if (mask & blocked)
        os_syscall(SYS_rt_sigpending, &pending, sizeof pending);
    for (size_t i = 0; i < COUNT_OF(side_effects); i++) {
        const int signal = side_effects[i].signal;
        if ((pending & SIGNAL_BIT(signal)) && send_placeholder(signal))
            placeholders |= SIGNAL_BIT(signal);
    }

    result = write_all(descriptor, text);

    for (size_t i = 0; i < COUNT_OF(side_effects); i++) {
        const int signal = side_effects[i].signal;
        const bool has_placeholder = placeholders & SIGNAL_BIT(signal);
        const bool is_new = result == -side_effects[i].error && !(pending & SIGNAL_BIT(signal));
        if ((has_placeholder || is_new) && !take_back(signal, has_placeholder))
            mask |= SIGNAL_BIT(signal); /* better blocked for good than fatal */
    }
    os_sigmask(SIG_UNBLOCK, blocked & ~mask);
    return result;
}

void report(const char *message)
{
    struct text line = TEXT(640);
    text_add(&line, "gleaner: ");
    text_add(&line, message);
    if (line.length + 1 == line.capacity)
        line.length--;
    text_add(&line, "\n");
    report_write(STDERR_FILENO, &line);
}

void report_file_error(const char *action, long result, const char *path)
{
    const char *cause = strerrordesc_np((int)-result);
    struct text message = TEXT(600);
    text_add(&message, "cannot ");
    text_add(&message, action);
    text_add(&message, " (");
    text_add(&message, cause ? cause : "unknown error");
    text_add(&message, "): ");
    text_add(&message, path);
    report(message.bytes);
}

_Noreturn void report_fatal(const char *message)
{
    task_borrow_standard_error();
    report(message);
    os_sigaction(SIGABRT, &(struct os_action){.disposition = SIG_DFL}, NULL);
    os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGABRT));
    os_syscall(SYS_tgkill, os_pid(), os_tid(), SIGABRT);
    __builtin_trap();
}

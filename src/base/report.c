#include "base/report.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/signal.h"
#include "os/task.h"

long report_write(int descriptor, const struct text *text)
{
    const os_sigset broken_pipe = SIGNAL_BIT(SIGPIPE);
    os_sigset mask = os_sigmask(SIG_BLOCK, broken_pipe);
    long result = 0;
    for (size_t done = 0; done < text->length && (result >= 0 || result == -EINTR);) {
        result = os_syscall(SYS_write, descriptor, text->bytes + done, text->length - done);
        done += result > 0 ? (size_t)result : 0;
    }
    if (result == -EPIPE && !(mask & broken_pipe))
        os_syscall(SYS_rt_sigtimedwait, &broken_pipe, NULL, &(struct timespec){0}, sizeof mask);
    os_sigmask(SIG_SETMASK, mask);
    return result < 0 ? result : 0;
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

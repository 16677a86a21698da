#include "child.h"
#include "common/words.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Closes the descriptor. */
static const char *read_text(int descriptor)
{
    FILE *stream = fdopen(descriptor, "r");
    if (!stream) {
        close(descriptor);
        return "";
    }
    g_autofree char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', stream);
    fclose(stream);
    return length > 0 ? words_intern(text) : "";
}

static struct child_result fork_and_wait(int (*work)(const void *data), const void *data)
{
    struct child_result result = {.output = ""};
    int ends[2];
    if (pipe(ends) != 0) {
        result.error = errno;
        return result;
    }

    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        close(ends[0]);
        dup2(ends[1], STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        int status = work(data);
        fflush(stdout);
        _exit(status);
    }
    if (pid < 0)
        result.error = errno;
    close(ends[1]);
    result.output = read_text(ends[0]);

    int status = 0;
    if (pid > 0) {
        const long reaped = TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
        if (reaped < 0)
            result.error = errno;
    }
    result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
    return result;
}

struct child_result child_run(int (*work)(const void *data), const void *data)
{
    sigset_t pending;
    sigpending(&pending);

    /* If SIGCHLD were ignored, the kernel would discard the child's status. Setting the default
     * action also discards a pending SIGCHLD, so one that was pending is sent again afterwards. */
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    struct sigaction inherited;
    sigaction(SIGCHLD, &by_default, &inherited);
    struct child_result result = fork_and_wait(work, data);
    sigaction(SIGCHLD, &inherited, NULL);
    if (sigismember(&pending, SIGCHLD))
        kill(getpid(), SIGCHLD);
    return result;
}

#include "remote.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/input.h"
#include "common/processes.h"
#include "common/words.h"
#include "dial.h"
#include "findings/record.h"
#include "launch/libgc.h"
#include "launch/library.h"
#include "options/options.h"

/* The marker does not listen while it steps aside for setuid and its kin. */
enum { DIALS = 10, MICROSECONDS_BETWEEN_DIALS = 30000 };

int remote_timeout_seconds = 60;

static G_GNUC_PRINTF(2, 3) struct remote_problem
    problem_of(enum remote_failure failure, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    const char *message = words_take(g_strdup_vprintf(format, list));
    va_end(list);
    return (struct remote_problem){failure, message};
}

static struct remote_problem explain_error(pid_t pid, int error)
{
    if (error == EAGAIN)
        return problem_of(REMOTE_FAILED, "process %d did not answer in %d s; is it stopped?", pid,
                          remote_timeout_seconds);
    return problem_of(REMOTE_FAILED, "cannot ask process %d: %s", pid, strerror(error));
}

/* A file is looked for under the process's root, and under ours in case it has changed its own. */
static bool has_gleaner(pid_t pid, const char *mappings)
{
    /* After an upgrade the file is gone, and only its place tells. */
    if (strstr(mappings, "/" PACKAGE "/" LIBGC_SONAME))
        return true;
    g_auto(GStrv) lines = g_strsplit(mappings, "\n", 0);
    for (char **line = lines; *line; line++) {
        const char *path = strchr(*line, '/');
        g_autofree char *inside = path ? g_strdup_printf("/proc/%d/root%s", pid, path) : NULL;
        if (path && (library_is_gleaner(inside) || library_is_gleaner(path)))
            return true;
    }
    return false;
}

static struct remote_problem explain_silence(pid_t pid, struct connection connection)
{
    g_autofree char *status = processes_read(pid, "status");
    g_autofree char *mappings = processes_read(pid, "maps");
    if ((kill(pid, 0) != 0 && errno == ESRCH) || strstr(status, "\nState:\tZ"))
        return problem_of(REMOTE_GONE, "there is no process %d", pid);
    if (connection.step)
        return problem_of(REMOTE_FAILED, "cannot reach process %d: cannot %s: %s", pid,
                          connection.step, strerror(connection.error));
    if (connection.error != ECONNREFUSED)
        return explain_error(pid, connection.error);
    if (connection.squatter)
        return problem_of(REMOTE_FAILED, "the control socket of process %d is held by process %d",
                          pid, connection.squatter);
    if (!*mappings)
        return problem_of(REMOTE_FAILED,
                          "process %d is not listening, and only its own user or root can see why",
                          pid);
    if (!has_gleaner(pid, mappings))
        return problem_of(
            REMOTE_NOT_LOADED,
            "Gleaner is not loaded in process %d; start it with 'gleaner run --control'", pid);
    return problem_of(
        REMOTE_NO_CONTROL,
        "process %d is not listening, though Gleaner is loaded; start it with 'gleaner "
        "run --control', or with control=1 in " OPTIONS_VARIABLE,
        pid);
}

/* Returns a socket, or -1. */
static int reach(pid_t pid, struct remote_problem *problem)
{
    for (int dials = 1;; dials++) {
        const struct connection connection = dial(pid, remote_timeout_seconds);
        *problem =
            connection.socket < 0 ? explain_silence(pid, connection) : (struct remote_problem){0};
        if (problem->failure != REMOTE_NO_CONTROL || dials == DIALS)
            return connection.socket;
        g_usleep(MICROSECONDS_BETWEEN_DIALS);
    }
}

/* A refusal may come, and the socket close, before the request has been read. */
static struct remote_problem send_request(pid_t pid, int socket, const char *request)
{
    static const char refusal[] = "error ";
    g_autofree char *line = g_strconcat(request, "\n", NULL);
    if (send(socket, line, strlen(line), MSG_NOSIGNAL) < 0 && errno != EPIPE)
        return explain_error(pid, errno);
    char start[2048] = "";
    const ssize_t count = recv(socket, start, sizeof start - 1, MSG_PEEK);
    if (count < 0 && errno != ECONNRESET)
        return explain_error(pid, errno);
    if (count <= 0)
        return problem_of(REMOTE_FAILED,
                          "process %d hung up: it has ended, or it is another user's", pid);
    if (g_str_has_prefix(start, refusal))
        return problem_of(REMOTE_FAILED, "process %d refused: %s", pid,
                          g_strchomp(start + strlen(refusal)));
    return (struct remote_problem){0};
}

GString *remote_ask(pid_t pid, const char *request, struct remote_problem *problem)
{
    const int socket = reach(pid, problem);
    if (socket < 0)
        return NULL;
    *problem = send_request(pid, socket, request);
    GString *answer =
        problem->failure ? NULL : input_read(socket, RECORD_MOST_MEBIBYTES, "the answer");
    close(socket);
    return answer;
}

json_t *remote_ask_for_statistics(pid_t pid, const char *request, struct remote_problem *problem)
{
    g_autoptr(GString) answer = remote_ask(pid, request, problem);
    json_error_t error;
    json_t *statistics = answer ? json_loadb(answer->str, answer->len, 0, &error) : NULL;
    if (answer && !statistics)
        *problem =
            problem_of(REMOTE_FAILED, "the answer of process %d is truncated or not JSON: %s", pid,
                       error.text);
    return statistics;
}

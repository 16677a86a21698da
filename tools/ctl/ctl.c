/* gleaner ctl: asks a running program, over the socket that docs/record.md describes. */
#include "ctl.h"

#include <errno.h>
#include <glib.h>
#include <jansson.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/arguments.h"
#include "common/input.h"
#include "common/message.h"
#include "findings/suppressions.h"
#include "review/review.h"
#include "symbols/symbols.h"

enum { MOST_TIMEOUT_SECONDS = 86400 };

static int timeout_seconds = 60;

static const char description[] =
    "Ask a program that was started with --control, by this user unless you are root.\n\n"
    "  stats    print its statistics, as JSON\n"
    "  collect  run a cycle, and then print them\n"
    "  leaks    report its leaks so far; with stacks if it was also started with --leaks";

static void take_timeout(const char *value)
{
    timeout_seconds = review_number("timeout", value, MOST_TIMEOUT_SECONDS);
}

static _Noreturn void fail(int pid, int error)
{
    if (error == ECONNREFUSED && kill(pid, 0) != 0 && errno == ESRCH)
        die(EXIT_GLEANER_FAILED, "there is no process %d", pid);
    if (error == ECONNREFUSED)
        die(EXIT_GLEANER_FAILED,
            "process %d is not listening; start it with 'gleaner run --control', or with control=1 "
            "in " OPTIONS_VARIABLE ", and ask from the same namespaces",
            pid);
    if (error == EAGAIN)
        die(EXIT_GLEANER_FAILED, "process %d did not answer in %d s; is it stopped?", pid,
            timeout_seconds);
    die(EXIT_GLEANER_FAILED, "cannot ask process %d: %s", pid, strerror(error));
}

/* Ends the command if `result` is that of a system call that failed. */
static void require(int pid, int result)
{
    if (result < 0)
        fail(pid, errno);
}

static int connect_to(int pid)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = sprintf(address.sun_path + 1, "gleaner-control-%d", pid);
    socklen_t size = (socklen_t)offsetof(struct sockaddr_un, sun_path) + 1 + (socklen_t)length;
    const struct timeval timeout = {.tv_sec = timeout_seconds};
    struct ucred peer = {0};
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    require(pid, descriptor);
    require(pid, setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
    require(pid, setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout));
    require(pid, connect(descriptor, (struct sockaddr *)&address, size));
    require(pid, getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}));
    /* Anybody can take a name in the abstract namespace. */
    if (peer.pid != pid)
        die(EXIT_GLEANER_FAILED, "the control socket of process %d is held by process %d", pid,
            peer.pid);
    return descriptor;
}

static GString *ask(int pid, const char *request)
{
    static const char refusal[] = "error ";
    int descriptor = connect_to(pid);
    const char *line = g_strdup_printf("%s\n", request);
    /* A refusal may come, and the socket close, before the request has been read. */
    const ssize_t sent = send(descriptor, line, strlen(line), MSG_NOSIGNAL);
    if (sent < 0 && errno != EPIPE)
        fail(pid, errno);
    char start[256] = "";
    ssize_t count = recv(descriptor, start, sizeof start - 1, MSG_PEEK);
    if (count < 0 && errno != ECONNRESET)
        fail(pid, errno);
    if (count <= 0)
        die(EXIT_GLEANER_FAILED, "process %d hung up: it has ended, or it is another user's", pid);
    if (g_str_has_prefix(start, refusal))
        die(EXIT_GLEANER_FAILED, "process %d refused: %s", pid,
            g_strchomp(start + strlen(refusal)));
    GString *answer = input_read(descriptor, RECORD_MOST_MEBIBYTES, "the answer");
    close(descriptor);
    return answer;
}

static int show_statistics(int pid, const char *request)
{
    g_autoptr(GString) answer = ask(pid, request);
    json_error_t error;
    json_auto_t *statistics = json_loadb(answer->str, answer->len, 0, &error);
    if (!statistics)
        die(EXIT_GLEANER_FAILED, "the answer of process %d is truncated or not JSON: %s", pid,
            error.text);
    puts(g_strchomp(answer->str));
    return EXIT_SUCCESS;
}

static int show_leaks(int pid)
{
    review_prepare();
    g_autoptr(GString) answer = ask(pid, "leaks");
    struct record record;
    const char *problem = symbols_parse_record(&record, answer, pid);
    if (problem)
        die(EXIT_GLEANER_FAILED, "the answer of process %d: %s", pid, problem);
    suppressions_adopt(record.process, pid);
    struct report *report = report_new();
    g_ptr_array_add(report->processes, record.process);
    return review_finish(report, false);
}

static const struct command_option options[] = {
    {"timeout", "SECONDS", "60", "how long to wait for the answer; 0 is for ever", take_timeout},
    {0}};

static int execute(int argc, char **argv)
{
    char **operands = arguments_parse(&ctl_command, argc, argv, NULL);
    guint64 pid = 0;
    if (g_strv_length(operands) != 2)
        arguments_reject(&ctl_command, "expected a pid and a request");
    if (!g_ascii_string_to_unsigned(operands[0], 10, 1, INT_MAX, &pid, NULL))
        arguments_reject(&ctl_command, g_strdup_printf("'%s' is not a pid", operands[0]));
    const char *request = operands[1];
    if (strcmp(request, "leaks") == 0)
        return show_leaks((int)pid);
    if (strcmp(request, "stats") != 0 && strcmp(request, "collect") != 0)
        arguments_reject(&ctl_command, g_strdup_printf("unknown request '%s'", request));
    return show_statistics((int)pid, request);
}

const struct command ctl_command = {.name = "ctl",
                                    .arguments = "[OPTIONS] PID stats|collect|leaks",
                                    .summary =
                                        "ask a running program that was started with --control",
                                    .description = description,
                                    .options = options,
                                    .shared_options = review_options,
                                    .execute = execute};

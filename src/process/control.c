#include "process/control.h"

#include "barrier/facilities.h"
#include "collector/runner.h"
#include "os/socket.h"
#include "os/syscall.h"
#include "os/task.h"
#include "process/checks.h"
#include "process/reporter.h"

/* No cycle starts while the marker waits for a caller. */
enum { PATIENCE_SECONDS = 5 };

static THREAD_LOCAL struct {
    bool is_open;
    int socket;
} listener;

/* Starts listening, if this marker does not yet. */
static bool has_caller(void)
{
    if (!listener.is_open) {
        struct text name = TEXT(64);
        text_add(&name, "gleaner-control-");
        text_add_decimal(&name, (uint64_t)os_pid());
        listener.socket = socket_listen(name.bytes);
        listener.is_open = listener.socket >= 0;
    }
    return listener.is_open && socket_is_readable(listener.socket);
}

static void send_error(int caller, const char *message)
{
    struct text line = TEXT(256);
    text_add(&line, "error ");
    text_add(&line, message);
    text_add(&line, "\n");
    socket_send(caller, line.bytes, line.length);
}

static void send_statistics(int caller)
{
    struct text json = TEXT(STATS_JSON_BYTES);
    stats_describe_as_json(&json);
    socket_send(caller, json.bytes, json.length);
}

static void collect(int caller)
{
    const char *obstacle = runner_try(facilities_barrier(), policy);
    if (obstacle)
        send_error(caller, obstacle);
    else
        send_statistics(caller);
}

static void send_leaks(int caller)
{
    struct record record;
    record_begin(&record, caller);
    reporter_describe(&record, "check", NULL);
    checks_examine_running(&record);
    record_end(&record);
}

static void answer(int caller)
{
    struct text request = TEXT(16);
    for (int byte; request.length + 1 < request.capacity &&
                   (byte = socket_receive_byte(caller)) >= 0 && byte != '\n';)
        text_add_bytes(&request, &(char){(char)byte}, 1);
    if (strcmp(request.bytes, "stats") == 0)
        send_statistics(caller);
    else if (strcmp(request.bytes, "collect") == 0)
        collect(caller);
    else if (strcmp(request.bytes, "leaks") == 0)
        send_leaks(caller);
    else
        send_error(caller, "the requests are stats, collect and leaks");
}

static void serve(void)
{
    const int caller = socket_accept(listener.socket, PATIENCE_SECONDS);
    if (caller < 0)
        return;
    if (socket_peer_is(caller, 0) || socket_peer_is(caller, (uid_t)os_syscall(SYS_geteuid)))
        answer(caller);
    else
        send_error(caller, "only the same user or root may ask");
    os_syscall(SYS_close, caller);
}

const struct service control_service = {has_caller, serve};

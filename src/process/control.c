#include "process/control.h"

#include <linux/capability.h>

#include "barrier/facilities.h"
#include "base/control_name.h"
#include "collector/guest.h"
#include "collector/runner.h"
#include "os/socket.h"
#include "os/syscall.h"
#include "os/task.h"
#include "process/adjustments.h"
#include "process/checks.h"
#include "process/profiles.h"
#include "process/reporter.h"
#include "process/statistics.h"

/* No cycle starts while the marker waits for a caller. */
enum { PATIENCE_SECONDS = 5 };
enum { MESSAGE_BYTES = 1024, REQUEST_BYTES = 2 * PATH_MAX };

static THREAD_LOCAL struct {
    bool is_open;
    int socket;
} listener;

/* Processes of several pid namespaces may share a network namespace, and so want the same name. */
static int listen_under_free_name(void)
{
    int socket = -EADDRINUSE;
    for (unsigned turn = 0; turn < CONTROL_NAMES && socket == -EADDRINUSE; turn++) {
        struct text name = TEXT(64);
        control_name(os_pid(), turn, &name);
        socket = socket_listen(name.bytes);
    }
    return socket;
}

static void open_listener(void)
{
    listener.socket = listen_under_free_name();
    listener.is_open = listener.socket >= 0;
}

static bool has_caller(void)
{
    if (!listener.is_open)
        open_listener();
    return listener.is_open && socket_is_readable(listener.socket);
}

static void send_error(int caller, const char *message)
{
    struct text line = TEXT(MESSAGE_BYTES + 8);
    text_add(&line, "error ");
    text_add(&line, message);
    text_add(&line, "\n");
    socket_send(caller, line.bytes, line.length);
}

/* Not inlined, or its text would take the stack from each cycle that is asked for. */
static __attribute__((noinline)) void send_statistics(int caller)
{
    struct text json = TEXT(STATISTICS_BYTES);
    statistics_describe_running(&json);
    socket_send(caller, json.bytes, json.length);
}

static void collect(int caller)
{
    if (guest_present()) /* which comes to nothing in a program that is not allocating */
        runner_try(facilities_barrier(), guest_present()->policy);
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

static void send_profile(int caller)
{
    if (profiles_obstacle()) {
        send_error(caller, profiles_obstacle());
        return;
    }
    struct record record;
    record_begin(&record, caller);
    reporter_describe(&record, "profile", NULL);
    profiles_take(&record);
    record_end(&record);
}

/* Or its user could have a log written with rights that it holds, or has set aside for a while. */
static bool is_unprivileged(void)
{
    uid_t real = 0, effective = 0, saved = 0;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return os_syscall(SYS_getresuid, &real, &effective, &saved) == 0 && real == effective &&
           saved == effective && os_syscall(SYS_capget, &header, sets) == 0 && !sets[0].permitted &&
           !sets[1].permitted;
}

static void adjust(int caller, const char *settings)
{
    struct text error = TEXT(MESSAGE_BYTES);
    if (!socket_peer_is(caller, 0) && !is_unprivileged())
        send_error(caller, "only root may change the options of a privileged process");
    else if (adjustments_apply(settings, &error))
        send_statistics(caller);
    else
        send_error(caller, error.bytes);
}

/* Returns whether the whole line came. */
static bool read_request(int caller, struct text *request)
{
    for (int byte;
         request->length + 1 < request->capacity && (byte = socket_receive_byte(caller)) >= 0;) {
        if (byte == '\n')
            return true;
        text_add_bytes(request, &(char){(char)byte}, 1);
    }
    return false;
}

static void answer(int caller)
{
    static const char set[] = "set ";
    struct text request = TEXT(REQUEST_BYTES);
    const bool is_whole = read_request(caller, &request);
    if (strcmp(request.bytes, "stats") == 0)
        send_statistics(caller);
    else if (strcmp(request.bytes, "collect") == 0)
        collect(caller);
    else if (strcmp(request.bytes, "leaks") == 0)
        send_leaks(caller);
    else if (strcmp(request.bytes, "heap") == 0)
        send_profile(caller);
    else if (is_whole && strncmp(request.bytes, set, strlen(set)) == 0)
        adjust(caller, request.bytes + strlen(set));
    else
        send_error(caller,
                   "the requests are stats, collect, leaks, heap and set, each on a short line");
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

const struct service control_service = {
    .open = open_listener, .has_caller = has_caller, .serve = serve};

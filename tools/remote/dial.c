#include "dial.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/control_name.h"
#include "common/processes.h"

struct call {
    pid_t pid;
    struct timeval timeout;
    struct connection connection;
};

/* Of a line of /proc/PID/status: the number at that position, or the last. 0 if there is none. */
static long status_number(pid_t pid, const char *key, int position)
{
    g_autofree char *status = processes_read(pid, "status");
    char *cursor = strstr(status, key);
    long number = 0;
    if (cursor)
        for (cursor += strlen(key); *cursor == '\t' && position-- >= 0;)
            number = strtol(cursor, &cursor, 10);
    return number;
}

/* One that we may not look at is taken for our own. */
static bool is_in_other_namespace(pid_t pid, const char *kind)
{
    g_autofree char *theirs = g_strdup_printf("/proc/%d/ns/%s", pid, kind);
    g_autofree char *ours = g_strdup_printf("/proc/self/ns/%s", kind);
    struct stat one, other;
    return stat(theirs, &one) == 0 && stat(ours, &other) == 0 && one.st_ino != other.st_ino;
}

/* Abstract names belong to a network namespace. In a user namespace root is a stranger, and so
 * takes the process's own user. Both changes are for the calling thread alone. */
static bool approach(struct call *call)
{
    if (is_in_other_namespace(call->pid, "net")) {
        g_autofree char *path = g_strdup_printf("/proc/%d/ns/net", call->pid);
        const int namespace = open(path, O_RDONLY | O_CLOEXEC);
        call->connection.error = namespace < 0 || setns(namespace, CLONE_NEWNET) != 0 ? errno : 0;
        close(namespace);
        call->connection.step =
            call->connection.error ? "enter its network namespace, as root can" : NULL;
    }
    if (!call->connection.error && geteuid() == 0 && is_in_other_namespace(call->pid, "user"))
        syscall(SYS_setresuid, -1, status_number(call->pid, "\nUid:", 1), -1);
    return !call->connection.error;
}

/* Returns who is at the other end, or -1 and sets errno. */
static pid_t connect_by_name(int socket, const struct call *call, pid_t inner_pid, unsigned turn)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct text name = {.bytes = address.sun_path + 1, .capacity = sizeof address.sun_path - 1};
    control_name(inner_pid, turn, &name);
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name.length);
    struct ucred peer = {0};
    const bool is_connected =
        setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &call->timeout, sizeof call->timeout) == 0 &&
        setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &call->timeout, sizeof call->timeout) == 0 &&
        connect(socket, (struct sockaddr *)&address, size) == 0 &&
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
    return is_connected ? peer.pid : -1;
}

/* Anybody can take a name in the abstract namespace, so the peer is checked. */
static void *place_call(void *data)
{
    struct call *call = data;
    struct connection *connection = &call->connection;
    const pid_t inner_pid = (pid_t)status_number(call->pid, "\nNSpid:", INT32_MAX);
    if (!approach(call))
        return NULL;
    connection->error = ECONNREFUSED;
    for (unsigned turn = 0; turn < CONTROL_NAMES && connection->error == ECONNREFUSED; turn++) {
        const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        const pid_t peer =
            descriptor < 0
                ? -1
                : connect_by_name(descriptor, call, inner_pid ? inner_pid : call->pid, turn);
        if (peer == call->pid) {
            *connection = (struct connection){.socket = descriptor};
            break;
        }
        connection->error = peer < 0 ? errno : ECONNREFUSED;
        if (peer > 0 && !is_in_other_namespace(call->pid, "pid"))
            connection->squatter = peer;
        close(descriptor);
    }
    return NULL;
}

struct connection dial(pid_t pid, int timeout_seconds)
{
    struct call call = {pid, {.tv_sec = timeout_seconds}, {.socket = -1}};
    g_thread_join(g_thread_new("dial", place_call, &call));
    return call.connection;
}

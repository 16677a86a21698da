#include "os/socket.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

#include "os/syscall.h"

enum { BACKLOG = 16 };

static int limit_waits(long socket, int seconds)
{
    const struct timeval limit = {.tv_sec = seconds};
    os_syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    os_syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    return (int)socket;
}

/* Connects or binds, and closes the socket if that fails. */
static int attach(int socket, bool binds, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t length = strlen(name), size = sizeof address.sun_family + length + 1;
    long result = socket < 0 ? socket : -ENAMETOOLONG;
    if (socket >= 0 && length < sizeof address.sun_path) {
        memcpy(address.sun_path + (*name != '/'), name, length);
        do
            result = binds ? os_syscall(SYS_bind, socket, &address, size)
                           : os_syscall(SYS_connect, socket, &address, size);
        while (result == -EINTR);
    }
    if (result == 0)
        return socket;
    os_syscall(SYS_close, socket);
    return (int)result;
}

int socket_connect(const char *name, int seconds)
{
    const long socket = os_syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC);
    return attach(limit_waits(socket, seconds), false, name);
}

int socket_accept(int listener, int seconds)
{
    return limit_waits(os_syscall(SYS_accept4, listener, NULL, NULL, SOCK_CLOEXEC), seconds);
}

int socket_listen(const char *name)
{
    const long socket = os_syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK);
    const int listener = attach((int)socket, true, name);
    if (listener < 0 || os_syscall(SYS_listen, listener, BACKLOG) == 0)
        return listener;
    os_syscall(SYS_close, listener);
    return -1;
}

bool socket_pair(int ends[2], int seconds)
{
    return os_syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
           limit_waits(ends[0], seconds) >= 0;
}

bool socket_is_readable(int socket)
{
    struct pollfd entry = {.fd = socket, .events = POLLIN};
    return os_syscall(SYS_poll, &entry, 1, 0) == 1 && (entry.revents & POLLIN);
}

bool socket_peer_is(int socket, uid_t user)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    return os_syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == user;
}

bool socket_send(int socket, const char *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        const long sent = os_syscall(SYS_sendto, socket, bytes + done, count - done, MSG_NOSIGNAL);
        if (sent <= 0 && sent != -EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool socket_finish_sending(int socket)
{
    return os_syscall(SYS_shutdown, socket, SHUT_WR) == 0;
}

int socket_receive_byte(int socket)
{
    uint8_t byte = 0;
    long result;
    do
        result = os_syscall(SYS_recvfrom, socket, &byte, sizeof byte);
    while (result == -EINTR);
    return result == 1 ? byte : -1;
}

/* Unix stream sockets, by raw calls that never raise SIGPIPE and never wait for good. A name that
 * does not begin with a slash is in the abstract namespace. */
#ifndef GLEANER_OS_SOCKET_H
#define GLEANER_OS_SOCKET_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* These return a descriptor, or a negative number. Each transfer on it waits `seconds` at most. */
int socket_connect(const char *name, int seconds);
int socket_accept(int listener, int seconds);

/* The same, or -EADDRINUSE if the name is taken. Accepting from it never waits. */
int socket_listen(const char *name);

bool socket_pair(int ends[2], int seconds);
bool socket_is_readable(int socket);
bool socket_peer_is(int socket, uid_t user);

bool socket_send(int socket, const char *bytes, size_t count);
bool socket_finish_sending(int socket);

/* Returns the next byte, or -1. */
int socket_receive_byte(int socket);

#endif

#include "listener.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/message.h"
#include "common/words.h"
#include "findings/record.h"
#include "options/options.h"

/* The two sockets, in the order in which the library tries them: one with an abstract name, and one
 * with a path. */
enum { BY_NAME, BY_PATH, SOCKET_COUNT };

/* How soon to try again when there was no descriptor for a connection. */
enum { CROWDED_MILLISECONDS = 20 };

struct connection {
    int descriptor, sender;
    GString *text;
};

struct listener {
    int sockets[SOCKET_COUNT]; /* or -1 */
    const char *path, *token, *greeting;
    GArray *connections; /* the oldest first */
    bool crowded;
    listener_handler *handle;
    void *context;
};

static const char *random_word(void)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        die(EXIT_GLEANER_FAILED, "cannot get random bytes: %s", strerror(errno));
    return words_compose("%016" G_GINT64_MODIFIER "x", number);
}

/* Returns -1 and sets errno on failure. */
static int listen_at(const char *name, bool abstract)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    errno = ENAMETOOLONG;
    if (length + 1 >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path + abstract, name, length);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length + 1);

    /* Any user may connect, because a program may drop its privileges. The token keeps strangers
     * out. */
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    mode_t mask = umask(0);
    int result = bind(descriptor, (struct sockaddr *)&address, size);
    umask(mask);
    if (result == 0)
        result = listen(descriptor, SOMAXCONN);
    if (result == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

struct listener *listener_open(listener_handler *handle, void *context)
{
    struct listener *listener = g_new0(struct listener, 1);
    listener->handle = handle;
    listener->context = context;
    listener->connections = g_array_new(false, false, sizeof(struct connection));
    listener->token = words_compose("%s%s", random_word(), random_word());
    listener->greeting = words_compose(RECORD_FIRST_LINE "token %s\n", listener->token);

    /* TMPDIR comes last: it may be too long, private, or removed by the suite. */
    const char *name = words_compose("gleaner-%s", random_word());
    const char *const directories[] = {"/tmp", "/dev/shm", g_get_tmp_dir()};
    listener->sockets[BY_PATH] = -1;
    for (size_t i = 0; i < G_N_ELEMENTS(directories) && listener->sockets[BY_PATH] < 0; i++) {
        g_autofree char *path =
            g_canonicalize_filename(name, *directories[i] == '/' ? directories[i] : NULL);
        listener->path = words_intern(path);
        listener->sockets[BY_PATH] = listen_at(listener->path, false);
    }
    if (listener->sockets[BY_PATH] < 0)
        listener->path = words_compose("%s/%s", directories[0], name);
    listener->sockets[BY_NAME] = listen_at(name, true);
    if (listener->sockets[BY_PATH] < 0 && listener->sockets[BY_NAME] < 0)
        die(EXIT_GLEANER_FAILED, "cannot make a socket for the reports: %s", strerror(errno));
    return listener;
}

const char *listener_address(const struct listener *listener)
{
    return words_compose("%s/%s", listener->path, listener->token);
}

static void watch(GArray *watched, int descriptor)
{
    struct pollfd entry = {.fd = descriptor, .events = POLLIN};
    g_array_append_val(watched, entry);
}

void listener_wait(struct listener *listener, int other, int milliseconds)
{
    g_autoptr(GArray) watched = g_array_new(false, false, sizeof(struct pollfd));
    watch(watched, other);
    for (size_t i = 0; i < SOCKET_COUNT && !listener->crowded; i++)
        watch(watched, listener->sockets[i]);
    for (guint i = 0; i < listener->connections->len; i++)
        watch(watched, g_array_index(listener->connections, struct connection, i).descriptor);
    poll((struct pollfd *)watched->data, watched->len,
         listener->crowded ? CROWDED_MILLISECONDS : milliseconds);
}

static void accept_all(struct listener *listener, int socket)
{
    int descriptor = -1;
    while ((descriptor = accept4(socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0) {
        struct ucred peer = {0};
        getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        struct connection connection = {descriptor, peer.pid, g_string_new("")};
        g_array_append_val(listener->connections, connection);
    }
    listener->crowded |= errno == EMFILE || errno == ENFILE;
}

/* Returns whether there is no more to wait for. */
static bool receive(const struct listener *listener, struct connection *connection)
{
    GString *text = connection->text;
    for (;;) {
        char buffer[1 << 16];
        ssize_t count = read(connection->descriptor, buffer, sizeof buffer);
        if (count <= 0)
            return count == 0 || errno != EAGAIN;
        g_string_append_len(text, buffer, count);
        if (memcmp(text->str, listener->greeting, MIN(text->len, strlen(listener->greeting))) !=
                0 ||
            text->len > (size_t)RECORD_MOST_MEBIBYTES << 20)
            return true;
    }
}

static void hang_up(struct connection *connection)
{
    close(connection->descriptor);
    g_string_free(connection->text, true);
}

void listener_serve(struct listener *listener)
{
    /* A sender ends one record before it connects for the next. So if all connections are accepted
     * before any is read, an earlier record is whole by the time that a later one is seen. */
    listener->crowded = false;
    for (size_t i = 0; i < SOCKET_COUNT; i++)
        accept_all(listener, listener->sockets[i]);

    guint kept = 0;
    bool needs_room = listener->crowded;
    for (guint i = 0; i < listener->connections->len; i++) {
        struct connection *connection = &g_array_index(listener->connections, struct connection, i);
        bool is_over = receive(listener, connection);
        bool has_token = g_str_has_prefix(connection->text->str, listener->greeting);
        if (is_over && has_token) {
            bool answer = listener->handle(connection->sender, connection->text, listener->context);
            send(connection->descriptor, answer ? "1" : "0", 1, MSG_NOSIGNAL);
        }
        if (is_over || (needs_room && !has_token)) {
            hang_up(connection);
            needs_room = false;
        } else {
            g_array_index(listener->connections, struct connection, kept++) = *connection;
        }
    }
    g_array_set_size(listener->connections, kept);
}

void listener_close(struct listener *listener)
{
    if (listener->sockets[BY_PATH] >= 0)
        unlink(listener->path);
    for (size_t i = 0; i < SOCKET_COUNT; i++)
        if (listener->sockets[i] >= 0)
            close(listener->sockets[i]);
    for (guint i = 0; i < listener->connections->len; i++)
        hang_up(&g_array_index(listener->connections, struct connection, i));
    g_array_unref(listener->connections);
    g_free(listener);
}

/* Usage: mock STEP...
 * Stands in for the library under gleaner trial. It is linked statically, so that the real one
 * stays out. It sends `start`, and then takes each step: send FILE     sends a record with the
 * lines of FILE, the first of which is the event cut FILE      the same, without `end` child COUNT
 * forks a child that takes the next COUNT steps, and waits for it become ID     takes a new
 * identity and sends `start`, as after an exec await SIGNAL  makes the file `ready`, and waits for
 * the signal raise SIGNAL, exit STATUS */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BROKEN = 99 };

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static const char *token;
static int identity = 1;

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        _exit(BROKEN);
    }
}

static void find_listener(void)
{
    const char *options = getenv("GLEANER_OPTIONS");
    require(options && strstr(options, "trial=1") && strstr(options, "reporter="), "options");
    const char *path = strstr(options, "reporter=") + strlen("reporter=");
    token = strrchr(path, '/') + 1;
    snprintf(address.sun_path, sizeof address.sun_path, "%.*s", (int)(token - path - 1), path);
}

/* Waits for every answer, so that the steps arrive in order. */
static void send_record(const char *lines, bool is_whole)
{
    const int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    require(connect(connection, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    dprintf(connection, "gleaner-record 1\ntoken %s\nprocess %d %d %d\ncommand mock\nevent %s%s",
            token, getpid(), getppid(), identity, lines, is_whole ? "end\n" : "");
    shutdown(connection, SHUT_WR);
    char answer = 0;
    require(read(connection, &answer, 1) == 1 && answer == '0', "answer");
    close(connection);
}

static void send_file(const char *path, bool is_whole)
{
    FILE *file = fopen(path, "r");
    char *lines = NULL;
    size_t capacity = 0;
    require(file && getdelim(&lines, &capacity, '\0', file) > 0, path);
    send_record(lines, is_whole);
    free(lines);
    fclose(file);
}

static void await(int signal_number)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, signal_number);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    fclose(fopen("ready", "w"));
    sigwait(&awaited, &signal_number);
    sigprocmask(SIG_UNBLOCK, &awaited, NULL);
}

int main(int argc, char **argv)
{
    find_listener();
    send_record("start\n", true);
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *step = argv[i];
        const int number = (int)strtol(argv[i + 1], NULL, 10);
        if (strcmp(step, "send") == 0 || strcmp(step, "cut") == 0) {
            send_file(argv[i + 1], strcmp(step, "send") == 0);
        } else if (strcmp(step, "child") == 0) {
            if (fork() == 0) {
                argc = i + 2 + 2 * number;
                identity = getpid();
                send_record("fork\n", true);
            } else {
                wait(NULL);
                i += 2 * number;
            }
        } else if (strcmp(step, "become") == 0) {
            identity = number;
            send_record("start\n", true);
        } else if (strcmp(step, "await") == 0) {
            await(number);
        } else if (strcmp(step, "raise") == 0) {
            raise(number);
        } else {
            require(strcmp(step, "exit") == 0, step);
            return number;
        }
    }
    return 0;
}

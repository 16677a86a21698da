#include "service.h"

#include <glib.h>
#include <math.h>
#include <paths.h>

#include "common/words.h"
#include "figures.h"
#include "launch/program.h"
#include "watcher.h"

/* The rest between two polls, in seconds, is a tenth of the wait so far within these bounds. */
#define SHORTEST_REST 0.01
#define LONGEST_REST 0.25

/* The meters write these. They serve every run in turn. */
struct measurements {
    struct measurement server, poll, client;
};

struct session {
    struct comparison *comparison;
    struct run *run;
    struct measurements *of;
    struct watcher server;
};

static struct session begin(struct comparison *comparison, struct run *run)
{
    static struct measurements *shared;
    if (!shared)
        shared = meter_share(sizeof *shared);
    *shared = (struct measurements){0};
    return (struct session){.comparison = comparison, .run = run, .of = shared};
}

/* A client may shut its server down, so a server that has exited with 0 is not lost. */
static bool is_server_lost(struct session *session)
{
    return watcher_has_ended(&session->server) && session->of->server.ending != ENDING_OK;
}

/* Runs a command line with nothing preloaded, and cuts it short if the server is lost. */
static void run_shell(struct session *session, const char *command, struct job job,
                      struct measurement *measurement)
{
    job.path = _PATH_BSHELL;
    job.arguments = (char *[]){(char *)"sh", (char *)"-c", (char *)command, NULL};
    *measurement = (struct measurement){0};
    struct watcher watcher = watcher_start(job, NULL, measurement);
    while (!watcher_has_ended(&watcher)) {
        if (session->comparison->interruption || is_server_lost(session))
            watcher_signal(&watcher, METER_INTERRUPT);
        watchers_doze(INFINITY);
    }
}

/* Runs --ready once, and returns the last line that it printed. */
static const char *poll_once(struct session *session, double timeout)
{
    struct output output = output_open(NULL);
    const struct job job = {
        .timeout = timeout, .input = input_empty(), .output = &output, .errors = &output};
    run_shell(session, session->comparison->service.ready, job, &session->of->poll);
    output_close(&output);
    return output.last_line;
}

const char *service_check_readiness(struct comparison *comparison)
{
    struct session session = begin(comparison, NULL);
    const char *said = poll_once(&session, comparison->service.ready_timeout);
    const struct measurement *poll = &session.of->poll;
    if (poll->ending == ENDING_OK)
        return "--ready succeeds before the server has started; stop the server that answers it, "
               "or give a command that only a running server can satisfy";
    const bool is_broken = poll->code == EXIT_NOT_FOUND || poll->code == EXIT_CANNOT_RUN;
    if (poll->ending == ENDING_FAILED && is_broken)
        return words_compose("cannot run --ready: %s", figure_name(said));
    return NULL;
}

static bool is_worth_waiting(struct session *session)
{
    return !session->comparison->interruption && !watcher_has_ended(&session->server);
}

/* Returns whether the server got ready. */
static bool await_readiness(struct session *session)
{
    struct server_run *server = &session->run->server;
    const double limit = session->comparison->service.ready_timeout, start = meter_now();
    const double deadline = limit > 0 ? start + limit : INFINITY;
    for (;;) {
        const double rest = CLAMP((meter_now() - start) / 10, SHORTEST_REST, LONGEST_REST);
        watchers_doze(rest);
        const double left = deadline - meter_now();
        if (!is_worth_waiting(session) || left <= 0)
            return false;
        const char *said = poll_once(session, limit > 0 ? left : 0);
        if (*said)
            server->poll_said = said;
        if (session->of->poll.ending == ENDING_OK) {
            server->ready_seconds = meter_now() - start;
            return true;
        }
    }
}

/* `client` is NULL if it was never run. */
static enum ending judge(const struct measurement *server, const struct measurement *client)
{
    if (server->ending == ENDING_TOO_MUCH_OUTPUT || server->ending == ENDING_INTERRUPTED)
        return server->ending;
    const bool client_succeeded = client && client->ending == ENDING_OK;
    if (server->ending == ENDING_CRASHED || server->ending == ENDING_FAILED)
        return ENDING_SERVER_DIED;
    if (!server->was_stopped && !client_succeeded)
        return ENDING_SERVER_DIED;
    return client ? client->ending : ENDING_NOT_READY;
}

static void combine(const struct session *session, const struct measurement *client)
{
    const struct measurement *server = &session->of->server;
    struct measurement *whole = session->run->measurement;
    *whole = *server;
    whole->ending = session->comparison->interruption ? ENDING_INTERRUPTED : judge(server, client);
    const bool is_clients = client && whole->ending == client->ending;
    whole->seconds = is_clients ? client->seconds : NAN;
    whole->code = is_clients ? client->code : 0;
    whole->left_running = client ? client->left_running : 0;
    session->run->server.ending = server->ending;
    session->run->server.code = server->code;
}

void service_run(struct comparison *comparison, const struct contender *contender, struct run *run)
{
    struct session session = begin(comparison, run);
    struct job server = comparison->job, client = comparison->job;
    server.is_server = true;
    server.timeout = 0;
    server.stop_timeout = comparison->service.stop_timeout;
    server.input = input_empty();
    server.output = &run->server.output;
    server.errors = &run->server.errors;
    client.output = &run->output;
    client.errors = &run->errors;
    run->server.ready_seconds = NAN;
    run->server.poll_said = "";

    session.server = watcher_start(server, contender, &session.of->server);
    const bool is_ready = await_readiness(&session);
    if (is_ready)
        run_shell(&session, comparison->service.client, client, &session.of->client);
    if (!comparison->interruption)
        watcher_signal(&session.server, METER_STOP_SERVER);
    watcher_await(&session.server);
    combine(&session, is_ready ? &session.of->client : NULL);
}

/* gleaner ctl: asks a running process, or each of a tree. */
#include "ctl.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/arguments.h"
#include "common/message.h"
#include "common/processes.h"
#include "common/words.h"
#include "requests.h"
#include "review/review.h"

enum { MOST_TIMEOUT_SECONDS = 86400 };

static bool is_for_tree;

static const char description[] =
    "Ask a program that was started with --control, by this user unless you are root.\n\n"
    "  stats    print its statistics, as JSON\n"
    "  metrics  print them in Prometheus's text format\n"
    "  collect  run a cycle, and then print them\n"
    "  heap     show a profile: what is live and what keeps it, and what was lost\n"
    "  leaks    report its leaks so far; with stacks if it was also started with --leaks\n"
    "  set      change options, each given as NAME=VALUE: reclaim, limit, growth, pause, sample, "
    "log";

static void take_timeout(const char *value)
{
    remote_timeout_seconds = review_number("timeout", value, MOST_TIMEOUT_SECONDS);
}

static void take_tree(const char *value G_GNUC_UNUSED)
{
    is_for_tree = true;
}

/* A parent is asked before its children are listed, so any later child inherits what was set. A
 * tree may have members without Gleaner, such as a shell at its root. */
static int ask_tree(const struct request *request, pid_t root)
{
    bool any_answered = false, any_failed = false;
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    g_array_append_val(pids, root);
    for (guint i = 0; i < pids->len; i++) {
        const pid_t pid = g_array_index(pids, pid_t, i);
        if (pid == getpid())
            continue;
        const struct remote_problem problem = request->ask(pid);
        any_answered |= problem.failure == REMOTE_ANSWERED;
        if (problem.failure == REMOTE_NO_CONTROL || problem.failure == REMOTE_FAILED) {
            warning("%s", problem.message);
            any_failed = true;
        }
        g_autoptr(GArray) children = processes_children(pid);
        g_array_append_vals(pids, children->data, children->len);
    }
    if (!any_answered)
        die(EXIT_GLEANER_FAILED, "no process in the tree of %d has answered", root);
    const int status = request->show(true);
    return any_failed ? EXIT_GLEANER_FAILED : status;
}

static int ask_one(const struct request *request, pid_t pid)
{
    const struct remote_problem problem = request->ask(pid);
    if (problem.failure)
        die(EXIT_GLEANER_FAILED, "%s", problem.message);
    return request->show(false);
}

static const struct command_option options[] = {
    {"tree", NULL, NULL, "ask all its descendants that run Gleaner as well, such as its workers",
     take_tree},
    {"timeout", "SECONDS", "60", "how long to wait for the answer; 0 is for ever", take_timeout},
    {0}};

static int execute(int argc, char **argv)
{
    char **operands = arguments_parse(&ctl_command, argc, argv, NULL);
    if (g_strv_length(operands) < 2)
        arguments_reject(&ctl_command, "expected a pid and a request");
    const pid_t pid = arguments_pid(&ctl_command, operands[0]);
    const struct request *request = requests;
    while (request->name && strcmp(request->name, operands[1]) != 0)
        request++;
    if (!request->name)
        arguments_reject(&ctl_command, words_compose("unknown request '%s'", operands[1]));
    if (!operands[2] != !request->take_setting)
        arguments_reject(&ctl_command, operands[2] ? "expected a pid and a request"
                                                   : "expected NAME=VALUE after 'set'");
    for (char **setting = operands + 2; *setting; setting++)
        request->take_setting(*setting);
    if (request->prepare)
        request->prepare();
    return is_for_tree ? ask_tree(request, pid) : ask_one(request, pid);
}

const struct command ctl_command = {
    .name = "ctl",
    .arguments = "[OPTIONS] PID stats|metrics|collect|heap|leaks|set",
    .summary = "ask a running program that was started with --control",
    .description = description,
    .options = options,
    .shared_options = review_options,
    .execute = execute};

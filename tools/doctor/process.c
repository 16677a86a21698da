#include "process.h"

#include <string.h>

#include "common/processes.h"
#include "common/words.h"
#include "options/options.h"
#include "remote/remote.h"
#include "row.h"

static const char *string_at(const json_t *object, const char *key)
{
    return words_keep(json_string_value(json_object_get(object, key)));
}

static json_int_t integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void print_silence(enum remote_failure failure)
{
    if (failure == REMOTE_NOT_LOADED) {
        row_print("state", "not loaded");
        row_print("what to do",
                  "Start it with 'gleaner run --control'. If you did, try 'gleaner doctor "
                  "PROGRAM', and see whether a parent clears LD_PRELOAD.");
    } else {
        row_print("state", "no control: Gleaner is there, but cannot be asked");
        row_print("what to do", "Start it with control=1 in " OPTIONS_VARIABLE
                                ", and let it have a marker thread.");
    }
}

static const char *describe_state(const json_t *statistics)
{
    const json_t *options = json_object_get(statistics, "options");
    const char *reason = string_at(statistics, "barrier_reason");
    const char *allocator = string_at(statistics, "own_allocator");
    if (*allocator)
        return words_take(g_strconcat("stepped down, and collects nothing: ", allocator, NULL));
    if (json_is_true(json_object_get(statistics, "collecting")))
        return *reason ? words_format("stepped down to barrier=%s: %s",
                                      string_at(statistics, "barrier"), reason)
                       : "working";
    if (strcmp(string_at(options, "reclaim"), "off") == 0)
        return "turned off by reclaim=off";
    return words_take(g_strconcat("stepped down, and collects nothing: ", reason, NULL));
}

static void print_figures(const json_t *statistics)
{
    row_print("barrier", string_at(statistics, "barrier"));
    row_print("reclaim", string_at(json_object_get(statistics, "options"), "reclaim"));
    row_print("so far",
              words_format("%s, %s reclaimed",
                           words_count((uint64_t)integer_at(statistics, "cycles"), "cycle"),
                           words_size(integer_at(statistics, "reclaimed_bytes"))));
    row_print("in use", words_size(integer_at(statistics, "in_use_bytes")));
    if (integer_at(statistics, "limit_bytes"))
        row_print("limit", words_size(integer_at(statistics, "limit_bytes")));
}

static void print_concerns(const json_t *statistics)
{
    static const char *const reasons[][2] = {{"given_up_reason", "a cycle was given up: "},
                                             {"postponed_reason", "a cycle was put off: "}};
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (*string_at(statistics, reasons[i][0]))
            row_print("caution", words_take(g_strconcat(
                                     reasons[i][1], string_at(statistics, reasons[i][0]), NULL)));
    if (json_is_true(json_object_get(statistics, "limit_too_near")))
        row_print("caution", "the limit is too near the live data");
    if (integer_at(statistics, "hiding_sites"))
        row_print("caution", "it hides pointers, so reclaim=on is not safe for it");
    if (integer_at(statistics, "log_lines_lost"))
        row_print(
            "caution",
            words_take(g_strconcat(
                "the log has lost ",
                words_count((uint64_t)integer_at(statistics, "log_lines_lost"), "line"), NULL)));
}

bool process_examine(pid_t pid)
{
    struct remote_problem problem;
    json_auto_t *statistics = remote_ask_for_statistics(pid, "stats", &problem);
    if (problem.failure == REMOTE_GONE || problem.failure == REMOTE_FAILED)
        die(EXIT_GLEANER_FAILED, "%s", problem.message);
    g_autofree char *name = processes_read(pid, "comm");
    printf("Process %d\n", pid);
    row_print("program", words_keep(g_strchomp(name)));
    if (!statistics) {
        print_silence(problem.failure);
        return false;
    }
    row_print("state", describe_state(statistics));
    print_figures(statistics);
    print_concerns(statistics);
    return json_is_true(json_object_get(statistics, "collecting"));
}

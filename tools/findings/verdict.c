#include "verdict.h"

#include "common/words.h"

static const char *describe_findings(const struct report *report, const struct process *process)
{
    if (process->errors->len)
        return error_title(&g_array_index(process->errors, struct error, 0));
    struct amount leaked = {0};
    for (guint i = 0; i < process->leaks->len; i++) {
        const struct leak *leak = process->leaks->pdata[i];
        if (!leak->known && !(report->allowed_kinds & 1U << leak->kind))
            amount_add(&leaked, leak_total(leak));
    }
    return leaked.blocks ? words_format("%s leaked", amount_words(leaked)) : NULL;
}

static void note_omission(struct point *point, const struct report *report, const char *reason)
{
    *(report->allows_unchecked ? &point->excuse : &point->failure) =
        words_format("not checked: %s", reason);
}

static struct point judge_process(const struct report *report, const struct process *process)
{
    struct point point = {process->command, process, .failure = describe_findings(report, process)};
    point.has_findings = point.failure;
    if (!point.failure && process->left_out)
        point.excuse = words_format("left out by %s", process->left_out);
    else if (!point.failure && process->unchecked)
        note_omission(&point, report, process->unchecked);
    return point;
}

GArray *verdict_points(const struct report *report)
{
    GArray *points = g_array_new(false, false, sizeof(struct point));
    for (guint i = 0; i < report->processes->len; i++) {
        const struct point point = judge_process(report, report->processes->pdata[i]);
        g_array_append_val(points, point);
    }
    for (guint i = 0; i < report->runs->len; i++) {
        const struct ending *run = &g_array_index(report->runs, struct ending, i);
        const struct point point = {
            .name = run->command,
            .failure = run->signal ? words_format("it was killed by %s", words_signal(run->signal))
                                   : words_format("it exited with status %d", run->status)};
        if (run->signal || run->status)
            g_array_append_val(points, point);
    }
    for (guint i = 0; i < report->gaps->len; i++) {
        struct point point = {.name = "the choice of programs"};
        note_omission(&point, report, report->gaps->pdata[i]);
        g_array_append_val(points, point);
    }
    return points;
}

const struct point *verdict_first_failure(const GArray *points)
{
    for (guint i = 0; i < points->len; i++)
        if (g_array_index(points, struct point, i).failure)
            return &g_array_index(points, struct point, i);
    return NULL;
}

/* A wish for 0 is about leaks, and excuses nothing else. */
static int status_of(const struct point *point, int status)
{
    const struct process *process = point->process;
    if (!point->has_findings || !process->wishes.has_status)
        return status;
    return process->wishes.status || !process->errors->len ? process->wishes.status : status;
}

int verdict_status(const GArray *points, int status, bool heeds_wishes)
{
    int result = 0;
    for (guint i = 0; i < points->len && !result; i++) {
        const struct point *point = &g_array_index(points, struct point, i);
        if (point->failure)
            result = heeds_wishes ? status_of(point, status) : status;
    }
    return result;
}

/* A trial's report for scripts. docs/trial.md lists the keys. */
#include "formats/json.h"

#include <sys/wait.h>

#include "common/words.h"
#include "writers.h"

enum { TRIAL_VERSION = 1 };

static json_t *make_losses(GHashTable *shared, const GPtrArray *losses)
{
    json_t *list = json_array();
    for (guint i = 0; i < losses->len; i++) {
        const struct loss *loss = losses->pdata[i];
        json_t *object =
            json_pack("{sI sI sI}", "bytes", (json_int_t)loss->amount.bytes, "blocks",
                      (json_int_t)loss->amount.blocks, "watched_bytes", (json_int_t)loss->watched);
        report_set_stack(shared, object, "stack", loss->stack);
        if (loss->touch != TOUCH_NONE) {
            json_object_set_new(object, "how", json_string(touch_name(loss->touch)));
            report_set_stack(shared, object, "used_at", loss->used_at);
        }
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *make_reasons(const GPtrArray *reasons)
{
    json_t *list = json_array();
    for (guint i = 0; i < reasons->len; i++)
        json_array_append_new(list, json_string(reasons->pdata[i]));
    return list;
}

static json_t *make_notes(const GArray *notes)
{
    json_t *list = json_array();
    for (guint i = 0; i < notes->len; i++)
        json_array_append_new(list, json_string(g_array_index(notes, struct remark, i).text));
    return list;
}

static json_t *make_unchecked(const GPtrArray *processes)
{
    json_t *list = json_array();
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];
        if (process->unchecked)
            json_array_append_new(list, json_pack("{si ss ss}", "pid", process->pid, "command",
                                                  process->command, "reason", process->unchecked));
    }
    return list;
}

static json_t *make_tested(const struct results *results)
{
    return json_pack("{sI sI sI sI sI}", "lost_bytes", (json_int_t)results->judged.bytes,
                     "lost_blocks", (json_int_t)results->judged.blocks, "watched_bytes",
                     (json_int_t)results->watched, "cycles", (json_int_t)results->cycles,
                     "processes", (json_int_t)results->tested_processes);
}

static json_t *make_program(const struct results *results)
{
    const int status = results->wait_status;
    return json_pack("{sb si}", "failed", results->program_failed,
                     WIFSIGNALED(status) ? "signal" : "status",
                     WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

void trial_write_json(const struct page *page, const struct results *results,
                      const struct saved_plan *plan)
{
    g_autoptr(GHashTable) shared = report_stack_cache();
    json_auto_t *root =
        json_pack("{si ss}", "version", TRIAL_VERSION, "verdict", verdict_name(results->verdict));
    json_object_set_new(root, "reasons", make_reasons(results->reasons));
    json_object_set_new(root, "tested", make_tested(results));
    json_object_set_new(root, "program", make_program(results));
    json_object_set_new(root, "hidden", make_losses(shared, results->hidden));
    json_object_set_new(root, "lost", make_losses(shared, results->lost));
    json_object_set_new(root, "not_covered", make_unchecked(results->processes.report->processes));
    json_object_set_new(root, "notes", make_notes(results->processes.notes));
    if (plan->path)
        json_object_set_new(root, "plan",
                            json_pack("{ss sI sI}", "path", words_keep(plan->path), "sites",
                                      (json_int_t)plan->sites, "omitted_sites",
                                      (json_int_t)plan->omitted));
    json_dumpf(root, page->stream, JSON_INDENT(1));
    fputc('\n', page->stream);
}

/* The report for scripts, and for `gleaner report`. docs/leaks.md lists the keys. */
#include "json.h"

#include "findings/saved.h"
#include "format.h"

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void set_amount(json_t *object, const char *prefix, struct amount amount)
{
    g_autofree char *bytes = g_strconcat(prefix, "bytes", NULL);
    g_autofree char *blocks = g_strconcat(prefix, "blocks", NULL);
    set_count(object, bytes, amount.bytes);
    set_count(object, blocks, amount.blocks);
}

static json_t *make_frame(const struct frame *frame)
{
    return json_pack("{ss ss sI ss sI ss* ss* so* ss*}", "function", frame->function, "file",
                     frame->file, "line", (json_int_t)frame->line, "module", frame->module,
                     "offset", (json_int_t)frame->offset, "symbol",
                     frame->symbol == frame->function ? NULL : frame->symbol, "path",
                     frame->path == frame->module ? NULL : frame->path, "inlined",
                     frame->inlined ? json_true() : NULL, "vanished", frame->vanished);
}

void report_set_stack(GHashTable *shared, json_t *object, const char *key,
                      const struct stack *stack)
{
    json_t *list = g_hash_table_lookup(shared, stack);
    if (!list) {
        list = json_array();
        g_hash_table_insert(shared, (void *)stack, list);
        for (size_t i = 0; i < stack->count; i++) {
            const struct frame *frame = stack->frames[i];
            if (!g_hash_table_contains(shared, frame))
                g_hash_table_insert(shared, (void *)frame, make_frame(frame));
            json_array_append(list, g_hash_table_lookup(shared, frame));
        }
    }
    json_object_set(object, key, list);
}

/* Returns the list under the key, which is added if it is missing. */
static json_t *list_in(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static void add_parts(GHashTable *shared, json_t *leak, const char *key, const GArray *parts)
{
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = &g_array_index(parts, struct part, i);
        json_t *object = json_object();
        set_amount(object, "", part->amount);
        report_set_stack(shared, object, "stack", part->stack);
        json_array_append_new(list_in(leak, key), object);
    }
}

static json_t *make_leak(GHashTable *shared, const struct leak *leak)
{
    json_t *object =
        json_pack("{ss ss*}", "kind", leak_kind_name(leak->kind), "kept_by", leak->keeper);
    set_amount(object, "", leak->own);
    set_amount(object, "indirect_", leak->indirect);
    report_set_stack(shared, object, "stack", leak->stack);
    report_set_stack(shared, object, "lost_at", leak->lost_at);
    add_parts(shared, object, "holds", leak->holds);
    if (leak->ring_length)
        set_count(object, "ring_length", leak->ring_length);
    add_parts(shared, object, "ring", leak->ring);
    return object;
}

static json_t *make_error(GHashTable *shared, const struct error *error)
{
    json_t *object = json_pack("{ss}", "kind", error_kind_name(error->kind));
    set_count(object, "count", error->count);
    set_count(object, "bytes", error->bytes);
    set_count(object, "offset", error->offset);
    for (enum moment moment = 0; moment < MOMENTS; moment++)
        report_set_stack(shared, object, moment_keys[moment], error->at[moment]);
    return object;
}

static json_t *make_process(GHashTable *shared, const struct process *process)
{
    json_t *object =
        json_pack("{si si ss ss* sb ss* ss* s[]}", "pid", process->pid, "parent", process->parent,
                  "command", process->command, "executable",
                  *process->executable ? process->executable : NULL, "checked", !process->unchecked,
                  "reason", process->unchecked, "left_out", process->left_out, "leaks");
    if (process->may_reclaim)
        set_amount(object, "reclaimed_", process->reclaimed);
    if (process->signal)
        json_object_set_new(object, "signal", json_integer(process->signal));
    for (guint i = 0; i < process->notes->len; i++)
        json_array_append_new(list_in(object, "notes"), json_string(process->notes->pdata[i]));
    for (guint i = 0; i < process->leaks->len; i++) {
        const struct leak *leak = process->leaks->pdata[i];
        json_array_append_new(list_in(object, leak->known ? "known_leaks" : "leaks"),
                              make_leak(shared, leak));
    }
    for (guint i = 0; i < process->errors->len; i++)
        json_array_append_new(list_in(object, "errors"),
                              make_error(shared, &g_array_index(process->errors, struct error, i)));
    return object;
}

static json_t *make_summary(const struct findings *findings)
{
    const struct report *report = findings->report;
    struct totals totals = report_totals(report);
    json_t *summary = json_object();
    set_amount(summary, "leaked_", totals.leaked);
    set_amount(summary, "suppressed_", report->suppressed);
    set_amount(summary, "known_", totals.known);
    if (totals.reclaiming)
        set_amount(summary, "reclaimed_", totals.reclaimed);
    set_count(summary, "unchecked_processes", totals.unchecked);
    set_count(summary, "errors", totals.errors);
    set_count(summary, "suppressed_errors", report->suppressed_errors);
    json_object_set_new(summary, "passed", json_boolean(!findings_fail(findings)));
    return summary;
}

static void release(void *value)
{
    json_decref(value);
}

GHashTable *report_stack_cache(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, release);
}

void format_json(const struct page *page, const struct findings *findings)
{
    const struct report *report = findings->report;
    g_autoptr(GHashTable) shared = report_stack_cache();
    json_auto_t *root = json_pack("{si so s[] s[]}", "version", REPORT_VERSION, "summary",
                                  make_summary(findings), "suppressions", "processes");
    for (guint i = 0; i < report->runs->len; i++) {
        const struct ending *run = &g_array_index(report->runs, struct ending, i);
        json_array_append_new(list_in(root, "runs"),
                              json_pack("{ss si}", "command", run->command,
                                        run->signal ? "signal" : "status",
                                        run->signal ? run->signal : run->status));
    }
    for (guint i = 0; i < report->gaps->len; i++)
        json_array_append_new(list_in(root, "gaps"), json_string(report->gaps->pdata[i]));
    for (guint i = 0; i < report->uses->len; i++) {
        const struct use *use = &g_array_index(report->uses, struct use, i);
        json_t *object = json_pack("{ss ss}", "name", use->name, "source", use->source);
        set_count(object, "count", use->count);
        set_amount(object, "", use->amount);
        json_array_append_new(list_in(root, "suppressions"), object);
    }
    for (guint i = 0; i < report->processes->len; i++)
        json_array_append_new(list_in(root, "processes"),
                              make_process(shared, report->processes->pdata[i]));
    json_dumpf(root, page->stream, JSON_INDENT(1));
    fputc('\n', page->stream);
}

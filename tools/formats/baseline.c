/* A baseline, to be kept with the source: one sorted line for each place that leaks, with nothing
 * in it that changes from run to run. */
#include "findings/baseline.h"

#include <string.h>

#include "format.h"

static char *spell(const struct signature *entry)
{
    json_t *stack = json_array();
    for (size_t i = 0; i < entry->shape->count; i++) {
        const struct call *call = &entry->shape->calls[i];
        if (call->vanished)
            json_array_append_new(stack, json_pack("s+", VANISHED_MARK, call->vanished));
        if (i + 1 < entry->shape->count)
            json_array_append_new(stack, json_string(call->name));
    }
    json_auto_t *object = json_pack("{ss so ss* sI}", "program", entry->program, "stack", stack,
                                    "main", *entry->source ? entry->source : NULL, "block_bytes",
                                    (json_int_t)entry->block_bytes);
    return json_dumps(object, 0);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void format_baseline(const struct page *page, const struct findings *findings)
{
    g_autoptr(GArray) entries = baseline_entries(findings->report->processes);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(lines, spell(&g_array_index(entries, struct signature, i)));
    g_ptr_array_sort(lines, compare_lines);
    fprintf(page->stream, "{\"version\": %d, \"baseline\": [\n", BASELINE_VERSION);
    for (guint i = 0; i < lines->len; i++)
        fprintf(page->stream, "%s%s\n", (const char *)lines->pdata[i],
                i + 1 < lines->len ? "," : "");
    fputs("]}\n", page->stream);
}

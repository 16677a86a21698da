#include "saved.h"

#include "common/words.h"

static uint64_t to_count(struct reader *reader, json_int_t number)
{
    if (number < 0)
        reader_complain(reader, "a size or a count", "it is negative");
    return number < 0 ? 0 : (uint64_t)number;
}

static struct amount read_amount(struct reader *reader, const char *where, json_t *object,
                                 const char *format, const char *bytes_key, const char *blocks_key)
{
    json_int_t bytes = 0, blocks = 0;
    reader_unpack(reader, where, object, format, bytes_key, &bytes, blocks_key, &blocks);
    return (struct amount){.bytes = to_count(reader, bytes), .blocks = to_count(reader, blocks)};
}

static void read_parts(struct reader *reader, const char *name, json_t *leak, GArray *parts)
{
    const json_t *list = json_object_get(leak, name);
    FOR_EACH_ITEM (item, reader, name, list) {
        json_t *object = item.value;
        struct part part = {.amount =
                                read_amount(reader, name, object, "{sI sI}", "bytes", "blocks"),
                            .stack = reader_stack(reader, json_object_get(object, "stack"))};
        g_array_append_val(parts, part);
    }
}

static struct leak *read_leak(struct reader *reader, json_t *object)
{
    struct leak *leak = leak_new();
    const char *kind = "", *keeper = NULL;
    json_t *stack = NULL, *lost_at = NULL;
    json_int_t ring_length = 0;
    reader_unpack(reader, "a leak", object, "{ss so s?o s?I s?s}", "kind", &kind, "stack", &stack,
                  "lost_at", &lost_at, "ring_length", &ring_length, "kept_by", &keeper);
    if (!leak_kind_parse(kind, &leak->kind))
        reader_complain(reader, "a leak", "the kind is neither direct, cycle nor reachable");
    leak->keeper = leak->kind == LEAK_REACHABLE ? words_keep(keeper) : NULL;
    leak->own = read_amount(reader, "a leak", object, "{sI sI}", "bytes", "blocks");
    if (leak->own.blocks == 0)
        reader_complain(reader, "a leak", "it has no blocks");
    leak->indirect =
        read_amount(reader, "a leak", object, "{s?I s?I}", "indirect_bytes", "indirect_blocks");
    leak->stack = reader_stack(reader, stack);
    leak->lost_at = reader_stack(reader, lost_at);
    read_parts(reader, "holds", object, leak->holds);
    read_parts(reader, "ring", object, leak->ring);
    leak->ring_length = to_count(reader, MAX(ring_length, (json_int_t)leak->ring->len));
    return leak;
}

static void read_leaks(struct reader *reader, const json_t *list, bool known, GPtrArray *leaks)
{
    FOR_EACH_ITEM (item, reader, "leaks", list) {
        struct leak *leak = read_leak(reader, item.value);
        leak->known = known;
        g_ptr_array_add(leaks, leak);
    }
}

static struct error read_error(struct reader *reader, json_t *object)
{
    struct error error = {0};
    const char *kind = "";
    json_int_t bytes = 0, offset = 0, count = 1;
    reader_unpack(reader, "an error", object, "{ss s?I s?I s?I}", "kind", &kind, "bytes", &bytes,
                  "offset", &offset, "count", &count);
    if (!error_kind_parse(kind, &error.kind))
        reader_complain(reader, "an error", "the kind is unknown");
    error.bytes = to_count(reader, bytes);
    error.offset = to_count(reader, offset);
    error.count = to_count(reader, count);
    for (enum moment moment = 0; moment < MOMENTS; moment++)
        error.at[moment] = reader_stack(reader, json_object_get(object, moment_keys[moment]));
    return error;
}

static struct process *read_process(struct reader *reader, json_t *object)
{
    struct process *process = process_new();
    const char *command = NULL, *reason = "no reason was recorded";
    const char *executable = NULL, *left_out = NULL;
    int checked = 0;
    json_t *leaks = NULL, *known = NULL, *notes = NULL;
    reader_unpack(reader, "a process", object, "{si ss sb so s?i s?i s?s s?o s?o s?s s?s}", "pid",
                  &process->pid, "command", &command, "checked", &checked, "leaks", &leaks,
                  "parent", &process->parent, "signal", &process->signal, "reason", &reason,
                  "known_leaks", &known, "notes", &notes, "executable", &executable, "left_out",
                  &left_out);
    process->command = words_keep(command);
    process->executable = words_keep(executable);
    process->left_out = left_out ? words_keep(left_out) : NULL;
    process->unchecked = checked ? NULL : words_keep(reason);
    process->may_reclaim = json_object_get(object, "reclaimed_bytes");
    process->reclaimed = read_amount(reader, "a process", object, "{s?I s?I}", "reclaimed_bytes",
                                     "reclaimed_blocks");
    read_leaks(reader, leaks, false, process->leaks);
    read_leaks(reader, known, true, process->leaks);
    FOR_EACH_ITEM (item, reader, "errors", json_object_get(object, "errors")) {
        const struct error error = read_error(reader, item.value);
        g_array_append_val(process->errors, error);
    }
    FOR_EACH_ITEM (item, reader, "notes", notes)
        process_note(process, reader_string(reader, "notes", item.value));
    return process;
}

static struct use read_use(struct reader *reader, json_t *object)
{
    const char *name = NULL, *source = NULL;
    json_int_t count = 0;
    reader_unpack(reader, "suppressions", object, "{ss ss sI}", "name", &name, "source", &source,
                  "count", &count);
    return (struct use){
        .name = words_keep(name),
        .source = words_keep(source),
        .count = to_count(reader, count),
        .amount = read_amount(reader, "suppressions", object, "{sI sI}", "bytes", "blocks")};
}

static struct ending read_run(struct reader *reader, json_t *object)
{
    struct ending run = {0};
    reader_unpack(reader, "runs", object, "{ss s?i s?i}", "command", &run.command, "status",
                  &run.status, "signal", &run.signal);
    run.command = words_keep(run.command);
    return run;
}

const char *saved_read(struct report *report, struct reader *reader)
{
    reader->kind = "a leak report";
    reader_expect_version(reader, REPORT_VERSION);
    json_t *summary = NULL, *processes = NULL, *uses = NULL, *runs = NULL, *gaps = NULL;
    json_int_t errors = 0;
    reader_unpack(reader, "the outermost object", reader->root, "{so so s?o s?o s?o}", "summary",
                  &summary, "processes", &processes, "suppressions", &uses, "runs", &runs, "gaps",
                  &gaps);
    amount_add(&report->suppressed, read_amount(reader, "the summary", summary, "{s?I s?I}",
                                                "suppressed_bytes", "suppressed_blocks"));
    reader_unpack(reader, "the summary", summary, "{s?I}", "suppressed_errors", &errors);
    report->suppressed_errors = limited_sum(report->suppressed_errors, to_count(reader, errors));
    FOR_EACH_ITEM (item, reader, "processes", processes)
        g_ptr_array_add(report->processes, read_process(reader, item.value));
    FOR_EACH_ITEM (item, reader, "suppressions", uses) {
        const struct use use = read_use(reader, item.value);
        report_add_use(report, &use);
    }
    FOR_EACH_ITEM (item, reader, "runs", runs) {
        const struct ending run = read_run(reader, item.value);
        g_array_append_val(report->runs, run);
    }
    FOR_EACH_ITEM (item, reader, "gaps", gaps)
        g_ptr_array_add(report->gaps, (char *)reader_string(reader, "gaps", item.value));
    return reader->problem;
}

const char *saved_parse(struct report *report, const char *text, size_t length)
{
    struct reader reader = reader_of_text(text, length);
    const char *problem = saved_read(report, &reader);
    reader_free(&reader);
    return problem;
}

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
    for (size_t i = 0; i < reader_length(reader, name, list); i++) {
        json_t *object = json_array_get(list, i);
        struct part part = {.amount =
                                read_amount(reader, name, object, "{sI sI}", "bytes", "blocks"),
                            .stack = reader_stack(reader, json_object_get(object, "stack"))};
        g_array_append_val(parts, part);
    }
}

static struct leak *read_leak(struct reader *reader, json_t *object)
{
    struct leak *leak = leak_new();
    const char *kind = "";
    json_t *stack = NULL, *lost_at = NULL;
    json_int_t ring_length = 0;
    reader_unpack(reader, "a leak", object, "{ss so s?o s?I}", "kind", &kind, "stack", &stack,
                  "lost_at", &lost_at, "ring_length", &ring_length);
    if (!leak_kind_parse(kind, &leak->kind))
        reader_complain(reader, "a leak", "the kind is neither direct nor cycle");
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
    for (size_t i = 0; i < reader_length(reader, "leaks", list); i++) {
        struct leak *leak = read_leak(reader, json_array_get(list, i));
        leak->known = known;
        g_ptr_array_add(leaks, leak);
    }
}

static struct process *read_process(struct reader *reader, json_t *object)
{
    struct process *process = process_new();
    const char *command = NULL, *reason = "no reason was recorded";
    int checked = 0;
    json_t *leaks = NULL, *known = NULL, *notes = NULL;
    reader_unpack(reader, "a process", object, "{si ss sb so s?i s?i s?s s?o s?o}", "pid",
                  &process->pid, "command", &command, "checked", &checked, "leaks", &leaks,
                  "parent", &process->parent, "signal", &process->signal, "reason", &reason,
                  "known_leaks", &known, "notes", &notes);
    process->command = words_keep(command);
    process->unchecked = checked ? NULL : words_keep(reason);
    process->may_reclaim = json_object_get(object, "reclaimed_bytes");
    process->reclaimed = read_amount(reader, "a process", object, "{s?I s?I}", "reclaimed_bytes",
                                     "reclaimed_blocks");
    read_leaks(reader, leaks, false, process->leaks);
    read_leaks(reader, known, true, process->leaks);
    for (size_t i = 0; i < reader_length(reader, "notes", notes); i++) {
        const char *note = NULL;
        reader_unpack(reader, "notes", json_array_get(notes, i), "s", &note);
        process_note(process, words_keep(note));
    }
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

const char *saved_read(struct report *report, json_t *root)
{
    struct reader reader = {.kind = "a leak report"};
    int version = REPORT_VERSION;
    json_t *summary = NULL, *processes = NULL, *uses = NULL;
    reader_unpack(&reader, "the outermost object", root, "{si so so s?o}", "version", &version,
                  "summary", &summary, "processes", &processes, "suppressions", &uses);
    if (version != REPORT_VERSION)
        return words_take(g_strdup_printf("it has version %d, and this Gleaner reads version %d",
                                          version, REPORT_VERSION));
    amount_add(&report->suppressed, read_amount(&reader, "the summary", summary, "{s?I s?I}",
                                                "suppressed_bytes", "suppressed_blocks"));
    for (size_t i = 0; i < reader_length(&reader, "processes", processes); i++)
        g_ptr_array_add(report->processes, read_process(&reader, json_array_get(processes, i)));
    for (size_t i = 0; i < reader_length(&reader, "suppressions", uses); i++) {
        struct use use = read_use(&reader, json_array_get(uses, i));
        report_add_use(report, &use);
    }
    return reader.problem;
}

const char *saved_parse(struct report *report, const char *text, size_t length)
{
    const char *problem = NULL;
    json_auto_t *root = reader_parse(text, length, &problem);
    return root ? saved_read(report, root) : problem;
}

void saved_load(struct report *report, const char *path)
{
    json_auto_t *root = reader_load(path);
    reader_insist(path, saved_read(report, root));
}

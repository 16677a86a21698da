#include "record.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "common/words.h"
#include "runtime.h"

enum { WEIGHT_SCALE = 1024 };

struct parser {
    struct record *record;
    const struct namer *namer;
    GHashTable *modules, *stacks; /* by id */
    struct leak *leak;            /* the last one */
    bool has_process;
    char *rest;          /* of the line, or NULL after its last field */
    const char *problem; /* the first one */
};

static void complain(struct parser *parser, const char *problem)
{
    if (!parser->problem)
        parser->problem = problem;
}

static const char *take_field(struct parser *parser)
{
    const char *field = strsep(&parser->rest, " ");
    if (!field || !*field)
        complain(parser, "a field is missing");
    return field ? field : "";
}

static uint64_t to_number(struct parser *parser, const char *digits, uint64_t most)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(digits, 10, 0, most, &number, NULL))
        complain(parser, "a number is malformed or too large");
    return number;
}

static uint64_t take_number(struct parser *parser, uint64_t most)
{
    return to_number(parser, take_field(parser), most);
}

/* Reads FIRST:SECOND, and returns the first. */
static uint64_t take_pair(struct parser *parser, uint64_t *second, uint64_t most)
{
    char *pair = strsep(&parser->rest, " ");
    uint64_t first = to_number(parser, strsep(&pair, ":"), UINT64_MAX);
    *second = to_number(parser, pair ? pair : "", most);
    return first;
}

static const char *take_string(struct parser *parser)
{
    const char *field = take_field(parser);
    g_autofree char *bytes = g_uri_unescape_string(strcmp(field, "%") == 0 ? "" : field, NULL);
    if (!bytes)
        complain(parser, "a string has a bad escape");
    return words_intern(bytes ? bytes : "");
}

static struct amount take_amount(struct parser *parser)
{
    uint64_t bytes = take_number(parser, INT64_MAX), blocks = take_number(parser, INT64_MAX);
    if (blocks == 0)
        complain(parser, "a leak has no blocks");
    return (struct amount){.bytes = bytes, .blocks = blocks};
}

static const struct stack *find_stack(struct parser *parser, uint64_t id)
{
    const struct stack *stack = g_hash_table_lookup(parser->stacks, GSIZE_TO_POINTER(id));
    if (!stack && id != 0)
        complain(parser, "a stack is used before it is defined");
    return stack ? stack : stack_empty();
}

static void read_token(struct parser *parser)
{
    take_string(parser);
}

static void read_event(struct parser *parser)
{
    static const char *const names[] = {
        [EVENT_START] = "start",     [EVENT_FORK] = "fork",
        [EVENT_EXEC] = "exec",       [EVENT_EXEC_FAILED] = "exec-failed",
        [EVENT_SPAWN] = "spawn",     [EVENT_CHECK] = "check",
        [EVENT_EXIT] = "exit",       [EVENT_TRIAL] = "trial",
        [EVENT_PROFILE] = "profile", [EVENT_ERRORS] = "errors"};
    const char *name = take_field(parser);
    for (enum event event = EVENT_START; event < G_N_ELEMENTS(names); event++)
        if (strcmp(name, names[event]) == 0) {
            parser->record->event = event;
            return;
        }
    complain(parser, "the event is unknown");
}

static void read_process(struct parser *parser)
{
    struct process *process = parser->record->process;
    process->pid = (int)take_number(parser, INT_MAX);
    process->parent = (int)take_number(parser, INT_MAX);
    process->identity = take_number(parser, UINT64_MAX);
    parser->has_process = true;
}

static void read_command(struct parser *parser)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    while (parser->rest)
        g_ptr_array_add(arguments, (char *)take_string(parser));
    g_ptr_array_add(arguments, NULL);
    parser->record->process->command = words_command((char **)arguments->pdata);
}

static void read_child(struct parser *parser)
{
    parser->record->child = (int)take_number(parser, INT_MAX);
}

static void read_path(struct parser *parser)
{
    parser->record->path = take_string(parser);
}

static void read_signal(struct parser *parser)
{
    parser->record->process->signal = (int)take_number(parser, NSIG - 1);
}

static void read_unchecked(struct parser *parser)
{
    parser->record->process->unchecked = words_keep(take_string(parser));
}

static void read_note(struct parser *parser)
{
    process_note(parser->record->process, words_keep(take_string(parser)));
}

static void read_suppressions(struct parser *parser)
{
    parser->record->process->wishes.suppressions = take_string(parser);
}

static void read_options(struct parser *parser)
{
    parser->record->process->wishes.options = take_string(parser);
}

static void read_off(struct parser *parser)
{
    read_unchecked(parser);
    parser->record->process->left_out = words_keep("__lsan_is_turned_off");
}

static void read_program(struct parser *parser)
{
    const char *file = take_string(parser), *executable = take_string(parser);
    const char *operand = take_string(parser);
    const bool is_given_to_shell =
        g_str_has_suffix(file, "sh") && g_str_has_suffix(executable, "sh");
    parser->record->file = is_given_to_shell ? operand : file;
    parser->record->process->executable = words_keep(executable);
}

static void read_module(struct parser *parser)
{
    uint64_t id = take_number(parser, UINT64_MAX);
    struct module *module = g_new(struct module, 1);
    module->build_id = take_string(parser);
    module->path = take_string(parser);
    module->name = take_string(parser);
    if (module->build_id[strspn(module->build_id, "0123456789abcdefABCDEF")])
        complain(parser, "a build id is not hexadecimal");
    if (!g_hash_table_insert(parser->modules, GSIZE_TO_POINTER(id), module))
        complain(parser, "a module is defined twice");
}

/* Reads MODULE:OFFSET. Module 0 has no name, and so has one that is not defined. */
static const struct module *take_place(struct parser *parser, uint64_t *offset)
{
    static const struct module none = {.build_id = "", .path = "", .name = ""};
    const uint64_t id = take_pair(parser, offset, UINT64_MAX);
    const struct module *module = g_hash_table_lookup(parser->modules, GSIZE_TO_POINTER(id));
    if (id && !module)
        complain(parser, "a module is used before it is defined");
    return id && module ? module : &none;
}

static void read_stack(struct parser *parser)
{
    uint64_t id = take_number(parser, UINT64_MAX);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    while (parser->rest && !parser->problem) {
        uint64_t offset = 0;
        const struct module *module = take_place(parser, &offset);
        parser->namer->frames(module, offset, frames);
    }
    g_hash_table_insert(parser->stacks, GSIZE_TO_POINTER(id), (void *)stack_keep(frames));
}

static void read_leak(struct parser *parser)
{
    struct leak *leak = parser->leak = leak_new();
    g_ptr_array_add(parser->record->process->leaks, leak);
    if (!leak_kind_parse(take_field(parser), &leak->kind) || leak->kind == LEAK_REACHABLE)
        complain(parser, "the kind of leak is unknown");
    leak->stack_id = take_number(parser, UINT64_MAX);
    leak->stack = find_stack(parser, leak->stack_id);
    leak->lost_at = find_stack(parser, take_number(parser, UINT64_MAX));
    leak->own = take_amount(parser);
    leak->origin = take_number(parser, UINT64_MAX);
}

static void read_holds(struct parser *parser)
{
    struct part part = {.stack = find_stack(parser, take_number(parser, UINT64_MAX))};
    part.amount = take_amount(parser);
    g_array_append_val(parser->leak->holds, part);
    amount_add(&parser->leak->indirect, part.amount);
}

static void read_ring(struct parser *parser)
{
    parser->leak->ring_length = take_number(parser, INT64_MAX);
    while (parser->rest) {
        struct part part = {.amount.blocks = 1};
        part.stack = find_stack(parser, take_pair(parser, &part.amount.bytes, INT64_MAX));
        g_array_append_val(parser->leak->ring, part);
    }
    if (parser->leak->ring->len > parser->leak->ring_length)
        complain(parser, "a ring has more blocks than its length");
}

static void read_error(struct parser *parser)
{
    static const enum moment moments[] = {MOMENT_ALLOCATED, MOMENT_FREED, MOMENT_FOUND};
    struct error error = {0};
    if (!error_kind_parse(take_field(parser), &error.kind))
        complain(parser, "the kind of error is unknown");
    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++)
        error.at[moments[i]] = find_stack(parser, take_number(parser, UINT64_MAX));
    error.bytes = take_number(parser, INT64_MAX);
    error.offset = take_number(parser, INT64_MAX);
    error.count = take_number(parser, INT64_MAX);
    g_array_append_val(parser->record->process->errors, error);
}

static void read_final(struct parser *parser)
{
    parser->record->is_final = true;
}

static void read_cycles(struct parser *parser)
{
    parser->record->process->cycles = take_number(parser, INT64_MAX);
}

static void read_site(struct parser *parser)
{
    struct loss loss = {.used_at = stack_empty()};
    loss.stack = find_stack(parser, take_number(parser, UINT64_MAX));
    loss.site.path = take_string(parser);
    loss.site.build = take_string(parser);
    loss.site.offset = take_number(parser, UINT64_MAX);
    loss.site.height = take_number(parser, UINT64_MAX);
    loss.site.slot = take_number(parser, UINT64_MAX);
    loss.amount.bytes = take_number(parser, INT64_MAX);
    loss.amount.blocks = take_number(parser, INT64_MAX);
    loss.watched = take_number(parser, loss.amount.bytes);
    /* The build becomes one word of a plan. */
    for (const char *byte = loss.site.build; *byte; byte++)
        if (!g_ascii_isgraph(*byte))
            complain(parser, "a build is not one word");
    g_array_append_val(parser->record->process->losses, loss);
}

static enum touch take_touch(struct parser *parser)
{
    const char *name = take_field(parser);
    for (enum touch touch = TOUCH_READ; touch <= TOUCH_KERNEL; touch++)
        if (strcmp(name, touch_name(touch)) == 0)
            return touch;
    complain(parser, "the kind of use is unknown");
    return TOUCH_NONE;
}

static void read_used(struct parser *parser)
{
    GArray *losses = parser->record->process->losses;
    const enum touch touch = take_touch(parser);
    const struct stack *stack = find_stack(parser, take_number(parser, UINT64_MAX));
    if (losses->len)
        loss_add_use(&g_array_index(losses, struct loss, losses->len - 1), touch, stack);
    else
        complain(parser, "no site comes before it");
}

static void read_reclaimed(struct parser *parser)
{
    struct process *process = parser->record->process;
    process->may_reclaim = true;
    process->reclaimed.bytes = take_number(parser, INT64_MAX);
    process->reclaimed.blocks = take_number(parser, INT64_MAX);
}

static void read_profile(struct parser *parser)
{
    struct sampling *sampling = &parser->record->process->sampling;
    sampling->serial = take_number(parser, UINT32_MAX);
    sampling->mean = take_number(parser, INT64_MAX);
    sampling->time = take_number(parser, INT64_MAX);
}

static const char *name_variable(const struct parser *parser, const struct module *module,
                                 uint64_t offset, bool is_thread_local)
{
    const char *name = parser->namer->variable(module, offset, is_thread_local);
    return name ? name
                : words_format("%s%s+0x%" PRIx64, words_base(module->name),
                               is_thread_local ? ":tls" : "", offset);
}

/* Tells the module too, which has no name unless the keeper is a variable. */
static const char *take_keeper(struct parser *parser, const struct module **owner)
{
    static const char *const fixed[][2] = {{"none", NULL},
                                           {"unknown", "an unknown root"},
                                           {"thread", KEEPER_THREAD},
                                           {"ended", "a thread that has ended"},
                                           {"other", "memory that the program has mapped"}};
    const char *kind = take_field(parser);
    uint64_t place = 0;
    const struct module *module = *owner = take_place(parser, &place);
    if (strcmp(kind, "variable") == 0 || strcmp(kind, "local") == 0)
        return name_variable(parser, module, place, strcmp(kind, "local") == 0);
    if (strcmp(kind, "stack") == 0)
        return place == (uint64_t)parser->record->process->pid
                   ? words_keep("the stack of the main thread")
                   : words_format("the stack of thread %" PRIu64, place);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        if (strcmp(kind, fixed[i][0]) == 0)
            return fixed[i][1] ? words_keep(fixed[i][1]) : NULL;
    complain(parser, "the kind of root is unknown");
    return NULL;
}

static void read_sample(struct parser *parser)
{
    struct sample sample = {.stack = find_stack(parser, take_number(parser, UINT64_MAX))};
    sample.bytes = take_number(parser, INT64_MAX);
    sample.weight = (double)take_number(parser, INT64_MAX) / WEIGHT_SCALE;
    sample.serial = take_number(parser, UINT32_MAX);
    const struct module *owner;
    sample.keeper = take_keeper(parser, &owner);
    g_array_append_val(parser->record->process->samples, sample);
}

static void read_reachable(struct parser *parser)
{
    struct process *process = parser->record->process;
    struct leak *leak = leak_new();
    const struct module *owner;
    leak->kind = LEAK_REACHABLE;
    leak->origin = process->identity;
    leak->stack_id = take_number(parser, UINT64_MAX);
    leak->stack = find_stack(parser, leak->stack_id);
    leak->lost_at = stack_empty();
    leak->own = take_amount(parser);
    leak->keeper = take_keeper(parser, &owner);
    if (!leak->keeper || runtime_owns(leak, owner->name))
        leak_free(leak);
    else
        g_ptr_array_add(process->leaks, leak);
}

static void read_swept(struct parser *parser)
{
    struct part part = {.stack = find_stack(parser, take_number(parser, UINT64_MAX))};
    part.amount.bytes = take_number(parser, INT64_MAX);
    part.amount.blocks = take_number(parser, INT64_MAX) / WEIGHT_SCALE;
    g_array_append_val(parser->record->process->swept, part);
}

static void read_line(struct parser *parser)
{
    static const struct {
        const char *keyword;
        void (*read)(struct parser *parser);
        bool follows_leak;
    } lines[] = {
        {"stack", read_stack, false},
        {"leak", read_leak, false},
        {"holds", read_holds, true},
        {"ring", read_ring, true},
        {"error", read_error, false},
        {"reachable", read_reachable, false},
        {"program", read_program, false},
        {"options", read_options, false},
        {"off", read_off, false},
        {"sample", read_sample, false},
        {"swept", read_swept, false},
        {"profile", read_profile, false},
        {"reclaimed", read_reclaimed, false},
        {"site", read_site, false},
        {"used", read_used, false},
        {"cycles", read_cycles, false},
        {"final", read_final, false},
        {"module", read_module, false},
        {"token", read_token, false},
        {"event", read_event, false},
        {"process", read_process, false},
        {"command", read_command, false},
        {"child", read_child, false},
        {"path", read_path, false},
        {"signal", read_signal, false},
        {"unchecked", read_unchecked, false},
        {"note", read_note, false},
        {"suppressions", read_suppressions, false},
    };
    const char *keyword = take_field(parser);
    size_t i = 0;
    while (i < G_N_ELEMENTS(lines) && strcmp(keyword, lines[i].keyword) != 0)
        i++;
    if (i == G_N_ELEMENTS(lines))
        complain(parser, "the keyword is unknown");
    else if (lines[i].follows_leak && !parser->leak)
        complain(parser, "no leak comes before it");
    else
        lines[i].read(parser);
    if (parser->rest)
        complain(parser, "there are too many fields");
}

/* `text` is what lies between the first line and the last. */
static const char *read_lines(struct parser *parser, char *text)
{
    for (size_t number = 2; *text; number++) {
        parser->rest = strsep(&text, "\n");
        read_line(parser);
        if (parser->problem)
            return words_format("line %zu of the record is bad: %s", number, parser->problem);
    }
    if (parser->record->event == EVENT_NONE || !parser->has_process)
        return "the record does not name its event and its process";
    return NULL;
}

const char *record_parse(struct record *record, const char *text, size_t length,
                         const struct namer *namer)
{
    static const char ending[] = "\nend\n";
    const size_t first = strlen(RECORD_FIRST_LINE), last = strlen(ending);
    if (memcmp(text, RECORD_FIRST_LINE, MIN(length, first)) != 0 || memchr(text, '\0', length))
        return "this is not a raw record of this version of Gleaner";
    if (length < first || memcmp(text + length - last, ending, last) != 0)
        return "the record is truncated";

    *record = (struct record){.process = process_new(), .path = "", .file = ""};
    g_autoptr(GHashTable) modules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    g_autofree char *lines = g_strndup(text + first, length - first - (last - 1));
    struct parser parser = {.record = record, .namer = namer, .modules = modules, .stacks = stacks};
    const char *problem = read_lines(&parser, lines);
    if (problem)
        g_clear_pointer(&record->process, process_free);
    return problem;
}

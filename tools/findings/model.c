#include "model.h"

#include <string.h>

#include "common/words.h"

uint64_t limited_sum(uint64_t one, uint64_t other)
{
    return other > INT64_MAX - one ? INT64_MAX : one + other;
}

void amount_add(struct amount *sum, struct amount more)
{
    sum->bytes = limited_sum(sum->bytes, more.bytes);
    sum->blocks = limited_sum(sum->blocks, more.blocks);
}

const char *amount_words(struct amount amount)
{
    return words_take(g_strconcat(words_count(amount.bytes, "byte"), " in ",
                                  words_count(amount.blocks, "block"), NULL));
}

struct leak *leak_new(void)
{
    struct leak *leak = g_new0(struct leak, 1);
    leak->holds = g_array_new(false, false, sizeof(struct part));
    leak->ring = g_array_new(false, false, sizeof(struct part));
    return leak;
}

void leak_free(void *leak)
{
    struct leak *dying = leak;
    g_array_unref(dying->holds);
    g_array_unref(dying->ring);
    g_free(dying);
}

struct amount leak_total(const struct leak *leak)
{
    struct amount total = leak->own;
    amount_add(&total, leak->indirect);
    return total;
}

const char *leak_kind_name(enum leak_kind kind)
{
    static const char *const names[LEAK_KINDS] = {
        [LEAK_DIRECT] = "direct", [LEAK_CYCLE] = "cycle", [LEAK_REACHABLE] = "reachable"};
    return names[kind];
}

bool leak_kind_parse(const char *name, enum leak_kind *kind)
{
    for (enum leak_kind each = 0; each < LEAK_KINDS; each++)
        if (strcmp(name, leak_kind_name(each)) == 0) {
            *kind = each;
            return true;
        }
    return false;
}

const char *touch_name(enum touch touch)
{
    static const char *const names[] = {[TOUCH_NONE] = "",
                                        [TOUCH_READ] = "read",
                                        [TOUCH_WRITTEN] = "written",
                                        [TOUCH_FREED] = "freed",
                                        [TOUCH_KERNEL] = "kernel"};
    return names[touch];
}

void loss_add_use(struct loss *loss, enum touch touch, const struct stack *used_at)
{
    if (touch != TOUCH_NONE &&
        (loss->touch == TOUCH_NONE || (!loss->used_at->count && used_at->count))) {
        loss->touch = touch;
        loss->used_at = used_at;
    }
}

struct process *process_new(void)
{
    struct process *process = g_new0(struct process, 1);
    process->command = process->executable = words_keep("");
    process->errors = g_array_new(false, false, sizeof(struct error));
    process->notes = g_ptr_array_new();
    process->leaks = g_ptr_array_new_with_free_func(leak_free);
    process->losses = g_array_new(false, false, sizeof(struct loss));
    process->samples = g_array_new(false, false, sizeof(struct sample));
    process->swept = g_array_new(false, false, sizeof(struct part));
    return process;
}

void process_free(void *process)
{
    struct process *dying = process;
    g_ptr_array_unref(dying->notes);
    g_clear_pointer(&dying->known_notes, g_hash_table_unref);
    g_array_unref(dying->errors);
    g_ptr_array_unref(dying->leaks);
    g_array_unref(dying->losses);
    g_array_unref(dying->samples);
    g_array_unref(dying->swept);
    g_free(dying);
}

void process_note(struct process *process, const char *note)
{
    if (!process->known_notes)
        process->known_notes = g_hash_table_new(NULL, NULL);
    if (g_hash_table_add(process->known_notes, (char *)note))
        g_ptr_array_add(process->notes, (char *)note);
}

const char *process_program(const struct process *process)
{
    const char *command = process->command;
    bool is_quoted = *command == '\'';
    return words_take(
        g_strndup(command + is_quoted, strcspn(command + is_quoted, is_quoted ? "'" : " ")));
}

const char *process_name(const struct process *process)
{
    const char *name = words_base(process_program(process));
    return words_keep(g_str_has_prefix(name, "lt-") ? name + strlen("lt-") : name);
}

void process_drop_leaks(struct process *process, bool (*is_unwanted)(struct leak *, void *),
                        void *context)
{
    gsize count = 0;
    void **leaks = g_ptr_array_steal(process->leaks, &count);
    for (gsize i = 0; i < count; i++) {
        if (is_unwanted(leaks[i], context))
            leak_free(leaks[i]);
        else
            g_ptr_array_add(process->leaks, leaks[i]);
    }
    g_free(leaks);
}

struct report *report_new(void)
{
    struct report *report = g_new0(struct report, 1);
    report->processes = g_ptr_array_new_with_free_func(process_free);
    report->runs = g_array_new(false, false, sizeof(struct ending));
    report->gaps = g_ptr_array_new();
    report->use_numbers = g_hash_table_new(NULL, NULL);
    report->uses = g_array_new(false, false, sizeof(struct use));
    return report;
}

void report_free(struct report *report)
{
    g_ptr_array_unref(report->processes);
    g_array_unref(report->runs);
    g_ptr_array_unref(report->gaps);
    g_hash_table_unref(report->use_numbers);
    g_array_unref(report->uses);
    g_free(report);
}

void report_add_use(struct report *report, const struct use *use)
{
    const char *key = words_format("%p %p", (const void *)use->name, (const void *)use->source);
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(report->use_numbers, key));
    if (!number) {
        g_array_append_vals(report->uses, use, 1);
        g_hash_table_insert(report->use_numbers, (char *)key, GUINT_TO_POINTER(report->uses->len));
        return;
    }
    struct use *earlier = &g_array_index(report->uses, struct use, number - 1);
    earlier->count = limited_sum(earlier->count, use->count);
    amount_add(&earlier->amount, use->amount);
}

struct totals report_totals(const struct report *report)
{
    struct totals totals = {0};
    for (guint i = 0; i < report->processes->len; i++) {
        const struct process *process = report->processes->pdata[i];
        bool leaking = false;
        for (guint j = 0; j < process->leaks->len; j++) {
            const struct leak *leak = process->leaks->pdata[j];
            amount_add(leak->known ? &totals.known : &totals.leaked, leak_total(leak));
            leaking |= !leak->known;
        }
        amount_add(&totals.reclaimed, process->reclaimed);
        totals.reclaiming += process->may_reclaim;
        totals.leaking += leaking;
        totals.left_out += process->left_out != NULL;
        totals.unchecked += process->unchecked && !process->left_out;
        for (guint j = 0; j < process->errors->len; j++)
            totals.errors =
                limited_sum(totals.errors, g_array_index(process->errors, struct error, j).count);
    }
    return totals;
}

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
    return kind == LEAK_CYCLE ? "cycle" : "direct";
}

bool leak_kind_parse(const char *name, enum leak_kind *kind)
{
    *kind = strcmp(name, leak_kind_name(LEAK_CYCLE)) == 0 ? LEAK_CYCLE : LEAK_DIRECT;
    return strcmp(name, leak_kind_name(*kind)) == 0;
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
    process->command = words_keep("");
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
    g_ptr_array_unref(dying->leaks);
    g_array_unref(dying->losses);
    g_array_unref(dying->samples);
    g_array_unref(dying->swept);
    g_free(dying);
}

void process_note(struct process *process, const char *note)
{
    if (!g_ptr_array_find(process->notes, note, NULL))
        g_ptr_array_add(process->notes, (char *)note);
}

const char *process_program(const struct process *process)
{
    const char *command = process->command;
    bool is_quoted = *command == '\'';
    return words_take(
        g_strndup(command + is_quoted, strcspn(command + is_quoted, is_quoted ? "'" : " ")));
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
    report->uses = g_array_new(false, false, sizeof(struct use));
    return report;
}

void report_free(struct report *report)
{
    g_ptr_array_unref(report->processes);
    g_array_unref(report->uses);
    g_free(report);
}

void report_add_use(struct report *report, const struct use *use)
{
    for (guint i = 0; i < report->uses->len; i++) {
        struct use *earlier = &g_array_index(report->uses, struct use, i);
        if (earlier->name == use->name && earlier->source == use->source) {
            earlier->count = limited_sum(earlier->count, use->count);
            amount_add(&earlier->amount, use->amount);
            return;
        }
    }
    g_array_append_vals(report->uses, use, 1);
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
        totals.unchecked += process->unchecked != NULL;
    }
    return totals;
}

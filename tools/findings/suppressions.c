#include "suppressions.h"

#include <string.h>

#include "common/input.h"
#include "common/message.h"
#include "common/words.h"
#include "matching.h"
#include "options/options.h"
#include "selection.h"

enum { MOST_MEBIBYTES = 16 };

struct set {
    GArray *rules;
    const char *problem;
    GHashTable *verdicts[TARGETS]; /* for each target: from a stack to its rule, or NULL */
};

struct pass {
    struct report *report;
    const struct process *process;
};

static struct set *new_set(void)
{
    struct set *set = g_new0(struct set, 1);
    set->rules = rules_new();
    for (enum target target = 0; target < TARGETS; target++)
        set->verdicts[target] = g_hash_table_new(NULL, NULL);
    return set;
}

/* Returns the set of rules that `text`, from the file `name`, holds. With a NULL text, returns the
 * set that all processes share. */
static struct set *find_set(const char *text, const char *name)
{
    static GHashTable *sets;
    if (!sets)
        sets = g_hash_table_new(NULL, NULL);
    struct set *set = g_hash_table_lookup(sets, text);
    if (!set) {
        set = new_set();
        if (text)
            set->problem = rules_parse(set->rules, text, strlen(text), name);
        g_hash_table_insert(sets, (char *)text, set);
    }
    return set;
}

static struct set *shared_set(void)
{
    return find_set(NULL, NULL);
}

static struct set *compiled_set(const struct process *process)
{
    return find_set(process->wishes.suppressions, "__lsan_default_suppressions");
}

void suppressions_load(const char *path)
{
    g_autoptr(GString) text = input_read_file(path, MOST_MEBIBYTES, "the suppressions file");
    const char *problem = rules_parse(shared_set()->rules, text->str, text->len, path);
    if (problem)
        die(EXIT_GLEANER_FAILED, "%s", problem);
}

bool suppressions_adopt(struct process *process, const char *path, const char *name)
{
    g_autoptr(GString) text = input_try_file(path, MOST_MEBIBYTES);
    if (!text)
        return false;
    process->wishes.adopted_suppressions = words_intern(text->str);
    const char *problem = find_set(process->wishes.adopted_suppressions, name)->problem;
    if (problem)
        process_note(process, problem);
    return true;
}

static const struct rule *search_set(struct set *set, const struct stack *stack, enum target target)
{
    void *found = NULL;
    if (g_hash_table_lookup_extended(set->verdicts[target], stack, NULL, &found))
        return found;
    for (guint i = 0; i < set->rules->len && !found; i++) {
        struct rule *rule = &g_array_index(set->rules, struct rule, i);
        if ((rule->targets & 1U << target) && rule_matches(rule, stack))
            found = rule;
    }
    g_hash_table_insert(set->verdicts[target], (void *)stack, found);
    return found;
}

static const struct rule *rule_for_stack(const struct process *process, const struct stack *stack,
                                         enum target target)
{
    struct set *const sets[] = {shared_set(), find_set(process->wishes.adopted_suppressions, NULL),
                                compiled_set(process)};
    const struct rule *rule = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(sets) && !rule; i++)
        rule = search_set(sets[i], stack, target);
    return rule;
}

/* The result lasts until the next call. */
static const struct rule *rule_for_program(const struct process *process)
{
    static struct rule rule;
    rule.name = words_keep(words_base(process_program(process)));
    rule.source = selection_reason(process);
    return rule.source ? &rule : NULL;
}

/* A rule that matches any block of a ring hides the whole leak, since each block keeps all the
 * others. */
static const struct rule *rule_for_leak(const struct process *process, const struct leak *leak)
{
    const struct rule *rule = rule_for_program(process);
    if (!rule)
        rule = rule_for_stack(process, leak->stack,
                              leak->kind == LEAK_REACHABLE ? TARGET_REACHABLE : TARGET_DEFINITE);
    for (guint i = 0; i < leak->ring->len && !rule; i++)
        rule = rule_for_stack(process, g_array_index(leak->ring, struct part, i).stack,
                              TARGET_DEFINITE);
    return rule;
}

/* A bad free counts in any program, since glibc would have ended that. */
static const struct rule *rule_for_error(const struct process *process, const struct error *error)
{
    if (error_is_bad_free(error))
        return rule_for_stack(process, error_stack(error), TARGET_FREE);
    const struct rule *rule = rule_for_program(process);
    return rule ? rule : rule_for_stack(process, error_stack(error), TARGET_WRITE);
}

bool suppressions_hide_error(const struct process *process, const struct error *error)
{
    return rule_for_error(process, error) != NULL;
}

bool suppressions_hide_leak(const struct process *process, const struct leak *leak)
{
    return rule_for_leak(process, leak) != NULL;
}

static void count_use(struct report *report, const struct rule *rule, struct amount amount)
{
    amount_add(&report->suppressed, amount);
    report_add_use(report, &(struct use){rule->name, rule->source, .count = 1, .amount = amount});
}

static void hide_parts(const struct pass *pass, struct leak *leak)
{
    guint kept = 0;
    for (guint i = 0; i < leak->holds->len; i++) {
        struct part part = g_array_index(leak->holds, struct part, i);
        const struct rule *rule = rule_for_stack(pass->process, part.stack, TARGET_INDIRECT);
        if (rule) {
            count_use(pass->report, rule, part.amount);
            leak->indirect.bytes -= MIN(leak->indirect.bytes, part.amount.bytes);
            leak->indirect.blocks -= MIN(leak->indirect.blocks, part.amount.blocks);
        } else {
            g_array_index(leak->holds, struct part, kept++) = part;
        }
    }
    g_array_set_size(leak->holds, kept);
}

static bool hide(struct leak *leak, void *context)
{
    const struct pass *pass = context;
    const struct rule *rule = rule_for_leak(pass->process, leak);
    if (rule)
        count_use(pass->report, rule, leak_total(leak));
    else
        hide_parts(pass, leak);
    return rule != NULL;
}

static void hide_errors(struct report *report, struct process *process)
{
    guint kept = 0;
    for (guint i = 0; i < process->errors->len; i++) {
        const struct error error = g_array_index(process->errors, struct error, i);
        const struct rule *rule = rule_for_error(process, &error);
        if (rule) {
            report->suppressed_errors = limited_sum(report->suppressed_errors, error.count);
            report_add_use(report, &(struct use){rule->name, rule->source, .count = error.count});
        } else {
            g_array_index(process->errors, struct error, kept++) = error;
        }
    }
    g_array_set_size(process->errors, kept);
}

void suppressions_apply(struct report *report)
{
    for (guint i = 0; i < report->processes->len; i++) {
        struct process *process = report->processes->pdata[i];
        const char *problem = compiled_set(process)->problem;
        if (problem)
            process_note(process, problem);
        process_drop_leaks(process, hide, &(struct pass){report, process});
        hide_errors(report, process);
    }
}

#include "suppressions.h"

#include <stdlib.h>
#include <string.h>

#include "command/message.h"
#include "input.h"
#include "matching.h"
#include "runtime/options.h"
#include "words.h"

enum { MOST_MEBIBYTES = 16 };

struct set {
    GArray *rules;
    const char *problem;
    GHashTable *verdicts[KIND_INDIRECT + 1]; /* for each kind: from a stack to its rule, or NULL */
};

struct pass {
    struct report *report;
    const struct process *process;
};

/* The set for a program's own text, or for NULL that of the files. */
static struct set *find_set(const char *text)
{
    static GHashTable *sets;
    if (!sets)
        sets = g_hash_table_new(NULL, NULL);
    struct set *set = g_hash_table_lookup(sets, text);
    if (!set) {
        set = g_new0(struct set, 1);
        set->rules = rules_new();
        set->verdicts[KIND_DEFINITE] = g_hash_table_new(NULL, NULL);
        set->verdicts[KIND_INDIRECT] = g_hash_table_new(NULL, NULL);
        if (text)
            set->problem =
                rules_parse(set->rules, text, strlen(text), "__lsan_default_suppressions");
        g_hash_table_insert(sets, (char *)text, set);
    }
    return set;
}

void suppressions_load(const char *path)
{
    g_autoptr(GString) text = input_read_file(path, MOST_MEBIBYTES, "the suppressions file");
    const char *problem = rules_parse(find_set(NULL)->rules, text->str, text->len, path);
    if (problem)
        die(EXIT_GLEANER_FAILED, "%s", problem);
}

void suppressions_load_from_environment(void)
{
    const char *options = getenv("LSAN_OPTIONS");
    if (!options)
        return;
    g_autoptr(GRegex) setting =
        g_regex_new("([^=:,\\s]+)=(?|\"([^\"]*)\"|'([^']*)'|([^:,\\s]*))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *path = "";
    for (g_regex_match(setting, options, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        if (strcmp(name, "suppressions") == 0)
            path = g_intern_string(value);
    }
    if (*path)
        suppressions_load(path);
}

static const struct rule *search_set(struct set *set, const struct stack *stack, unsigned kind)
{
    void *found = NULL;
    if (g_hash_table_lookup_extended(set->verdicts[kind], stack, NULL, &found))
        return found;
    for (guint i = 0; i < set->rules->len && !found; i++) {
        struct rule *rule = &g_array_index(set->rules, struct rule, i);
        if ((rule->kinds & kind) && rule_matches(rule, stack))
            found = rule;
    }
    g_hash_table_insert(set->verdicts[kind], (void *)stack, found);
    return found;
}

static const struct rule *rule_for_stack(const struct process *process, const struct stack *stack,
                                         unsigned kind)
{
    const struct rule *rule = search_set(find_set(NULL), stack, kind);
    return rule ? rule : search_set(find_set(process->suppressions), stack, kind);
}

/* Any block of a ring holds all the others. */
static const struct rule *rule_for_leak(const struct process *process, const struct leak *leak)
{
    const struct rule *rule = rule_for_stack(process, leak->stack, KIND_DEFINITE);
    for (guint i = 0; i < leak->ring->len && !rule; i++)
        rule =
            rule_for_stack(process, g_array_index(leak->ring, struct part, i).stack, KIND_DEFINITE);
    return rule;
}

bool suppressions_hide(const struct process *process, const struct leak *leak)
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
        const struct rule *rule = rule_for_stack(pass->process, part.stack, KIND_INDIRECT);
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

void suppressions_apply(struct report *report)
{
    for (guint i = 0; i < report->processes->len; i++) {
        struct process *process = report->processes->pdata[i];
        const char *problem = find_set(process->suppressions)->problem;
        if (problem)
            process_note(process, problem);
        process_drop_leaks(process, hide, &(struct pass){report, process});
    }
}

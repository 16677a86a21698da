#include "suppressions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/input.h"
#include "common/message.h"
#include "common/words.h"
#include "matching.h"
#include "options/options.h"

#define SANITIZER_VARIABLE "LSAN_OPTIONS"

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

static GSList *only_patterns, *skip_patterns;

static struct set *new_set(void)
{
    struct set *set = g_new0(struct set, 1);
    set->rules = rules_new();
    set->verdicts[KIND_DEFINITE] = g_hash_table_new(NULL, NULL);
    set->verdicts[KIND_INDIRECT] = g_hash_table_new(NULL, NULL);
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
    return find_set(process->suppressions, "__lsan_default_suppressions");
}

void suppressions_load(const char *path)
{
    g_autoptr(GString) text = input_read_file(path, MOST_MEBIBYTES, "the suppressions file");
    const char *problem = rules_parse(shared_set()->rules, text->str, text->len, path);
    if (problem)
        die(EXIT_GLEANER_FAILED, "%s", problem);
}

/* Returns "" if the options name no file. */
static const char *path_in(const char *options)
{
    g_autoptr(GRegex) setting =
        g_regex_new("([^=:,\\s]+)=(?|\"([^\"]*)\"|'([^']*)'|([^:,\\s]*))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *path = "";
    for (g_regex_match(setting, options, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        if (strcmp(name, "suppressions") == 0)
            path = words_intern(value);
    }
    return path;
}

static const char *own_path(void)
{
    const char *options = getenv(SANITIZER_VARIABLE);
    return options ? path_in(options) : "";
}

void suppressions_load_from_environment(void)
{
    const char *path = own_path();
    if (*path)
        suppressions_load(path);
}

static const char *path_of_process(int pid)
{
    g_autofree char *name = g_strdup_printf("/proc/%d/environ", pid), *variables = NULL;
    gsize length = 0;
    g_file_get_contents(name, &variables, &length, NULL);
    for (gsize at = 0; at < length; at += strlen(variables + at) + 1)
        if (g_str_has_prefix(variables + at, SANITIZER_VARIABLE "="))
            return path_in(variables + at + strlen(SANITIZER_VARIABLE "="));
    return "";
}

void suppressions_adopt(struct process *process, int pid)
{
    const char *path = process->leaks->len ? path_of_process(pid) : "";
    if (!*path || strcmp(path, own_path()) == 0)
        return;
    g_autofree char *reachable =
        *path == '/' ? g_strdup(path) : g_strdup_printf("/proc/%d/cwd/%s", pid, path);
    g_autoptr(GString) text = input_try_file(reachable, MOST_MEBIBYTES);
    if (!text) {
        process_note(process, words_take(g_strdup_printf(
                                  "cannot read %s, which its " SANITIZER_VARIABLE " names", path)));
        return;
    }
    process->adopted_suppressions = words_intern(text->str);
    const char *problem = find_set(process->adopted_suppressions, path)->problem;
    if (problem)
        process_note(process, problem);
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
    struct set *const sets[] = {shared_set(), find_set(process->adopted_suppressions, NULL),
                                compiled_set(process)};
    const struct rule *rule = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(sets) && !rule; i++)
        rule = search_set(sets[i], stack, kind);
    return rule;
}

void suppressions_only(const char *pattern)
{
    only_patterns = g_slist_prepend(only_patterns, (char *)pattern);
}

void suppressions_skip(const char *pattern)
{
    skip_patterns = g_slist_prepend(skip_patterns, (char *)pattern);
}

static bool is_named(const GSList *patterns, const struct process *process)
{
    for (; patterns; patterns = patterns->next) {
        const char *program = process_program(process);
        if (fnmatch(patterns->data, program, 0) == 0 ||
            fnmatch(patterns->data, words_base(program), 0) == 0)
            return true;
    }
    return false;
}

/* The result lasts until the next call. */
static const struct rule *rule_for_program(const struct process *process)
{
    static struct rule rule;
    bool is_skipped = is_named(skip_patterns, process);
    if (!is_skipped && (!only_patterns || is_named(only_patterns, process)))
        return NULL;
    rule.name = words_keep(words_base(process_program(process)));
    rule.source = words_keep(is_skipped ? "--skip" : "--only");
    return &rule;
}

/* A rule that matches any block of a ring hides the whole leak, since each block keeps all the
 * others. */
static const struct rule *rule_for_leak(const struct process *process, const struct leak *leak)
{
    const struct rule *rule = rule_for_program(process);
    if (!rule)
        rule = rule_for_stack(process, leak->stack, KIND_DEFINITE);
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
    bool any_chosen = !only_patterns;
    for (guint i = 0; i < report->processes->len; i++) {
        struct process *process = report->processes->pdata[i];
        const char *problem = compiled_set(process)->problem;
        if (problem)
            process_note(process, problem);
        process_drop_leaks(process, hide, &(struct pass){report, process});
        any_chosen = any_chosen || is_named(only_patterns, process);
    }
    if (!any_chosen)
        warning("no program matches --only, so no leak can count");
}

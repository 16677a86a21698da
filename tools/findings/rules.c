#include "rules.h"

#include <string.h>

#include "common/words.h"

enum { QUOTED_WIDTH = 60 };

struct reader {
    char *rest;
    const char *file;
    size_t number;
    char *line; /* the last one taken, or NULL at the end */
};

static void clear_rule(void *element)
{
    struct rule *rule = element;
    g_clear_pointer(&rule->steps, g_array_unref);
}

GArray *rules_new(void)
{
    GArray *rules = g_array_new(false, false, sizeof(struct rule));
    g_array_set_clear_func(rules, clear_rule);
    return rules;
}

/* Moves to the next line that is neither blank nor a comment. */
static bool advance(struct reader *reader)
{
    while ((reader->line = strsep(&reader->rest, "\n"))) {
        reader->number++;
        g_strstrip(reader->line);
        if (*reader->line && *reader->line != '#')
            return true;
    }
    return false;
}

static bool is_at(const struct reader *reader, const char *line)
{
    return strcmp(reader->line, line) == 0;
}

static const char *position(const struct reader *reader)
{
    return words_format("%s:%zu", reader->file, reader->number);
}

static const char *expected(const struct reader *reader, const char *what)
{
    return words_format("%s: expected %s, not '%s'", position(reader), what,
                        words_shorten(words_keep(reader->line), QUOTED_WIDTH));
}

/* Escapes the characters in `literal`, to which fnmatch would give a meaning. */
static const char *make_pattern(const char *before, const char *text, size_t length,
                                const char *after, const char *literal)
{
    GString *pattern = g_string_new(before);
    for (size_t i = 0; i < length; i++) {
        if (strchr(literal, text[i]))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, text[i]);
    }
    g_string_append(pattern, after);
    return words_take(g_string_free(pattern, false));
}

static const char *read_sanitizer_line(struct reader *reader, struct rule *rule)
{
    static const char prefix[] = "leak:";
    if (!g_str_has_prefix(reader->line, prefix) || is_at(reader, prefix))
        return expected(reader, "'leak:PATTERN' or '{'");
    rule->name = words_keep(reader->line);
    const char *text = rule->name + strlen(prefix);
    bool anchored = *text == '^';
    text += anchored;
    size_t length = strcspn(text, "$");
    rule->pattern =
        make_pattern(anchored ? "" : "*", text, length, text[length] ? "" : "*", "\\[?");
    return NULL;
}

bool rules_parse_kinds(const char *list, unsigned *kinds)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } sets[] = {{"definite", 1 << TARGET_DEFINITE},
                {"indirect", 1 << TARGET_INDIRECT},
                {"all", ALL_LEAKS},
                {"possible", 1 << TARGET_REACHABLE},
                {"reachable", 1 << TARGET_REACHABLE},
                {"none", 0}};
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    *kinds = 0;
    for (char **name = names; *name; name++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(sets) && strcmp(g_strstrip(*name), sets[i].name) != 0)
            i++;
        if (i == G_N_ELEMENTS(sets))
            return false;
        *kinds |= sets[i].kinds;
    }
    return *names != NULL;
}

static bool parse_step(const char *line, struct step *step)
{
    static const char *const prefixes[] = {
        [STEP_FUNCTION] = "fun:", [STEP_OBJECT] = "obj:", [STEP_SOURCE] = "src:"};
    *step = (struct step){.type = STEP_FUNCTION};
    while (step->type < STEP_ANY_FRAMES && !g_str_has_prefix(line, prefixes[step->type]))
        step->type++;
    if (step->type == STEP_ANY_FRAMES)
        return strcmp(line, "...") == 0;

    const char *text = words_keep(line + strlen(prefixes[step->type]));
    /* A version after "@" is dropped, since the symbols in our stacks have none. */
    size_t length = strcspn(text, step->type == STEP_FUNCTION ? "@" : "");
    const char *colon = step->type == STEP_SOURCE ? strrchr(text, ':') : NULL;
    guint64 number = 0;
    if (colon && !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX, &number, NULL))
        return false;
    step->line = (uint32_t)number;
    step->pattern = make_pattern("", text, colon ? (size_t)(colon - text) : length, "", "\\[");
    return true;
}

/* The line is TOOL,TOOL:KIND. */
static unsigned targets_of(const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line, ",:", -1);
    if (strcmp(line, "Gleaner:Write") == 0)
        return 1 << TARGET_WRITE;
    if (!g_strv_contains((const char **)words, "Memcheck"))
        return 0;
    if (g_str_has_suffix(line, ":Free"))
        return 1 << TARGET_FREE;
    return g_str_has_suffix(line, ":Leak") ? ALL_LEAKS : 0;
}

/* Leaves `steps` NULL in an entry for another kind of error. */
static const char *read_valgrind_entry(struct reader *reader, struct rule *rule)
{
    static const char kinds_prefix[] = "match-leak-kinds:";
    const char *unclosed = words_take(g_strconcat(rule->source, ": this '{' has no '}'", NULL));
    if (!advance(reader))
        return unclosed;
    if (is_at(reader, "}"))
        return expected(reader, "the name of the entry");
    rule->name = words_keep(reader->line);
    if (!advance(reader))
        return unclosed;
    if (!strchr(reader->line, ':') || parse_step(reader->line, &(struct step){0}))
        return expected(reader, "a name and then a kind, such as 'Memcheck:Leak'");
    rule->targets = targets_of(reader->line);
    if (rule->targets)
        rule->steps = g_array_new(false, false, sizeof(struct step));

    while (advance(reader) && !is_at(reader, "{")) {
        struct step step;
        if (is_at(reader, "}"))
            return rule->steps && !rule->steps->len ? expected(reader, "a frame") : NULL;
        if (!rule->steps)
            continue;
        if (g_str_has_prefix(reader->line, kinds_prefix)) {
            if (!rules_parse_kinds(reader->line + strlen(kinds_prefix), &rule->targets))
                return expected(reader, "all, none, or some of definite, indirect, possible and "
                                        "reachable");
        } else if (parse_step(reader->line, &step)) {
            g_array_append_val(rule->steps, step);
        } else {
            return expected(reader, "'fun:NAME', 'obj:PATH', 'src:FILE[:LINE]', '...' or '}'");
        }
    }
    return unclosed;
}

const char *rules_parse(GArray *rules, const char *text, size_t length, const char *file)
{
    if (memchr(text, '\0', length))
        return words_take(g_strconcat(file, ": this is not UTF-8 text: it has a zero byte", NULL));
    g_autofree char *copy = g_strndup(text, length);
    for (char *cursor = copy; (cursor = strchr(cursor, '\r')); cursor++)
        *cursor = cursor[1] == '\n' ? ' ' : '\n';
    struct reader reader = {.rest = copy, .file = file};
    while (advance(&reader)) {
        struct rule rule = {.source = position(&reader), .targets = ALL_LEAKS};
        const char *problem = is_at(&reader, "{") ? read_valgrind_entry(&reader, &rule)
                                                  : read_sanitizer_line(&reader, &rule);
        if (problem) {
            clear_rule(&rule);
            return problem;
        }
        if (rule.pattern || rule.steps)
            g_array_append_val(rules, rule);
    }
    return NULL;
}

#include "options/options.h"

#include <string.h>

#define FIELD(field, kind) .name = #field, .type = (kind), .offset = offsetof(struct options, field)

const struct option_spec option_specs[] = {
    {FIELD(barrier, OPTION_CHOICE), .values = "auto|mprotect|uffd|none", .initial = "auto",
     .help = "how stores are found while marking; auto is mprotect, or uffd where calls upset "
             "that; none marks in the pause"},
    {FIELD(reclaim, OPTION_CHOICE), .values = "proven|on|cautious|off", .initial = "proven",
     .is_adjustable = true,
     .help = "which lost blocks are reclaimed: of proven leaks, all, all a cycle later, none"},
    {FIELD(plan, OPTION_PATH), .values = "FILE",
     .help = "reclaim only from the sites in this file, which gleaner trial writes"},
    {FIELD(free, OPTION_CHOICE), .values = "now|defer", .initial = "now",
     .help = "defer reuses a freed block only once nothing points to it"},
    {FIELD(growth, OPTION_NUMBER), .values = "PERCENT|auto", .initial = "auto", .minimum = 1,
     .maximum = 10000, .is_adjustable = true,
     .help = "how far the heap may grow over live data; auto is 100, and 60 past 256M"},
    {FIELD(limit, OPTION_SIZE), .values = "SIZE|none|auto", .initial = "auto", .minimum = 1 << 20,
     .maximum = UINT64_C(1) << 47, .is_adjustable = true,
     .help = "a soft ceiling on the heap: collect harder near it; auto follows the cgroup"},
    {FIELD(pause, OPTION_NUMBER), .values = "MICROSECONDS", .initial = "1000", .minimum = 1,
     .maximum = 60000000, .is_adjustable = true, .help = "the budget for one pause"},
    {FIELD(markers, OPTION_NUMBER), .values = "COUNT", .initial = "1", .maximum = 16,
     .help = "marker threads; with 0 the library never starts a thread or a process"},
    {FIELD(stats, OPTION_PATH), .values = "PATH",
     .help = "write statistics there at exit, as JSON; %p is the pid"},
    {FIELD(log, OPTION_PATH), .values = "PATH|stderr|off", .is_adjustable = true,
     .help = "add one line there for each cycle; %p is the pid"},
    {FIELD(sample, OPTION_SIZE), .values = "SIZE|off", .initial = "off", .minimum = 1,
     .maximum = UINT64_C(1) << 30, .is_adjustable = true,
     .help = "keep a stack for about one in so many allocated bytes, for heap profiles"},
    {FIELD(profile, OPTION_PATH), .values = "PATH",
     .help = "write a heap profile there at exit, in the format of its extension; %p is the pid"},
    {FIELD(stress, OPTION_FLAG), .values = "0|1", .initial = "0",
     .help = "run cycles back to back"},
    {FIELD(verify, OPTION_FLAG), .values = "0|1", .initial = "0",
     .help = "check each cycle against a stopped-world mark, and abort on a difference"},
    {FIELD(leaks, OPTION_FLAG), .values = "0|1", .initial = "0",
     .help = "reclaim nothing, keep allocation stacks, and report leaks at exit"},
    {FIELD(reachable, OPTION_FLAG), .values = "0|1", .initial = "0",
     .help = "with leaks: also report the blocks that are still reachable at exit"},
    {FIELD(trial, OPTION_FLAG), .values = "0|1", .initial = "0",
     .help = "as gleaner trial sets it: reclaim nothing, and watch what is lost"},
    {FIELD(control, OPTION_FLAG), .values = "0|1", .initial = "0",
     .help = "answer gleaner ctl, for the same user or root"},
    {FIELD(frames, OPTION_NUMBER), .values = "COUNT", .initial = "64", .minimum = 1, .maximum = 256,
     .help = "with leaks or sample: how much of each stack is kept"},
    {FIELD(exit_code, OPTION_NUMBER), .values = "STATUS", .initial = "23", .maximum = 255,
     .help = "with leaks: the status of a program that leaked and did not fail"},
    {FIELD(suppressions, OPTION_PATH), .values = "PATH",
     .help = "with leaks: a file of leaks not to report"},
    {FIELD(reporter, OPTION_PATH), .values = "PATH",
     .help = "where leak records go; gleaner leaks sets this"},
};
const size_t option_spec_count = sizeof option_specs / sizeof *option_specs;

static const char separators[] = ":, \t\r\n";

static bool equals(const char *string, const char *bytes, size_t count)
{
    return strlen(string) == count && memcmp(string, bytes, count) == 0;
}

static bool parse_choice(const char *choices, const char *value, uint64_t *position)
{
    for (uint64_t i = 0;; i++) {
        size_t length = strcspn(choices, "|");
        if (equals(value, choices, length)) {
            *position = i;
            return true;
        }
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

/* A number's `values` are a placeholder, and then the words for 0 and for OPTION_AUTO, if any. */
static bool parse_word(const struct option_spec *spec, const char *value, uint64_t *result)
{
    uint64_t position;
    if (!parse_choice(spec->values, value, &position) || position == 0)
        return false;
    *result = position == 1 ? 0 : OPTION_AUTO;
    return true;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Returns false if there are none, or they exceed `most`. */
static bool take_digits(const char **cursor, uint64_t most, uint64_t *number)
{
    const char *start = *cursor;
    for (*number = 0; is_digit(**cursor) && *number <= most; ++*cursor)
        *number = *number * 10 + (uint64_t)(**cursor - '0');
    return *cursor != start && *number <= most;
}

static bool parse_count(const struct option_spec *spec, const char *value, uint64_t *result)
{
    return take_digits(&value, spec->maximum, result) && !*value && *result >= spec->minimum;
}

static bool take_letter(const char **cursor, char lower_case)
{
    const bool is_there = (**cursor | ('a' - 'A')) == lower_case;
    *cursor += is_there;
    return is_there;
}

/* K, KB and KiB are all 1024, in either case. Returns 0 for anything that is not a unit. */
static uint64_t parse_unit(const char *cursor)
{
    static const char prefixes[] = "kmgt";
    uint64_t unit = 1;
    for (unsigned i = 0; prefixes[i] && unit == 1; i++)
        if (take_letter(&cursor, prefixes[i]))
            unit <<= 10 * (i + 1);
    if (unit > 1)
        take_letter(&cursor, 'i');
    take_letter(&cursor, 'b');
    return *cursor ? 0 : unit;
}

/* The minimum is for a size in bytes, whose unit has most likely been forgotten. */
static bool parse_size(const struct option_spec *spec, const char *value, uint64_t *result)
{
    uint64_t whole;
    if (!take_digits(&value, spec->maximum, &whole))
        return false;
    const bool has_fraction = value[0] == '.' && is_digit(value[1]);
    const char *fraction = value + has_fraction, *end = fraction + strspn(fraction, "0123456789");
    const uint64_t unit = parse_unit(end);
    if (!unit || whole > spec->maximum / unit || (unit == 1 && has_fraction))
        return false;
    uint64_t part = 0;
    while (end > fraction)
        part = (part + unit * (uint64_t)(*--end - '0')) / 10;
    *result = whole * unit + part;
    return *result <= spec->maximum && (unit > 1 || !*result || *result >= spec->minimum);
}

static bool assign(struct options *options, const struct option_spec *spec, const char *value)
{
    void *field = (char *)options + spec->offset;
    switch (spec->type) {
    case OPTION_CHOICE:
    case OPTION_FLAG:
        return parse_choice(spec->values, value, field);
    case OPTION_NUMBER:
        return parse_word(spec, value, field) || parse_count(spec, value, field);
    case OPTION_SIZE:
        return parse_word(spec, value, field) || parse_size(spec, value, field);
    case OPTION_PATH:
        if (!*value || strlen(value) >= PATH_MAX)
            return false;
        memcpy(field, value, strlen(value) + 1);
        return true;
    }
    return false;
}

static void describe_values(const struct option_spec *spec, struct text *text)
{
    switch (spec->type) {
    case OPTION_CHOICE:
    case OPTION_FLAG:
        text_add(text, spec->values);
        break;
    case OPTION_NUMBER:
        text_add(text, "a whole number from ");
        text_add_decimal(text, spec->minimum);
        text_add(text, " to ");
        text_add_decimal(text, spec->maximum);
        break;
    case OPTION_SIZE:
        text_add(text, "a size such as 512K, 768MB or 1.5G, at most ");
        text_add_decimal(text, spec->maximum >> 30);
        text_add(text, "G");
        break;
    case OPTION_PATH:
        text_add(text, "a path of 1 to ");
        text_add_decimal(text, PATH_MAX - 1);
        text_add(text, " bytes");
        return;
    }
    const char *words = strchr(spec->values, '|');
    if (words && (spec->type == OPTION_NUMBER || spec->type == OPTION_SIZE)) {
        text_add(text, ", or ");
        text_add(text, words + 1);
    }
}

static bool lacks_unit(const struct option_spec *spec, const char *value)
{
    uint64_t bytes;
    return spec->type == OPTION_SIZE && take_digits(&value, spec->minimum, &bytes) &&
           parse_unit(value) == 1;
}

static void add_quoted(struct text *text, const char *bytes, size_t count)
{
    enum { LONGEST = 60 };
    text_add(text, "'");
    text_add_bytes(text, bytes, count < LONGEST ? count : LONGEST);
    text_add(text, count > LONGEST ? "...'" : "'");
}

static const struct option_spec *find_spec(const char *name, size_t length, struct text *error)
{
    for (size_t i = 0; i < option_spec_count; i++)
        if (equals(option_specs[i].name, name, length))
            return &option_specs[i];
    text_add(error, "unknown option ");
    add_quoted(error, name, length);
    for (size_t i = 0; i < option_spec_count; i++) {
        text_add(error, i ? ", " : "; the options are ");
        text_add(error, option_specs[i].name);
    }
    return NULL;
}

void options_describe_adjustable(const char *refused, struct text *error)
{
    add_quoted(error, refused, strlen(refused));
    text_add(error, " cannot change in a running process; these can:");
    for (size_t i = 0; i < option_spec_count; i++) {
        if (option_specs[i].is_adjustable) {
            text_add(error, " ");
            text_add(error, option_specs[i].name);
        }
    }
}

/* Copies a value without its quotes. Returns where it ends, or NULL if a quote stays open. */
static const char *read_value(const char *cursor, struct text *value)
{
    char quote = '\0';
    for (; *cursor && (quote || !strchr(separators, *cursor)); cursor++) {
        if (*cursor == quote)
            quote = '\0';
        else if (!quote && (*cursor == '"' || *cursor == '\''))
            quote = *cursor;
        else
            text_add_bytes(value, cursor, 1);
    }
    return quote ? NULL : cursor;
}

/* Returns where the setting ends, or NULL if it is bad. */
static const char *parse_setting(struct options *options, const char *cursor, bool is_running,
                                 struct text *error)
{
    size_t length = 0;
    while (cursor[length] != '=' && !strchr(separators, cursor[length]))
        length++;
    const struct option_spec *spec = find_spec(cursor, length, error);
    if (!spec)
        return NULL;
    if (is_running && !spec->is_adjustable) {
        options_describe_adjustable(spec->name, error);
        return NULL;
    }

    struct text value = TEXT(PATH_MAX + 1);
    cursor += length;
    if (*cursor == '=')
        cursor = read_value(cursor + 1, &value);
    else if (spec->type == OPTION_FLAG)
        text_add(&value, "1");
    if (cursor && assign(options, spec, value.bytes))
        return cursor;

    text_add(error, "bad value ");
    add_quoted(error, value.bytes, value.length);
    text_add(error, " for option '");
    text_add(error, spec->name);
    text_add(error, "': ");
    if (lacks_unit(spec, value.bytes))
        text_add(error, "so few bytes are too small to be meant; ");
    text_add(error, "expected ");
    if (cursor)
        describe_values(spec, error);
    else
        text_add(error, "a closing quote");
    return NULL;
}

void options_set_defaults(struct options *options)
{
    for (size_t i = 0; i < option_spec_count; i++)
        if (option_specs[i].initial &&
            (option_specs[i].type == OPTION_NUMBER || option_specs[i].type == OPTION_SIZE))
            assign(options, &option_specs[i], option_specs[i].initial);
}

static bool parse(struct options *options, const char *settings, bool is_running,
                  struct text *error)
{
    while (settings) {
        settings += strspn(settings, separators);
        if (!*settings)
            return true;
        settings = parse_setting(options, settings, is_running, error);
    }
    return false;
}

bool options_parse(struct options *options, const char *settings, struct text *error)
{
    return parse(options, settings, false, error);
}

bool options_adjust(struct options *options, const char *settings, struct text *error)
{
    return parse(options, settings, true, error);
}

bool options_find_word(const struct option_spec *spec, uint64_t value, struct text *word)
{
    uint64_t position = value;
    if (spec->type != OPTION_CHOICE)
        position = value == 0 ? 1 : value == OPTION_AUTO ? 2 : UINT64_MAX;
    const char *rest = spec->type == OPTION_FLAG ? NULL : spec->values;
    for (; rest && position; position--)
        rest = strchr(rest, '|') ? strchr(rest, '|') + 1 : NULL;
    if (rest)
        text_add_bytes(word, rest, strcspn(rest, "|"));
    return rest;
}

#include "policy/plan.h"

#include <fcntl.h>
#include <string.h>

#include "containers/arena.h"
#include "heap/classes.h"
#include "options/options.h"
#include "os/report.h"
#include "os/syscall.h"
#include "sites/build.h"

enum { PLAN_VERSION = 1, MOST_BYTES = 1 << 20, MOST_LISTED = 8192, READ_BYTES = 1 << 14 };

static const char blanks[] = " \t", digits[] = "0123456789abcdef";
static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char no_heading[] = "not a plan: it must begin with 'gleaner-plan 1'";

/* The plan's strings are cut out of the file's text where they stand. */
static struct table contents, module_table, site_table;

struct parser {
    const char *path;
    size_t line;
    char *rest; /* of the line */
    bool has_heading;
    struct plan plan;
};

static _Noreturn void give_up(void)
{
    os_syscall(SYS_exit_group, EXIT_GLEANER_FAILED);
    __builtin_trap();
}

static _Noreturn void refuse_file(const char *path, long result)
{
    report_file_error("read the plan", result, path);
    give_up();
}

static _Noreturn void refuse(const struct parser *parser, const char *cause)
{
    enum { LONGEST_PATH = 400 };
    const size_t length = strlen(parser->path), excess = length - min_size(length, LONGEST_PATH);
    struct text message = TEXT(600);
    text_add(&message, excess ? "..." : "");
    text_add(&message, parser->path + excess);
    if (parser->line) {
        text_add(&message, ":");
        text_add_decimal(&message, parser->line);
    }
    text_add(&message, ": ");
    text_add(&message, cause);
    report(message.bytes);
    give_up();
}

static void *reserve(const struct parser *parser, struct table *table, size_t bytes, size_t most)
{
    if (!table_reserve(table, bytes, most))
        refuse_file(parser->path, -ENOMEM);
    return table->base;
}

/* Returns its size. A zero follows it. Signals are blocked, so we must not wait for a FIFO. */
static size_t read_contents(const struct parser *parser)
{
    const long file = os_syscall(SYS_openat, AT_FDCWD, parser->path,
                                 O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        refuse_file(parser->path, file);
    size_t size = 0;
    for (long count = 1; count;) {
        char *bytes = reserve(parser, &contents, size + READ_BYTES, (size_t)2 * MOST_BYTES);
        count = os_syscall(SYS_read, file, bytes + size, READ_BYTES);
        if (count < 0)
            refuse_file(parser->path, count);
        size += (size_t)count;
        if (size > MOST_BYTES)
            refuse(parser, "too large: a plan has at most 1 MiB");
    }
    os_syscall(SYS_close, file);
    return size;
}

/* Returns "" at the end of the line, and at a comment. */
static const char *take_word(struct parser *parser)
{
    char *word = parser->rest + strspn(parser->rest, blanks);
    char *end = word + strcspn(word, " \t#");
    parser->rest = *end && *end != '#' ? end + 1 : end;
    *end = '\0';
    return word;
}

static bool takes(struct parser *parser, const char *word)
{
    return strcmp(take_word(parser), word) == 0;
}

static bool parse_number(const char *word, unsigned base, uint64_t most, uint64_t *number)
{
    *number = 0;
    for (const char *next = word; *next; next++) {
        const char *digit = memchr(digits, *next >= 'A' ? *next | ('a' - 'A') : *next, base);
        if (!digit || *number > (most - (uint64_t)(digit - digits)) / base)
            return false;
        *number = *number * base + (uint64_t)(digit - digits);
    }
    return *word;
}

static void parse_heading(struct parser *parser, const char *keyword)
{
    uint64_t version;
    if (strcmp(keyword, "gleaner-plan") != 0 ||
        !parse_number(take_word(parser), 10, UINT64_MAX, &version))
        refuse(parser, no_heading);
    if (version > PLAN_VERSION)
        refuse(parser, "the plan is of a later version than this Gleaner reads, which is 1; "
                       "upgrade Gleaner, or repeat the trial");
    if (version != PLAN_VERSION || !takes(parser, ""))
        refuse(parser, no_heading);
    parser->has_heading = true;
}

static bool is_build(const char *word)
{
    const size_t prefix = strlen(BUILD_CODE_PREFIX);
    const char *hex = strncmp(word, BUILD_CODE_PREFIX, prefix) == 0 ? word + prefix : word;
    return *hex && !hex[strspn(hex, digits)] && strlen(word) < BUILD_ID_TEXT_BYTES;
}

static void parse_module(struct parser *parser)
{
    struct plan *plan = &parser->plan;
    const char *build = take_word(parser), *path = parser->rest + strspn(parser->rest, blanks);
    if (!is_build(build))
        refuse(parser, "expected a build after 'module': lower-case hex, or 'code-' and that");
    if (!*path)
        refuse(parser, "expected a path after the module's build");
    const size_t size = sizeof *plan->modules;
    plan->modules =
        reserve(parser, &module_table, (plan->module_count + 1) * size, MOST_BYTES / 8 * size);
    plan->modules[plan->module_count++] = (struct plan_module){.build = build, .path = path};
}

static void parse_site(struct parser *parser)
{
    struct plan *plan = &parser->plan;
    if (!plan->module_count)
        refuse(parser, "a site must come after a 'module' line");
    if (plan->site_count == MOST_LISTED)
        refuse(parser, "too many sites: a plan has at most 8,192");

    uint64_t offset, height, slot;
    const char *word = take_word(parser);
    if (strncmp(word, "0x", 2) != 0 || !parse_number(word + 2, 16, UINT64_MAX, &offset))
        refuse(parser, "expected an offset after 'site': 0x and up to 64 bits of hex");
    if (!takes(parser, "height") || !parse_number(take_word(parser), 10, UINT16_MAX, &height))
        refuse(parser, "expected 'height' and a number from 0 to 65535 after the offset");
    if (!takes(parser, "slot") || !parse_number(take_word(parser), 10, LARGEST_SLOT, &slot))
        refuse(parser, "expected 'slot' and a number from 0 to 32768 after the height");
    if (!takes(parser, ""))
        refuse(parser, "expected the end of the line, or a comment that begins with '#'");

    const size_t size = sizeof *plan->sites;
    plan->sites = reserve(parser, &site_table, (plan->site_count + 1) * size, MOST_LISTED * size);
    plan->sites[plan->site_count++] = (struct plan_site){&plan->modules[plan->module_count - 1],
                                                         offset, (uint32_t)slot, (uint16_t)height};
}

static void parse_line(struct parser *parser, char *start, char *end)
{
    parser->line++;
    if (memchr(start, '\0', (size_t)(end - start)))
        refuse(parser, "a zero byte: a plan is text, in UTF-8");
    while (end > start && strchr(" \t\r", end[-1]))
        end--;
    *end = '\0';
    parser->rest = start;

    const char *keyword = take_word(parser);
    if (!*keyword)
        return;
    if (!parser->has_heading)
        parse_heading(parser, keyword);
    else if (strcmp(keyword, "module") == 0)
        parse_module(parser);
    else if (strcmp(keyword, "site") == 0)
        parse_site(parser);
    else
        refuse(parser, "expected 'module', 'site', or a comment that begins with '#'");
}

struct plan plan_load(const char *path)
{
    struct parser parser = {.path = path};
    const size_t size = read_contents(&parser), mark = strlen(byte_order_mark);
    char *line = contents.base, *const end = line + size;
    if (strncmp(line, byte_order_mark, mark) == 0)
        line += mark;
    while (line < end) {
        char *newline = memchr(line, '\n', (size_t)(end - line));
        char *line_end = newline ? newline : end;
        parse_line(&parser, line, line_end);
        line = line_end + 1;
    }
    if (!parser.has_heading) {
        parser.line = 1;
        refuse(&parser, no_heading);
    }
    return parser.plan;
}

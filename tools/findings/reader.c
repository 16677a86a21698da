#include "reader.h"

#include <stdarg.h>
#include <string.h>

#include "common/input.h"
#include "common/message.h"
#include "common/words.h"
#include "options/options.h"

enum { MOST_MEBIBYTES = 512, MOST_VALUE_BYTES = 1 << 20, MOST_FRAMES = 1 << 14 };

static void note_problem(struct reader *reader, const char *problem)
{
    if (!reader->problem)
        reader->problem = problem;
}

void reader_complain(struct reader *reader, const char *where, const char *problem)
{
    if (!reader->problem)
        reader->problem = words_format("it is not %s: in %s: %s", reader->kind, where, problem);
}

static void complain_of_syntax(struct reader *reader, const char *place, int lines_after,
                               const char *problem)
{
    int line = 1 + lines_after;
    for (const char *byte = reader->text; byte < place; byte++)
        line += *byte == '\n';
    note_problem(reader,
                 words_format("it is not JSON, as --format=json writes it: near line %d: %s", line,
                              problem));
}

static const char *skip_blanks(const struct reader *reader, const char *place)
{
    while (place < reader->end && g_ascii_isspace(*place))
        place++;
    return place;
}

/* Returns the end of the string that begins there, or else of the byte. */
static const char *skip_token(const struct reader *reader, const char *place)
{
    if (*place++ != '"')
        return place;
    while (place < reader->end && *place != '"')
        place += *place == '\\' && place + 1 < reader->end ? 2 : 1;
    return place < reader->end ? place + 1 : place;
}

/* Returns NULL if it has no end. */
static const char *skip_list(const struct reader *reader, const char *place)
{
    for (size_t depth = 0; place < reader->end; place = skip_token(reader, place))
        if (*place == '[')
            depth++;
        else if (*place == ']' && --depth == 0)
            return place + 1;
    return NULL;
}

/* Copies a value without the lists inside it. Returns its end, or NULL if it is too long. */
static const char *abridge(const struct reader *reader, const char *place, GString *copy)
{
    for (size_t depth = 0; place < reader->end;) {
        if (depth == 0 && copy->len && (*place == ',' || *place == ']'))
            break;
        const char *next;
        if (*place == '[' && depth > 0) {
            next = skip_list(reader, place);
            g_string_append_printf(copy, "[%td%s", place - reader->text, next ? "]" : "");
            next = next ? next : reader->end;
        } else {
            next = skip_token(reader, place);
            depth += *place == '{' || *place == '[';
            depth -= depth && (*place == '}' || *place == ']');
            g_string_append_len(copy, place, MIN(next - place, MOST_VALUE_BYTES));
        }
        if (copy->len >= MOST_VALUE_BYTES)
            return NULL;
        place = next;
    }
    return place;
}

/* Moves `*place` to the comma or bracket after the value, or to the end of the text. */
static json_t *take_value(struct reader *reader, const char **place)
{
    const char *start = skip_blanks(reader, *place);
    g_autoptr(GString) copy = g_string_sized_new(256);
    const char *end = abridge(reader, start, copy);
    json_error_t error;
    json_t *value = json_loadb(copy->str, copy->len, JSON_DECODE_ANY, &error);
    *place = end;
    if (value && end)
        return value;
    const bool wants_more = value || (size_t)error.position >= copy->len ||
                            json_error_code(&error) == json_error_premature_end_of_input;
    json_decref(value);
    if (wants_more && !end)
        note_problem(reader, "one of its values is larger than the limit of 1 MiB, lists aside");
    else if (wants_more && end == reader->end)
        note_problem(reader, "it is truncated");
    else
        complain_of_syntax(reader, start, error.line - 1, error.text);
    return NULL;
}

struct reader reader_of_text(const char *text, size_t length)
{
    struct reader reader = {.kind = "JSON", .text = text, .end = text + length};
    reader.root = take_value(&reader, &text);
    if (reader.root && text != reader.end)
        complain_of_syntax(&reader, text, 0, "end of file expected");
    return reader;
}

struct reader reader_of_file(const char *path)
{
    GString *file = input_read_file(path, MOST_MEBIBYTES, "the report");
    struct reader reader = reader_of_text(file->str, file->len);
    reader.file = file;
    reader_insist(path, reader.problem);
    return reader;
}

void reader_free(struct reader *reader)
{
    json_decref(reader->root);
    if (reader->file)
        g_string_free(reader->file, true);
}

void reader_insist(const char *path, const char *problem)
{
    if (problem)
        die(EXIT_GLEANER_FAILED, "cannot read the report %s: %s", path, problem);
}

void reader_unpack(struct reader *reader, const char *where, json_t *object, const char *format,
                   ...)
{
    json_error_t error;
    va_list list;
    va_start(list, format);
    if (json_vunpack_ex(object, &error, 0, format, list) != 0)
        reader_complain(reader, where, error.text);
    va_end(list);
}

void reader_expect_version(struct reader *reader, int expected)
{
    int version = expected;
    reader_unpack(reader, "the outermost object", reader->root, "{si}", "version", &version);
    if (version != expected)
        note_problem(reader, words_format("it has version %d, and this Gleaner reads version %d",
                                          version, expected));
}

struct items reader_items(struct reader *reader, const char *name, const json_t *list)
{
    if (list && !json_is_array(list))
        reader_complain(reader, name, "expected an array");
    if (!list || reader->problem)
        return (struct items){.reader = reader};
    const char *bracket = reader->text + json_integer_value(json_array_get(list, 0));
    g_assert(bracket < reader->end && *bracket == '[');
    const bool is_empty = *skip_blanks(reader, bracket + 1) == ']';
    return (struct items){.reader = reader, .next = is_empty ? NULL : bracket};
}

bool reader_next(struct items *items)
{
    g_clear_pointer(&items->value, json_decref);
    if (!items->next || items->reader->problem)
        return false;
    const char *place = items->next + 1;
    items->value = take_value(items->reader, &place);
    items->next = items->value && place < items->reader->end && *place == ',' ? place : NULL;
    return items->value;
}

const char *reader_string(struct reader *reader, const char *where, json_t *value)
{
    const char *string = NULL;
    reader_unpack(reader, where, value, "s", &string);
    return words_keep(string);
}

static const struct frame *read_frame(struct reader *reader, json_t *object)
{
    const char *function = NULL, *symbol = NULL, *file = NULL, *module = NULL, *path = NULL;
    const char *vanished = NULL;
    json_int_t offset = 0;
    int line = 0, inlined = 0;
    reader_unpack(reader, "a frame", object, "{s?s s?s s?s s?i s?s s?s s?I s?b s?s}", "function",
                  &function, "symbol", &symbol, "file", &file, "line", &line, "module", &module,
                  "path", &path, "offset", &offset, "inlined", &inlined, "vanished", &vanished);
    return frame_keep(&(struct frame){.function = words_keep(function),
                                      .symbol = words_keep(symbol ? symbol : function),
                                      .file = words_keep(file),
                                      .line = (uint32_t)line,
                                      .module = words_keep(module),
                                      .path = words_keep(path ? path : module),
                                      .offset = (uint64_t)offset,
                                      .inlined = inlined,
                                      .vanished = vanished ? words_keep(vanished) : NULL});
}

const struct stack *reader_stack(struct reader *reader, const json_t *list)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    FOR_EACH_ITEM (frame, reader, "a stack", list) {
        g_ptr_array_add(frames, (void *)read_frame(reader, frame.value));
        if (frames->len > MOST_FRAMES)
            reader_complain(reader, "a stack", "it has more than the limit of 16,384 frames");
    }
    return stack_keep(frames);
}

#include "reader.h"

#include <stdarg.h>

#include "common/input.h"
#include "common/message.h"
#include "common/words.h"
#include "options/options.h"

enum { MOST_MEBIBYTES = 512 };

void reader_complain(struct reader *reader, const char *where, const char *problem)
{
    if (!reader->problem)
        reader->problem =
            words_take(g_strdup_printf("it is not %s: in %s: %s", reader->kind, where, problem));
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

size_t reader_length(struct reader *reader, const char *name, const json_t *list)
{
    if (list && !json_is_array(list))
        reader_complain(reader, name, "expected an array");
    return json_array_size(list);
}

const struct stack *reader_stack(struct reader *reader, const json_t *list)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (size_t i = 0; i < reader_length(reader, "a stack", list); i++) {
        const char *function = NULL, *symbol = NULL, *file = NULL, *module = NULL, *path = NULL;
        json_int_t offset = 0;
        int line = 0, inlined = 0;
        reader_unpack(reader, "a frame", json_array_get(list, i),
                      "{s?s s?s s?s s?i s?s s?s s?I s?b}", "function", &function, "symbol", &symbol,
                      "file", &file, "line", &line, "module", &module, "path", &path, "offset",
                      &offset, "inlined", &inlined);
        const struct frame frame = {.function = words_keep(function),
                                    .symbol = words_keep(symbol ? symbol : function),
                                    .file = words_keep(file),
                                    .line = (uint32_t)line,
                                    .module = words_keep(module),
                                    .path = words_keep(path ? path : module),
                                    .offset = (uint64_t)offset,
                                    .inlined = inlined};
        g_ptr_array_add(frames, (void *)frame_keep(&frame));
    }
    return stack_keep(frames);
}

json_t *reader_parse(const char *text, size_t length, const char **problem)
{
    json_error_t error;
    json_t *root = json_loadb(text, length, 0, &error);
    if (root)
        return root;
    if (json_error_code(&error) == json_error_premature_end_of_input ||
        (size_t)error.position >= length)
        *problem = "it is truncated";
    else
        *problem = words_take(g_strdup_printf(
            "it is not JSON, as --format=json writes it: line %d: %s", error.line, error.text));
    return NULL;
}

json_t *reader_load(const char *path)
{
    g_autoptr(GString) text = input_read_file(path, MOST_MEBIBYTES, "the report");
    const char *problem = NULL;
    json_t *root = reader_parse(text->str, text->len, &problem);
    reader_insist(path, problem);
    return root;
}

void reader_insist(const char *path, const char *problem)
{
    if (problem)
        die(EXIT_GLEANER_FAILED, "cannot read the report %s: %s", path, problem);
}

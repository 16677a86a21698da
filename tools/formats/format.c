#include "format.h"

#include <string.h>

#include "common/destination.h"

#define FORMAT_ROW(name) {#name, format_##name},
const struct format formats[] = {FORMAT_TABLE(FORMAT_ROW){0}};

format_writer *format_find(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (strcmp(name, format->name) == 0)
            return format->write;
    return NULL;
}

struct page page_open(const char *path, bool verbose)
{
    FILE *stream = destination_open(path);
    return (struct page){
        .stream = stream, .colour = stream && destination_wants_colour(stream), .verbose = verbose};
}

const char *format_name_for(const char *path)
{
    if (g_str_has_suffix(path, ".xml"))
        return "junit";
    if (g_str_has_suffix(path, ".sarif.json"))
        return "sarif";
    const char *extension = strrchr(path, '.');
    return extension ? extension + 1 : "";
}

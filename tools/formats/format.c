#include "format.h"

#include <string.h>

#define FORMAT_ROW(name) {#name, format_##name},
const struct format formats[] = {FORMAT_TABLE(FORMAT_ROW){0}};

format_writer *format_find(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (strcmp(name, format->name) == 0)
            return format->write;
    return NULL;
}

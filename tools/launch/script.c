#include "script.h"

#include <glib.h>
#include <paths.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* The kernel reads no more of a script than this. It does not treat a carriage return as a
 * blank. */
enum { HEAD_BYTES = 256 };
static const char blanks[] = " \t";

/* Follows "env COMMAND" and "env -S [NAME=VALUE]... COMMAND", but no other option of env. */
static const char *command_of_env(char **rest)
{
    for (const char *word; (word = strtok_r(NULL, blanks, rest));) {
        if (strncmp(word, "-S", 2) == 0)
            word += 2;
        if (*word == '-' || strncmp(word, "PATH=", strlen("PATH=")) == 0)
            return NULL;
        if (*word && !strchr(word, '='))
            return word;
    }
    return NULL;
}

struct script script_read(const char *path)
{
    char head[HEAD_BYTES + 1] = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        return (struct script){0};
    size_t length = fread(head, 1, HEAD_BYTES, file);
    fclose(file);

    size_t line_length = strcspn(head, "\n");
    if (strncmp(head, "#!", 2) != 0) {
        bool is_text = line_length == length || head[line_length] == '\n';
        return (struct script){.interpreter = is_text ? _PATH_BSHELL : NULL};
    }

    char *rest = NULL;
    const char *interpreter =
        strtok_r(g_strdup_printf("%.*s", (int)line_length - 2, head + 2), blanks, &rest);
    if (!interpreter)
        return (struct script){.interpreter = _PATH_BSHELL};
    return (struct script){
        .interpreter = interpreter,
        .command = strcmp(basename(interpreter), "env") == 0 ? command_of_env(&rest) : NULL};
}

#include "dependencies.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binary.h"
#include "child.h"
#include "library.h"

static int list(const void *program)
{
    /* Our build of libgc would hide the libgc that the program asks for. */
    library_preload(NULL);
    /* When the program really runs, $ORIGIN is where its symbolic links lead. */
    const char *resolved = realpath(program, NULL);
    if (resolved)
        execl(GLIBC_LOADER, GLIBC_LOADER, "--list", resolved, (char *)NULL);
    return EXIT_FAILURE;
}

/* A line is "\tNAME => PATH (ADDRESS)" or "\tPATH (ADDRESS)". Returns NULL if it has no path. */
static const char *take_path(char *line)
{
    char *address = strrchr(line, '(');
    if (!address || address == line)
        return NULL;
    address[-1] = '\0';
    const char *arrow = strstr(line, " => ");
    if (arrow)
        return arrow + strlen(" => ");
    return strchr(line, '/') ? line + strspn(line, "\t") : NULL;
}

void dependencies_visit(const char *program, void (*visit)(const char *path, void *data),
                        void *data)
{
    g_autofree char *lines = g_strdup(child_run(list, program).output);
    char *rest = lines;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *path = take_path(line);
        if (path)
            visit(path, data);
    }
}

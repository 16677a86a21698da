#include "processes.h"

#include <stdbool.h>
#include <stdlib.h>

char *processes_read(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *contents;
    return g_file_get_contents(path, &contents, NULL, NULL) ? contents : g_strdup("");
}

/* Each thread has children of its own. */
GArray *processes_children(pid_t parent)
{
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", parent);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *task; tasks && (task = g_dir_read_name(tasks));) {
        g_autofree char *name = g_strdup_printf("task/%s/children", task);
        g_autofree char *children = processes_read(parent, name);
        char *rest = children;
        for (pid_t pid; (pid = (pid_t)strtol(rest, &rest, 10)) > 0;)
            g_array_append_val(pids, pid);
    }
    return pids;
}

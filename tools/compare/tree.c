#include "tree.h"

#include <errno.h>
#include <glib.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/message.h"
#include "common/processes.h"
#include "options/options.h"

/* In the flags of /proc/PID/stat, which is the seventh field after the name. */
enum { FORKED_WITHOUT_EXEC = 0x40, FLAGS_FIELD = 7 };

/* The four times in that file: user and system, and the same for reaped children. */
enum { FIRST_TIME_FIELD = 12, TIME_FIELDS = 4 };

struct descendant {
    pid_t pid, parent;
};

static void add_children(GArray *processes, pid_t parent)
{
    g_autoptr(GArray) children = processes_children(parent);
    for (guint i = 0; i < children->len; i++)
        g_array_append_vals(processes,
                            &(struct descendant){g_array_index(children, pid_t, i), parent}, 1);
}

static GArray *list_descendants(void)
{
    GArray *processes = g_array_new(false, false, sizeof(struct descendant));
    add_children(processes, getpid());
    for (guint i = 0; i < processes->len; i++)
        add_children(processes, g_array_index(processes, struct descendant, i).pid);
    return processes;
}

/* Returns the number that follows so many spaces, or 0 if there is none. */
static uint64_t field(const char *text, int spaces)
{
    for (int i = 0; text && i < spaces; i++)
        text = strchr(text + (*text == ' '), ' ');
    return text ? strtoull(text, NULL, 10) : 0;
}

static uint64_t resident_bytes(struct descendant process)
{
    g_autofree char *status = processes_read(process.pid, "stat");
    if (!(field(strrchr(status, ')'), FLAGS_FIELD) & FORKED_WITHOUT_EXEC)) {
        g_autofree char *pages = processes_read(process.pid, "statm");
        return field(pages, 1) * (uint64_t)getpagesize();
    }
    /* The child of a vfork shares its parent's address space, which is counted already. */
    if (syscall(SYS_kcmp, process.pid, process.parent, KCMP_VM, 0, 0) == 0)
        return 0;
    /* Only the private pages of a fork count. Reading them walks the page tables, which is too slow
     * to do for every process. */
    g_autofree char *totals = processes_read(process.pid, "smaps_rollup");
    return (field(strstr(totals, "Private_Clean:"), 1) +
            field(strstr(totals, "Private_Dirty:"), 1)) *
           1024;
}

void tree_require_listing(void)
{
    if (access("/proc/thread-self/children", R_OK) != 0)
        die(EXIT_GLEANER_FAILED,
            "cannot follow processes without /proc/thread-self/children (%s); "
            "it needs /proc, and a kernel with CONFIG_PROC_CHILDREN",
            strerror(errno));
}

GArray *tree_list(void)
{
    g_autoptr(GArray) processes = list_descendants();
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    for (guint i = 0; i < processes->len; i++)
        g_array_append_val(pids, g_array_index(processes, struct descendant, i).pid);
    return pids;
}

double tree_cpu_seconds(void)
{
    g_autoptr(GArray) pids = tree_list();
    uint64_t ticks = 0;
    for (guint i = 0; i < pids->len; i++) {
        g_autofree char *status = processes_read(g_array_index(pids, pid_t, i), "stat");
        for (int k = 0; k < TIME_FIELDS; k++)
            ticks += field(strrchr(status, ')'), FIRST_TIME_FIELD + k);
    }
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

uint64_t tree_resident_bytes(void)
{
    g_autoptr(GArray) processes = list_descendants();
    uint64_t total = 0;
    for (guint i = 0; i < processes->len; i++)
        total += resident_bytes(g_array_index(processes, struct descendant, i));
    return total;
}

size_t tree_signal(int signal)
{
    g_autoptr(GArray) processes = list_descendants();
    size_t reached = 0;
    for (guint i = 0; i < processes->len; i++)
        reached += kill(g_array_index(processes, struct descendant, i).pid, signal) == 0;
    return reached;
}

#include "tracker.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/diagnosis.h"
#include "command/program.h"
#include "words.h"

/* One process, through all the programs that it runs. */
struct entry {
    struct process *process;
    bool has_heap;  /* of its own, unlike a child of vfork */
    bool is_closed; /* by its last word */
    bool is_reaped;
    const char *problem; /* with a record of its */

    /* The program that it is about to become, until that has started. */
    const char *next_path, *next_command;
};

/* A child of posix_spawn, which its parent may announce before or after it has spoken itself. */
struct spawn {
    int pid; /* as its parent sees it */
    int parent;
    const char *path, *command;
};

struct tracker {
    GPtrArray *entries;
    GHashTable *by_pid; /* the latest entry for each */
    GArray *spawns;
    GHashTable *newcomers; /* how many processes began with `start`, by the pid that they see */
    GHashTable *reasons;   /* why a program did not start with the library, by path */
};

struct tracker *tracker_new(void)
{
    struct tracker *tracker = g_new(struct tracker, 1);
    tracker->entries = g_ptr_array_new_with_free_func(g_free);
    tracker->by_pid = g_hash_table_new(NULL, NULL);
    tracker->spawns = g_array_new(false, false, sizeof(struct spawn));
    tracker->newcomers = g_hash_table_new(NULL, NULL);
    tracker->reasons = g_hash_table_new(NULL, NULL);
    return tracker;
}

static struct entry *add_entry(struct tracker *tracker, int pid, int parent)
{
    struct entry *entry = g_new0(struct entry, 1);
    entry->process = process_new();
    entry->process->pid = pid;
    entry->process->parent = parent;
    g_ptr_array_add(tracker->entries, entry);
    g_hash_table_insert(tracker->by_pid, GINT_TO_POINTER(pid), entry);
    return entry;
}

static struct entry *latest_entry(const struct tracker *tracker, int pid)
{
    return g_hash_table_lookup(tracker->by_pid, GINT_TO_POINTER(pid));
}

static int count_newcomer(struct tracker *tracker, int pid, int change)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(tracker->newcomers, GINT_TO_POINTER(pid)));
    g_hash_table_insert(tracker->newcomers, GINT_TO_POINTER(pid), GINT_TO_POINTER(count + change));
    return count + change;
}

void tracker_expect(struct tracker *tracker, int pid, const char *path, const char *command)
{
    struct entry *entry = add_entry(tracker, pid, getpid());
    entry->next_path = words_intern(path);
    entry->next_command = command;
}

/* Pids are used again, so a record may be from another process than the last with its pid. */
static bool continues(const struct entry *entry, const struct record *record)
{
    if (!entry || entry->is_reaped || record->event == EVENT_FORK)
        return false;
    if (record->event == EVENT_EXEC && (entry->is_closed || entry->next_path))
        return false;
    if (record->event != EVENT_START)
        return entry->process->identity == record->process->identity;
    /* An exec that bypasses libc is not announced. */
    return entry->next_path ||
           (!entry->is_closed && entry->process->parent == record->process->parent);
}

static struct entry *entry_for(struct tracker *tracker, int sender, const struct record *record)
{
    struct entry *entry = latest_entry(tracker, sender);
    if (!continues(entry, record)) {
        if (record->event == EVENT_START)
            count_newcomer(tracker, record->process->pid, 1);
        entry = add_entry(tracker, sender, record->process->parent);
    } else if (record->event == EVENT_START && entry->process->leaks->len) {
        /* What a check found in the program before stays under that program's name. */
        entry->is_closed = true;
        entry->next_path = NULL;
        entry = add_entry(tracker, sender, record->process->parent);
    }
    entry->process->identity = record->process->identity;
    return entry;
}

/* A later check finds all that an earlier one did, unless it fails. */
static void take_check(struct entry *entry, struct process *news, bool is_last)
{
    struct process *process = entry->process;
    if (!news->unchecked) {
        GPtrArray *earlier = process->leaks;
        process->leaks = news->leaks;
        news->leaks = earlier;
        process->suppressions = news->suppressions;
        process->adopted_suppressions = news->adopted_suppressions;
    }
    if (is_last) {
        process->unchecked = news->unchecked;
        process->signal = news->signal;
        entry->is_closed = true;
        entry->next_path = NULL;
    }
}

void tracker_add(struct tracker *tracker, int sender, struct record *record)
{
    struct process *news = record->process;
    if (record->event == EVENT_SPAWN) {
        struct spawn spawn = {
            .pid = record->child, .parent = sender, .path = record->path, .command = news->command};
        g_array_append_val(tracker->spawns, spawn);
        process_free(news);
        return;
    }

    struct entry *entry = entry_for(tracker, sender, record);
    if (record->event == EVENT_EXEC) {
        entry->next_path = record->path;
        entry->next_command = news->command;
    } else if (record->event == EVENT_EXEC_FAILED) {
        entry->next_path = NULL;
    } else {
        entry->has_heap = true;
        if (*news->command)
            entry->process->command = news->command;
        if (record->event == EVENT_START)
            entry->next_path = NULL;
        else if (record->event != EVENT_FORK)
            take_check(entry, news, record->event == EVENT_EXIT);
    }
    for (guint i = 0; i < news->notes->len; i++)
        process_note(entry->process, news->notes->pdata[i]);
    process_free(news);
}

void tracker_add_unreadable(struct tracker *tracker, int sender, const char *problem)
{
    struct entry *entry = latest_entry(tracker, sender);
    if (!entry || entry->is_closed || entry->is_reaped)
        entry = add_entry(tracker, sender, 0);
    entry->has_heap = true;
    entry->problem = problem;
}

void tracker_ended(struct tracker *tracker, int pid, int wait_status)
{
    struct entry *entry = latest_entry(tracker, pid);
    if (!entry || entry->is_reaped)
        return;
    entry->is_reaped = true;
    if (!entry->is_closed && WIFSIGNALED(wait_status))
        entry->process->signal = WTERMSIG(wait_status);
}

static const char *explain_program(struct tracker *tracker, const char *name)
{
    const char *reason = g_hash_table_lookup(tracker->reasons, name);
    if (reason)
        return reason;
    const char *path = program_search(name);
    struct diagnosis diagnosis = path ? diagnose(path) : (struct diagnosis){0};
    if (diagnosis.outlook >= OUTLOOK_NO_EFFECT)
        reason = words_keep(diagnosis.findings->problem);
    else if (path)
        reason =
            "it did not load Gleaner: its environment was cleared or changed, or it was killed "
            "as it started";
    else
        reason = "it did not load Gleaner: it is static or setuid, or its environment was cleared";
    g_hash_table_insert(tracker->reasons, (char *)name, (char *)reason);
    return reason;
}

static bool is_running(const struct tracker *tracker, const struct entry *entry)
{
    int pid = entry->process->pid;
    if (entry->is_reaped || latest_entry(tracker, pid) != entry || pid <= 0)
        return false;
    return kill(pid, 0) == 0 || errno == EPERM;
}

static const char *explain(struct tracker *tracker, const struct entry *entry, bool some_remain)
{
    if (entry->problem)
        return words_take(g_strconcat("its report was lost: ", entry->problem, NULL));
    if (entry->next_path)
        return explain_program(tracker, entry->next_path);
    if (entry->process->signal)
        return words_take(
            g_strconcat("it was killed by ", words_signal(entry->process->signal), NULL));
    if (some_remain && is_running(tracker, entry))
        return "it was still running at the end; stop it, or raise --wait";
    return "it ended without a report, as when it is killed by SIGKILL";
}

struct report *tracker_finish(struct tracker *tracker, bool some_remain)
{
    for (guint i = 0; i < tracker->spawns->len; i++) {
        const struct spawn *spawn = &g_array_index(tracker->spawns, struct spawn, i);
        if (count_newcomer(tracker, spawn->pid, -1) < 0) {
            struct entry *entry = add_entry(tracker, spawn->pid, spawn->parent);
            entry->next_path = spawn->path;
            entry->next_command = spawn->command;
        }
    }

    struct report *report = report_new();
    for (guint i = 0; i < tracker->entries->len; i++) {
        struct entry *entry = tracker->entries->pdata[i];
        if (!entry->has_heap && !entry->next_path) {
            process_free(entry->process);
            continue;
        }
        if (entry->next_path)
            entry->process->command = entry->next_command;
        if (!entry->is_closed)
            entry->process->unchecked = explain(tracker, entry, some_remain);
        g_ptr_array_add(report->processes, entry->process);
    }
    g_ptr_array_unref(tracker->entries);
    g_array_unref(tracker->spawns);
    g_hash_table_unref(tracker->by_pid);
    g_hash_table_unref(tracker->newcomers);
    g_hash_table_unref(tracker->reasons);
    g_free(tracker);
    return report;
}

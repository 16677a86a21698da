#include "tracker.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/diagnosis.h"
#include "command/program.h"
#include "words.h"

/* A program as it was announced, or as it started. Pids are as the process sees them. */
struct launch {
    int pid, parent;
    const char *path, *command;
};

/* One process, through all the programs that it runs. */
struct entry {
    struct process *process;
    bool has_heap;  /* of its own, unlike a child of vfork */
    bool is_closed; /* by its last word */
    bool is_reaped;
    const char *problem; /* with a record of its */
    struct launch next;  /* what it is about to become; without a path once that has started */
};

struct tracker {
    GPtrArray *entries;
    GHashTable *by_pid; /* the latest entry for each */

    /* The parent of posix_spawn's child may announce it before or after it has started. */
    GArray *spawns;
    GHashTable *newcomers; /* from a pid to the launches that nobody had announced */

    GHashTable *reasons; /* why a program did not start with the library, by path */
};

static void free_launches(void *launches)
{
    g_ptr_array_unref(launches);
}

struct tracker *tracker_new(void)
{
    struct tracker *tracker = g_new(struct tracker, 1);
    tracker->entries = g_ptr_array_new_with_free_func(g_free);
    tracker->by_pid = g_hash_table_new(NULL, NULL);
    tracker->spawns = g_array_new(false, false, sizeof(struct launch));
    tracker->newcomers = g_hash_table_new_full(NULL, NULL, NULL, free_launches);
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

static struct launch launch_of(const struct record *record)
{
    const struct process *process = record->process;
    return (struct launch){process->pid, process->parent, record->path, process->command};
}

/* A long suite uses each pid many times. The parent may have ended meanwhile, and an interpreter
 * puts its own name before a script's, so one likeness is enough. */
static gboolean fulfils(const void *started, const void *announced)
{
    const struct launch *start = started, *promise = announced;
    return start->parent == promise->parent || g_str_has_suffix(start->command, promise->command);
}

static void add_newcomer(struct tracker *tracker, struct launch start)
{
    void *key = GINT_TO_POINTER(start.pid);
    if (!g_hash_table_contains(tracker->newcomers, key))
        g_hash_table_insert(tracker->newcomers, key, g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(g_hash_table_lookup(tracker->newcomers, key), g_memdup2(&start, sizeof start));
}

static bool claim_newcomer(struct tracker *tracker, const struct launch *spawn)
{
    GPtrArray *starts = g_hash_table_lookup(tracker->newcomers, GINT_TO_POINTER(spawn->pid));
    guint position = 0;
    if (!starts || !g_ptr_array_find_with_equal_func(starts, spawn, fulfils, &position))
        return false;
    g_ptr_array_remove_index(starts, position);
    return true;
}

void tracker_expect(struct tracker *tracker, int pid, const char *path, const char *command)
{
    add_entry(tracker, pid, getpid())->next =
        (struct launch){pid, getpid(), words_intern(path), command};
}

/* Whether the record is from the last process that had its pid. */
static bool continues(const struct entry *entry, const struct record *record)
{
    const struct launch launch = launch_of(record);
    if (!entry || entry->is_reaped || record->event == EVENT_FORK)
        return false;
    if (record->event == EVENT_EXEC && (entry->is_closed || entry->next.path))
        return false;
    if (record->event != EVENT_START)
        return entry->process->identity == record->process->identity;
    if (entry->next.path)
        return fulfils(&launch, &entry->next);
    /* An exec that bypasses libc is not announced. */
    return entry->has_heap && !entry->is_closed && entry->process->parent == launch.parent;
}

static struct entry *entry_for(struct tracker *tracker, int sender, const struct record *record)
{
    struct entry *entry = latest_entry(tracker, sender);
    if (!continues(entry, record)) {
        if (record->event == EVENT_START)
            add_newcomer(tracker, launch_of(record));
        entry = add_entry(tracker, sender, record->process->parent);
    } else if (record->event == EVENT_START && entry->process->leaks->len) {
        /* What a check found in the program before stays under that program's name. */
        entry->is_closed = true;
        entry->next.path = NULL;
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
        entry->next.path = NULL;
    }
}

void tracker_add(struct tracker *tracker, int sender, struct record *record)
{
    struct process *news = record->process;
    if (record->event == EVENT_SPAWN) {
        struct launch spawn = {record->child, news->pid, record->path, news->command};
        g_array_append_val(tracker->spawns, spawn);
        process_free(news);
        return;
    }

    struct entry *entry = entry_for(tracker, sender, record);
    if (record->event == EVENT_EXEC) {
        entry->next = launch_of(record);
    } else if (record->event == EVENT_EXEC_FAILED) {
        entry->next.path = NULL;
    } else {
        entry->has_heap = true;
        if (*news->command)
            entry->process->command = news->command;
        if (record->event == EVENT_START)
            entry->next.path = NULL;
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
    if (entry->next.path)
        return explain_program(tracker, entry->next.path);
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
        const struct launch *spawn = &g_array_index(tracker->spawns, struct launch, i);
        if (!claim_newcomer(tracker, spawn))
            add_entry(tracker, spawn->pid, spawn->parent)->next = *spawn;
    }

    struct report *report = report_new();
    for (guint i = 0; i < tracker->entries->len; i++) {
        struct entry *entry = tracker->entries->pdata[i];
        if (!entry->has_heap && !entry->next.path) {
            process_free(entry->process);
            continue;
        }
        if (entry->next.path)
            entry->process->command = entry->next.command;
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

#include "roster.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/words.h"
#include "launch/diagnosis.h"
#include "launch/program.h"
#include "launch/script.h"

/* A program as it was announced, or as it started. Pids are as the process sees them. */
struct launch {
    int pid, parent;
    const char *path, *command;
};

/* One process, through all the programs that it runs. */
struct entry {
    struct process *process;
    bool has_heap;  /* of its own, unlike a child of vfork */
    bool is_closed; /* its final check has arrived, or a later entry continues it */
    bool is_reaped;
    bool serves_wrapper; /* a script of Libtool's has started it, on its way to the real program */
    const char *problem; /* why one of its records was unreadable */
    struct launch next;  /* the exec that it announced; the path is NULL once that is over */
};

struct roster {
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

struct roster *roster_new(void)
{
    struct roster *roster = g_new(struct roster, 1);
    roster->entries = g_ptr_array_new_with_free_func(g_free);
    roster->by_pid = g_hash_table_new(NULL, NULL);
    roster->spawns = g_array_new(false, false, sizeof(struct launch));
    roster->newcomers = g_hash_table_new_full(NULL, NULL, NULL, free_launches);
    roster->reasons = g_hash_table_new(NULL, NULL);
    return roster;
}

static struct entry *add_entry(struct roster *roster, int pid, int parent)
{
    struct entry *entry = g_new0(struct entry, 1);
    entry->process = process_new();
    entry->process->pid = pid;
    entry->process->parent = parent;
    g_ptr_array_add(roster->entries, entry);
    g_hash_table_insert(roster->by_pid, GINT_TO_POINTER(pid), entry);
    return entry;
}

static struct entry *latest_entry(const struct roster *roster, int pid)
{
    return g_hash_table_lookup(roster->by_pid, GINT_TO_POINTER(pid));
}

static struct launch launch_of(const struct record *record)
{
    const struct process *process = record->process;
    return (struct launch){process->pid, process->parent, record->path, process->command};
}

/* Returns whether a program that started is the one that was announced with its pid. The pid alone
 * does not tell, since a long suite reuses pids. Either the parent or the command must agree, but
 * not both: the parent may have ended meanwhile, and an interpreter puts its own name before a
 * script's. */
static gboolean fulfils(const void *started, const void *announced)
{
    const struct launch *start = started, *promise = announced;
    return start->parent == promise->parent || g_str_has_suffix(start->command, promise->command);
}

static void add_newcomer(struct roster *roster, struct launch start)
{
    void *key = GINT_TO_POINTER(start.pid);
    if (!g_hash_table_contains(roster->newcomers, key))
        g_hash_table_insert(roster->newcomers, key, g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(g_hash_table_lookup(roster->newcomers, key), g_memdup2(&start, sizeof start));
}

static bool claim_newcomer(struct roster *roster, const struct launch *spawn)
{
    GPtrArray *starts = g_hash_table_lookup(roster->newcomers, GINT_TO_POINTER(spawn->pid));
    guint position = 0;
    if (!starts || !g_ptr_array_find_with_equal_func(starts, spawn, fulfils, &position))
        return false;
    g_ptr_array_remove_index(starts, position);
    return true;
}

void roster_expect(struct roster *roster, int pid, const char *path, const char *command)
{
    add_entry(roster, pid, getpid())->next =
        (struct launch){pid, getpid(), words_intern(path), command};
}

/* Returns whether the record comes from the process of `entry`, and not from a new one with its
 * pid. */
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

/* A child that has yet to exec is still running its parent's file. */
static bool serves_wrapper(const struct roster *roster, const struct record *first)
{
    const struct entry *parent = latest_entry(roster, first->process->parent);
    return (parent && parent->serves_wrapper) ||
           (first->event != EVENT_START &&
            script_is_libtool_wrapper(first->file, first->event == EVENT_EXEC && parent
                                                       ? parent->process->command
                                                       : first->process->command));
}

static struct entry *entry_for(struct roster *roster, int sender, const struct record *record)
{
    struct entry *entry = latest_entry(roster, sender);
    if (!continues(entry, record)) {
        if (record->event == EVENT_START)
            add_newcomer(roster, launch_of(record));
        const bool is_helper = serves_wrapper(roster, record);
        entry = add_entry(roster, sender, record->process->parent);
        entry->serves_wrapper = is_helper;
    } else if (record->event == EVENT_START &&
               (entry->process->leaks->len || entry->process->errors->len)) {
        /* What a check found in the program before stays under that program's name. */
        entry->is_closed = true;
        entry->next.path = NULL;
        entry = add_entry(roster, sender, record->process->parent);
    }
    entry->process->identity = record->process->identity;
    return entry;
}

/* Each record has all the errors that came before it. */
static void take_errors(struct process *process, struct process *news)
{
    GArray *earlier = process->errors;
    process->errors = news->errors;
    news->errors = earlier;
    if (process->errors->len || news->leaks->len)
        process->wishes = news->wishes;
}

/* Replaces the process's leaks with those of a new check, which finds all that an earlier one did.
 * If the new check failed, the earlier leaks stay. */
static void take_check(struct entry *entry, struct process *news, bool is_last)
{
    struct process *process = entry->process;
    take_errors(process, news);
    if (!news->unchecked) {
        GPtrArray *earlier = process->leaks;
        process->leaks = news->leaks;
        news->leaks = earlier;
    }
    if (is_last) {
        process->unchecked = news->unchecked;
        process->left_out = news->left_out;
        process->signal = news->signal;
        entry->is_closed = true;
        entry->next.path = NULL;
    }
}

void roster_add(struct roster *roster, int sender, struct record *record)
{
    struct process *news = record->process;
    g_assert(news);
    if (record->event == EVENT_SPAWN) {
        struct launch spawn = {record->child, news->pid, record->path, news->command};
        g_array_append_val(roster->spawns, spawn);
        process_free(news);
        return;
    }

    struct entry *entry = entry_for(roster, sender, record);
    if (record->event == EVENT_EXEC) {
        entry->next = launch_of(record);
    } else if (record->event == EVENT_EXEC_FAILED) {
        entry->next.path = NULL;
    } else {
        entry->has_heap = true;
        if (*news->command)
            entry->process->command = news->command;
        entry->process->executable = news->executable;
        if (record->event == EVENT_START)
            entry->next.path = NULL;
        else if (record->event == EVENT_ERRORS)
            take_errors(entry->process, news);
        else if (record->event != EVENT_FORK)
            take_check(entry, news, record->event == EVENT_EXIT || record->is_final);
    }
    for (guint i = 0; i < news->notes->len; i++)
        process_note(entry->process, news->notes->pdata[i]);
    process_free(news);
}

void roster_add_unreadable(struct roster *roster, int sender, const char *problem)
{
    struct entry *entry = latest_entry(roster, sender);
    if (!entry || entry->is_closed || entry->is_reaped)
        entry = add_entry(roster, sender, 0);
    entry->has_heap = true;
    entry->problem = problem;
}

void roster_ended(struct roster *roster, int pid, int wait_status)
{
    struct entry *entry = latest_entry(roster, pid);
    if (!entry || entry->is_reaped)
        return;
    entry->is_reaped = true;
    if (!entry->is_closed && WIFSIGNALED(wait_status))
        entry->process->signal = WTERMSIG(wait_status);
}

static const char *explain_program(struct roster *roster, const char *name)
{
    const char *reason = g_hash_table_lookup(roster->reasons, name);
    if (reason)
        return reason;
    const char *path = program_search(name);
    struct diagnosis diagnosis = path ? diagnose(path) : (struct diagnosis){0};
    if (diagnosis.outlook >= OUTLOOK_NO_EFFECT)
        reason = words_keep(diagnosis.concerns->problem);
    else if (path)
        reason =
            "it did not load Gleaner: its environment was cleared or changed, or it was killed "
            "as it started";
    else
        reason = "it did not load Gleaner: it is static or setuid, or its environment was cleared";
    g_hash_table_insert(roster->reasons, (char *)name, (char *)reason);
    return reason;
}

static bool is_running(const struct roster *roster, const struct entry *entry)
{
    int pid = entry->process->pid;
    if (entry->is_reaped || latest_entry(roster, pid) != entry || pid <= 0)
        return false;
    return kill(pid, 0) == 0 || errno == EPERM;
}

static const char *explain(struct roster *roster, const struct entry *entry, bool some_remain)
{
    if (entry->problem)
        return words_take(g_strconcat("its report was lost: ", entry->problem, NULL));
    if (entry->next.path)
        return explain_program(roster, entry->next.path);
    if (entry->process->signal)
        return words_take(
            g_strconcat("it was killed by ", words_signal(entry->process->signal), NULL));
    if (some_remain && is_running(roster, entry))
        return "it was still running at the end; stop it, or raise --wait";
    return "it ended without a report, as when it is killed by SIGKILL";
}

static const char *resolve(const char *name)
{
    char resolved[PATH_MAX];
    const char *path = program_search(name);
    return words_keep(path && realpath(path, resolved) ? resolved : name);
}

struct report *roster_finish(struct roster *roster, bool some_remain)
{
    for (guint i = 0; i < roster->spawns->len; i++) {
        const struct launch *spawn = &g_array_index(roster->spawns, struct launch, i);
        const bool has_started = claim_newcomer(roster, spawn);
        if (!has_started)
            add_entry(roster, spawn->pid, spawn->parent)->next = *spawn;
    }

    struct report *report = report_new();
    for (guint i = 0; i < roster->entries->len; i++) {
        struct entry *entry = roster->entries->pdata[i];
        if (entry->serves_wrapper || (!entry->has_heap && !entry->next.path)) {
            process_free(entry->process);
            continue;
        }
        if (entry->next.path && (entry->process->leaks->len || entry->process->errors->len)) {
            g_ptr_array_add(report->processes, entry->process);
            const struct process *before = entry->process;
            entry->process = process_new();
            entry->process->pid = before->pid;
            entry->process->parent = before->parent;
        }
        if (entry->next.path) {
            entry->process->command = entry->next.command;
            entry->process->executable = resolve(entry->next.path);
        }
        if (!entry->is_closed)
            entry->process->unchecked = explain(roster, entry, some_remain);
        g_ptr_array_add(report->processes, entry->process);
    }
    g_ptr_array_unref(roster->entries);
    g_array_unref(roster->spawns);
    g_hash_table_unref(roster->by_pid);
    g_hash_table_unref(roster->newcomers);
    g_hash_table_unref(roster->reasons);
    g_free(roster);
    return report;
}

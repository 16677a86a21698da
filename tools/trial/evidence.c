#include "evidence.h"

#include <inttypes.h>

#include "common/words.h"

struct evidence evidence_new(void)
{
    return (struct evidence){.snapshots = g_ptr_array_new(),
                             .by_identity = g_hash_table_new(NULL, NULL),
                             .by_sender = g_hash_table_new(NULL, NULL)};
}

static struct snapshot *add_snapshot(struct evidence *evidence, int sender)
{
    struct snapshot *snapshot = g_new0(struct snapshot, 1);
    snapshot->process = process_new();
    snapshot->process->pid = sender;
    g_ptr_array_add(evidence->snapshots, snapshot);
    g_hash_table_insert(evidence->by_sender, GINT_TO_POINTER(sender), snapshot);
    return snapshot;
}

static void replace(struct snapshot *snapshot, const struct record *record)
{
    struct process *process = snapshot->process;
    const struct process *news = record->process;
    /* A process that can no longer be tested does not take back what it has found. */
    if (!news->unchecked || news->losses->len) {
        g_array_unref(process->losses);
        process->losses = g_array_ref(news->losses);
    }
    process->cycles = MAX(process->cycles, news->cycles);
    process->unchecked = news->unchecked;
    process->signal = news->signal;
    snapshot->is_final = record->is_final;
    snapshot->is_damaged = false;
}

void evidence_add(struct evidence *evidence, int sender, const struct record *record)
{
    if (record->event == EVENT_SPAWN)
        return;
    const struct process *news = record->process;
    const char *key = words_format("%d %" PRIu64, news->pid, news->identity);
    struct snapshot *snapshot = g_hash_table_lookup(evidence->by_identity, key);
    if (!snapshot) {
        snapshot = add_snapshot(evidence, sender);
        snapshot->process->parent = news->parent;
        g_hash_table_insert(evidence->by_identity, (char *)key, snapshot);
    }
    if (record->event == EVENT_EXEC || record->event == EVENT_EXEC_FAILED)
        snapshot->has_execed = record->event == EVENT_EXEC;
    else if (*news->command)
        snapshot->process->command = news->command;
    if (record->event == EVENT_TRIAL)
        replace(snapshot, record);
}

void evidence_add_unreadable(struct evidence *evidence, int sender)
{
    struct snapshot *snapshot = g_hash_table_lookup(evidence->by_sender, GINT_TO_POINTER(sender));
    if (!snapshot)
        snapshot = add_snapshot(evidence, sender);
    snapshot->is_damaged = true;
}

const struct snapshot *evidence_find(const struct evidence *evidence, int sender)
{
    return g_hash_table_lookup(evidence->by_sender, GINT_TO_POINTER(sender));
}

const char *snapshot_gap(const struct snapshot *snapshot)
{
    if (snapshot->is_damaged)
        return "sent a record that could not be read";
    if (!snapshot->process->losses->len)
        return NULL;
    if (snapshot->process->unchecked)
        return "had lost blocks, and could not be put to the test";
    if (!snapshot->is_final && !snapshot->has_execed)
        return "had lost blocks, and sent no final record";
    return NULL;
}

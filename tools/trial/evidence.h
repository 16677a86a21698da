/* Keeps the latest snapshot of each program in a trial, and whether that tells its whole story. The
 * roster cannot, since it follows a process through every exec. */
#ifndef GLEANER_TRIAL_EVIDENCE_H
#define GLEANER_TRIAL_EVIDENCE_H

#include "findings/record.h"

/* One program in one process, from its start or fork to its end or exec. */
struct snapshot {
    struct process *process; /* its pid is one of this namespace */
    bool is_final, has_execed;
    bool is_damaged; /* a record that came after it was unreadable */
};

struct evidence {
    GPtrArray *snapshots;    /* in the order of their first records */
    GHashTable *by_identity; /* from a pid and an identity, as one string */
    GHashTable *by_sender;   /* the latest for each */
};

struct evidence evidence_new(void);

/* Takes any record, and leaves it to the caller. */
void evidence_add(struct evidence *evidence, int sender, const struct record *record);
void evidence_add_unreadable(struct evidence *evidence, int sender);

/* Returns the latest snapshot of a process, or NULL if nothing came from it. */
const struct snapshot *evidence_find(const struct evidence *evidence, int sender);

/* Returns why a use of one of its lost blocks may have gone untold, or NULL. The words follow
 * "a process". */
const char *snapshot_gap(const struct snapshot *snapshot);

#endif

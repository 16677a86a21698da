/* The roster lists every process of a tree, from the records that they send, so that the report
 * shows each as checked or says why it was not. Pids are those of this namespace. */
#ifndef GLEANER_SUPERVISION_ROSTER_H
#define GLEANER_SUPERVISION_ROSTER_H

#include "findings/record.h"

struct roster;

struct roster *roster_new(void);

/* Notes that our own child is about to run the program. */
void roster_expect(struct roster *roster, int pid, const char *path, const char *command);

/* Adds what the record says, and frees its process. */
void roster_add(struct roster *roster, int sender, struct record *record);
void roster_add_unreadable(struct roster *roster, int sender, const char *problem);

/* Notes that a child has been reaped. Its records must have been added before. */
void roster_ended(struct roster *roster, int pid, int wait_status);

/* Returns the report, and frees the roster. `some_remain` tells whether any descendant is still
 * alive. */
struct report *roster_finish(struct roster *roster, bool some_remain);

#endif

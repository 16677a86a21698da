/* Follows the processes of a tree by their records, so that each is either checked or listed with
 * the reason why not. Pids are those of this namespace. */
#ifndef GLEANER_LEAKS_TRACKER_H
#define GLEANER_LEAKS_TRACKER_H

#include "record.h"

struct tracker;

struct tracker *tracker_new(void);

/* Our own child is about to run the program. */
void tracker_expect(struct tracker *tracker, int pid, const char *path, const char *command);

/* Takes over the record's process. */
void tracker_add(struct tracker *tracker, int sender, struct record *record);
void tracker_add_unreadable(struct tracker *tracker, int sender, const char *problem);

/* A child has been reaped, and its records have been added. */
void tracker_ended(struct tracker *tracker, int pid, int wait_status);

/* `some_remain` tells whether any descendant is still alive. Frees the tracker. */
struct report *tracker_finish(struct tracker *tracker, bool some_remain);

#endif

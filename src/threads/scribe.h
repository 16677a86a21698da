/* The scribe: a thread that writes to the program's descriptors for the marker, whose table is its
 * own. A copy in that table would keep a pipe open, and go on to a file that has been rotated. */
#ifndef GLEANER_THREADS_SCRIBE_H
#define GLEANER_THREADS_SCRIBE_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/text.h"

enum { SCRIBE_BYTES = 1024 };

/* For the thread that is about to start the marker; and for the marker, as it ends. */
bool scribe_start(void);
void scribe_dismiss(void);

/* Returns 0 or -errno. */
typedef long (*scribe_job)(const struct text *text, void *data);

/* For whoever runs the cycles. Has the job done with the program's descriptors, if it can. Gives
 * -EAGAIN while an earlier one is stuck, and counts one that is slow as done. */
long scribe_run(scribe_job job, const struct text *text, void *data);

/* For any thread: its id, or 0. */
pid_t scribe_tid(void);

/* In the child of a fork. */
void scribe_forget(void);

#endif

/* Spares the pause most of its work for threads that stay in one system call. For the marker.
 *
 * While the program runs, such a thread has its registers scanned and its cache flushed, and the
 * marker learns which pages of its stack have been touched. All that holds until the thread does
 * anything. The pause still scans those pages, to which other threads and the kernel may write. */
#ifndef GLEANER_ROOTS_DORMANT_H
#define GLEANER_ROOTS_DORMANT_H

#include "containers/ranges.h"
#include "threads/thread.h"

/* Does nothing for a few threads, unless it is `thorough`. */
void dormant_find(bool thorough, range_visitor scan);

/* The rest are for the pause. */

bool dormant_has_empty_cache(const struct thread *thread);

/* Returns false if the thread is not dormant. Otherwise it may visit some of its stack, and adds to
 * `settled` what then needs no other visit. */
bool dormant_visit(const struct thread *thread, struct ranges *settled, range_visitor visit,
                   void *data);

#endif

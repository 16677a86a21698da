/* Lists the descendants of this process through /proc, to measure and signal them. The process must
 * have called reaper_adopt_orphans, or an orphan would drop out of the list. */
#ifndef GLEANER_COMPARE_TREE_H
#define GLEANER_COMPARE_TREE_H

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/* Exits if the kernel cannot list a process's children. */
void tree_require_listing(void);

/* Returns an array of pid_t, which the caller frees. */
GArray *tree_list(void);

/* Returns the CPU time that they have used, with that of the children that they have reaped. */
double tree_cpu_seconds(void);

/* Returns the sum of their resident memory. What a fork still shares with its parent counts once.
 */
uint64_t tree_resident_bytes(void);

/* Sends the signal to each, and returns how many it reached. Signal 0 only counts them. */
size_t tree_signal(int signal);

#endif

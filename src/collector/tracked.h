/* The software barriers, for tracked blocks. Their pages are never protected, and so count as dirty
 * only while they are black: scanning a tracked block leaves its pages alone, Steele's barrier
 * blackens them, and precleaning makes them white again. */
#ifndef GLEANER_COLLECTOR_TRACKED_H
#define GLEANER_COLLECTOR_TRACKED_H

#include "threads/thread.h"

/* The marker sets this before its first handshake. While it is clear the barriers need not be
 * called, since any store is seen by the scans that come after that handshake. */
extern atomic_bool tracked_need_barriers;
void tracked_note_cycle(bool is_running);

/* For a thread that has just made its store. Each takes any address at all. */
void tracked_shade(struct thread *self, uintptr_t target);
void tracked_touch(uintptr_t holder);

/* For the marker. */

/* Takes a dirty page off the list if it is tracked, and says so. The caller then scans it. */
bool tracked_clean_page(size_t page);

/* For a pause that may have come between a store and its touch. */
void tracked_touch_all(void);

#endif

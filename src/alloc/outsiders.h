/* Outsiders: pointers given to free or realloc that are not blocks of ours. One of glibc's own,
 * from code that found its malloc without the loader's help, goes back to glibc, and a rival's to
 * the rival. Any other is a bug in the program: none is acted on, and a leak check notes each.
 * Otherwise the first of each kind gets a warning. For a registered thread that is not busy. */
#ifndef GLEANER_ALLOC_OUTSIDERS_H
#define GLEANER_ALLOC_OUTSIDERS_H

#include "threads/thread.h"

/* `caller` names the function for the report. */
void outsider_release(struct thread *self, uintptr_t address, const char *caller);

/* Copies as much as can be had of its first `size` bytes, and releases it. */
void outsider_move(struct thread *self, uintptr_t address, void *target, size_t size);

/* The usable size of one of glibc's or a rival's blocks, or 0. */
size_t outsider_size(uintptr_t address);

#endif

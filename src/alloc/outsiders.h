/* Outsiders: pointers given to free or realloc that are not blocks of ours. One of glibc's own,
 * from code that found its malloc without the loader's help, goes back to glibc, and a rival's to
 * the rival. Any other is a bug in the program: the first of each kind is reported, and none is
 * acted on. For a registered thread that is not busy. */
#ifndef GLEANER_ALLOC_OUTSIDERS_H
#define GLEANER_ALLOC_OUTSIDERS_H

#include <stddef.h>
#include <stdint.h>

/* `caller` names the function for the report. */
void outsider_release(uintptr_t address, const char *caller);

/* Copies as much as can be had of its first `size` bytes, and releases it. */
void outsider_move(uintptr_t address, void *target, size_t size);

/* The usable size of one of glibc's or a rival's blocks, or 0. */
size_t outsider_size(uintptr_t address);

#endif

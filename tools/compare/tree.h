/* The descendants of this process, which has made itself their reaper so that none can leave. */
#ifndef GLEANER_COMPARE_TREE_H
#define GLEANER_COMPARE_TREE_H

#include <stddef.h>
#include <stdint.h>

/* Exits if the kernel cannot list a process's children. */
void tree_adopt_orphans(void);

/* Their resident memory together. What a fork still shares with its parent counts once. */
uint64_t tree_resident_bytes(void);

/* Returns how many it reached. Signal 0 only counts them. */
size_t tree_signal(int signal);

#endif

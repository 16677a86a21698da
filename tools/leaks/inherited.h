/* Blocks that are lost before a fork are lost on both sides of it, and must count once. */
#ifndef GLEANER_LEAKS_INHERITED_H
#define GLEANER_LEAKS_INHERITED_H

#include "model.h"

/* For each origin and stack, keeps the leaks of the process that lost most: on a tie those of the
 * origin, or else of the first. */
void inherited_keep_once(struct report *report);

/* For a process that reports alone: drops inherited leaks, unless a `free` is known to have lost
 * them. */
void inherited_drop(struct process *process);

#endif

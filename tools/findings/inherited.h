/* Makes leaks that a fork has copied count once. Blocks that are lost before a fork are lost on
 * both sides of it. */
#ifndef GLEANER_FINDINGS_INHERITED_H
#define GLEANER_FINDINGS_INHERITED_H

#include "model.h"

/* A leak's origin is the process that allocated its blocks. For each origin and stack, this keeps
 * only the leaks of the process that lost most. A tie goes to the origin, or else to the first
 * process. */
void inherited_keep_once(struct report *report);

/* For a process that reports alone: drops inherited leaks, unless a `free` is known to have lost
 * them. */
void inherited_drop(struct process *process);

#endif

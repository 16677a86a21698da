/* Memory that the program has asked a leak check to read as a root, whatever it is. */
#ifndef GLEANER_LEAKS_ADDED_ROOTS_H
#define GLEANER_LEAKS_ADDED_ROOTS_H

#include "mark/tracer.h"
#include "os/lock.h"

/* For a busy thread. Fails when there is no room. */
bool added_roots_set(struct range range, bool is_root);

/* For the marker. */
void added_roots_scan(struct tracer *tracer);

void added_roots_at_fork(enum fork_stage stage);

#endif

/* Heap profiles: for gleaner ctl, and as the process ends. */
#ifndef GLEANER_PROCESS_PROFILES_H
#define GLEANER_PROCESS_PROFILES_H

#include "leaks/record.h"
#include "threads/thread.h"

/* For start-up. */
void profiles_init(void);

/* For the marker, once the option `sample` has changed. */
void profiles_follow_options(void);

/* Returns why there can be none, or NULL. */
const char *profiles_obstacle(void);

/* For the marker: runs a cycle, and adds the profile to the record. */
void profiles_take(struct record *record);

/* Has the file of the option `profile` written, once. `self` may be NULL. */
void profiles_save(struct thread *self);

/* In the child of a fork. */
void profiles_reset(void);

#endif

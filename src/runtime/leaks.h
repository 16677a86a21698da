/* Leak checks, and the events by which the command follows a tree of processes. Without leaks=1
 * these do nothing. Unless it says otherwise, each is for a thread that is not busy. */
#ifndef GLEANER_RUNTIME_LEAKS_H
#define GLEANER_RUNTIME_LEAKS_H

#include "leak/record.h"
#include "world/thread.h"

/* For the library's constructor. */
void leaks_start(struct thread *self, void *(*find_in_libc)(const char *name));

void leaks_note_fork(bool threads_stayed_behind);

/* Whether to bother with the next one, which the child of a vfork may call too. */
bool leaks_follow_processes(void);
void leaks_announce(const char *event, const char *path, char *const *command, pid_t child);

/* A check that the program asked for. Returns whether there are leaks that are not suppressed. */
bool leaks_check(struct thread *self);

/* The last check, unless there has been one. Returns the status that the process should end with.
 */
int leaks_finish(struct thread *self, int status);
void leaks_finish_by_signal(struct thread *self, int signal);

/* For the marker: checks a running program over two cycles, and adds the outcome to the record. */
void leaks_check_running(struct record *record);

/* Memory to be read as a root whatever it is. Adding fails when there is no room. */
void leaks_set_root(struct thread *self, struct range range, bool is_root);

/* The program is about to close its standard error, where a report may yet have to go. */
void leaks_save_standard_error(void);

#endif

/* Leak checks, and the events by which the command follows a tree of processes. Without leaks=1
 * these do nothing. Unless it says otherwise, each is for a thread that is not busy. */
#ifndef GLEANER_PROCESS_CHECKS_H
#define GLEANER_PROCESS_CHECKS_H

#include "leaks/record.h"
#include "options/current.h"
#include "policy/policy.h"

/* For any thread: whether it checks as it ends, and whether it may at least be asked to. */
static inline bool checks_are_on(void)
{
    return policy->reports_leaks;
}

static inline bool checks_are_possible(void)
{
    return checks_are_on() || options.control || options.sample;
}

/* For start-up. */
void checks_init(void);

/* For the library's constructor. */
void checks_start(struct thread *self, void *(*find_in_libc)(const char *name));

void checks_note_fork(bool threads_stayed_behind);

/* Whether to bother with the next one, which the child of a vfork may call too. */
bool checks_follow_processes(void);
void checks_announce(const char *event, const char *path, char *const *command, pid_t child);

/* For work that talks to the command: on a stack of ours, and with the program's signals blocked.
 */
void checks_run_aside(void (*body)(void *data), void *data);

/* A check that the program asked for. Returns whether there are leaks that are not suppressed. */
bool checks_run_now(struct thread *self);

/* The last check, unless there has been one. Returns the status that the process should end with.
 */
int checks_finish(struct thread *self, int status);
void checks_finish_by_signal(struct thread *self, int signal);

/* For the marker: checks a running program over two cycles, and adds the outcome to the record. */
void checks_examine_running(struct record *record);

/* Memory to be read as a root whatever it is. Adding fails when there is no room. */
void checks_set_root(struct thread *self, struct range range, bool is_root);

/* The program is about to close its standard error, where a report may yet have to go. */
void checks_save_standard_error(void);

#endif

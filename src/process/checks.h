/* Leak checks. Without leaks=1 these do nothing. Unless it says otherwise, each is for a thread
 * that is not busy. */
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

/* A check that the program asked for. Returns whether it found what is not suppressed. */
bool checks_run_now(struct thread *self);

/* The first is for a program that wants its leaks judged now, and not at its end. The second
 * reports errors. Each returns a status to end with at once, or 0. */
int checks_judge_leaks(struct thread *self);
int checks_prepare_for_exec(struct thread *self);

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

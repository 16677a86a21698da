/* Life under seccomp: learns what the filters forbid, and steps down to what is left.
 *
 * A filter that the program installs is copied, and asked before each call of ours. One that it
 * inherited cannot be read, so a child process tries our calls and dies in our place. */
#ifndef GLEANER_RUNTIME_CONFINEMENT_H
#define GLEANER_RUNTIME_CONFINEMENT_H

#include "runtime/calls.h"

/* The first step of start-up. Under an inherited filter, only the plainest calls are made from
 * here until the probe. */
void confinement_init(void);

/* Before each cycle, by one busy thread at a time. It acts once. Unless it `may_fork`, the plainest
 * calls are all that will ever be made. */
void confinement_probe(bool may_fork);

/* The program's seccomp or prctl(PR_SET_SECCOMP). */
long confinement_install(const struct request *request);

#endif

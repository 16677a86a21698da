/* Tries the library's system calls in child processes, which die in our place if a seccomp filter
 * says so. The clone that makes such a child is the one call that nobody can try first. */
#ifndef GLEANER_OS_SCOUT_H
#define GLEANER_OS_SCOUT_H

#include <stdbool.h>

/* Gives the sandbox a verdict on each row of `trials`, unless no child can be made. The rows that
 * only reports need are left out unless wanted, since a filter may log each death. For one thread
 * at a time. */
void scout_try_calls(bool with_reports);

#endif

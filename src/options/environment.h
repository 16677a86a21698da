/* What the process was started with. These work before libc's constructor has run. */
#ifndef GLEANER_OPTIONS_ENVIRONMENT_H
#define GLEANER_OPTIONS_ENVIRONMENT_H

#include <limits.h>

char *const *environment_arguments(void);

/* Not getenv: a program may bring its own, as bash does, which does not work before main. */
const char *environment_find(const char *name);

/* Ties a relative path to the current directory, if that has a path and the whole fits. */
void environment_make_absolute(char path[PATH_MAX]);

#endif

/* This process's options. */
#ifndef GLEANER_OPTIONS_CURRENT_H
#define GLEANER_OPTIONS_CURRENT_H

#include "options/options.h"

/* Constant once a thread has entered the library, but for those that are adjustable. The marker
 * changes them between cycles, under the gate's lock (process/control.c). */
extern struct options options;

/* Reads them from the environment, with relative paths tied to the current directory, and ends the
 * process if they are bad. Returns whether any were given. */
bool options_load(void);

/* Makes their paths absolute, since the program may change its folder. It takes a system call. */
void options_anchor_paths(void);

#endif

/* This process's options. */
#ifndef GLEANER_OPTIONS_CURRENT_H
#define GLEANER_OPTIONS_CURRENT_H

#include "options/options.h"

/* Written by options_load alone, and so constant once a thread has entered the library. */
extern struct options options;

/* Reads them from the environment, with relative paths tied to the current directory, and ends the
 * process if they are bad. Returns whether any were given. */
bool options_load(void);

/* Makes their paths absolute, since the program may change its folder. It takes a system call. */
void options_anchor_paths(void);

#endif

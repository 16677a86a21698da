/* The files that the library writes: the log and the statistics.
 *
 * Each is opened by its path for every write, so that it can be rotated and the program sees no
 * descriptor. A daemon gives up the right to do that, by setuid or chroot. Just before, the file is
 * therefore *kept*: opened under a high number that children inherit and close passes over. */
#ifndef GLEANER_OUTPUT_OUTLET_H
#define GLEANER_OUTPUT_OUTLET_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/text.h"

enum outlet { OUTLET_LOG, OUTLET_STATISTICS, OUTLET_COUNT };

/* Adds the pattern to the text, with the pid for each %p. */
void outlet_expand_path(const char *pattern, struct text *path);

/* Returns 0 if a log with that pattern can be written, and makes its file; or else -errno. */
long outlet_try_log(const char *pattern);

/* Sends the outlet there from now on, or nowhere if the pattern is empty. That must last. */
void outlet_direct(enum outlet outlet, const char *pattern);

/* Appends to the log, for whoever runs the cycles; or replaces the statistics, for one of the
 * program's threads. Returns 0 or -errno. */
long outlet_write(enum outlet outlet, const struct text *text);

bool outlets_exist(void);

/* For a thread that has suspended cycles, before it changes its root or its user. A file that the
 * library has made is given to `heir`, whose next program will have only the path. */
#define NO_USER ((uid_t)-1)
void outlets_keep(uid_t heir);

/* For any thread. The lowest kept descriptor from that number on, or -1. */
int outlets_next_kept(unsigned descriptor);
bool outlets_have_kept(int descriptor);

/* Whether the log may have to go through a kept descriptor. */
bool outlet_log_is_kept(void);

#endif

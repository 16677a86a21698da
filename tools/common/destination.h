/* Where a report goes: a file, "-" for standard output, or NULL for standard error. */
#ifndef GLEANER_COMMON_DESTINATION_H
#define GLEANER_COMMON_DESTINATION_H

#include <stdbool.h>
#include <stdio.h>

/* Ends the command if the file could not be written. The check neither changes the file nor leaves
 * a new one behind. */
void destination_check(const char *path);

/* Returns a buffered stream, or NULL and sets errno. */
FILE *destination_open(const char *path);

/* Returns false, and sets errno, if anything was not written. */
bool destination_close(FILE *stream);

bool destination_wants_colour(FILE *stream);

#endif

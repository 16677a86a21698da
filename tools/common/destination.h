/* Where a report goes: a file, "-" for standard output, or NULL for standard error. */
#ifndef GLEANER_COMMON_DESTINATION_H
#define GLEANER_COMMON_DESTINATION_H

#include <stdbool.h>
#include <stdio.h>

/* Puts the command's pid in the place of each %p. The result lasts until the command exits. */
const char *destination_expand(const char *pattern);

/* Ends the command if the file could not be written. The check neither changes the file nor leaves
 * a new one behind. */
void destination_check(const char *path);

/* Returns a buffered stream, or NULL and sets errno. */
FILE *destination_open(const char *path);

/* Returns false, and sets errno, if anything was not written. */
bool destination_close(FILE *stream);

/* Writes the text so that a regular file has either all of it or what it had before, even after a
 * crash. The file keeps its permissions, and a link to it stays. Returns NULL, or the problem. */
const char *destination_replace(const char *path, const char *text);

/* Returns the errno value that destination_replace would meet, or 0. Changes nothing. */
int destination_replace_obstacle(const char *path);

bool destination_wants_colour(FILE *stream);

#endif

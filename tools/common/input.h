/* Reads whole files and pipes, up to a limit. */
#ifndef GLEANER_COMMON_INPUT_H
#define GLEANER_COMMON_INPUT_H

#include <glib.h>

/* Each ends the command on failure. `what` names the input in the message. */
GString *input_read(int descriptor, size_t most_mebibytes, const char *what);

/* Reads a file that the user named, and drops its byte order mark. */
GString *input_read_file(const char *path, size_t most_mebibytes, const char *what);

/* Reads a file that another process named. Returns NULL unless it is a regular file that can be
 * read and is within the limit. */
GString *input_try_file(const char *path, size_t most_mebibytes);

#endif

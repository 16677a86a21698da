/* Finds and starts a program as a shell would. */
#ifndef GLEANER_LAUNCH_PROGRAM_H
#define GLEANER_LAUNCH_PROGRAM_H

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Returns 0 if the file may be executed, or else an errno value. */
int program_obstacle(const char *path);

/* Searches PATH unless the name has a slash. Returns a path with a slash, or returns NULL and sets
 * errno. */
const char *program_search(const char *name);

/* The same, but exits with 126 or 127 in place of returning NULL. */
const char *program_require(const char *name);

/* Replaces this process, or exits with 126 or 127. */
_Noreturn void program_exec(const char *path, char **argv);

#endif

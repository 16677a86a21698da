/* What one ELF file, with its separate debug file, says about addresses in it. */
#ifndef GLEANER_SYMBOLS_DEBUGINFO_H
#define GLEANER_SYMBOLS_DEBUGINFO_H

#include "findings/stack.h"

struct debuginfo;

/* Adds a directory to search for debug files, before /usr/lib/debug. */
void debuginfo_search(const char *directory);

/* Opens the file at `path`, or else the debug file for the build id. Returns NULL if neither is a
 * regular file with that id. An empty id fits any file. Never uses the network. */
struct debuginfo *debuginfo_open(const char *path, const char *build_id);
void debuginfo_close(struct debuginfo *info);

/* Adds copies of `frame` with names to `frames`, an array of struct frame: one for each function
 * that is inlined at its offset, and one for the function that holds them. The first has as
 * `vanished` whichever function it called. */
void debuginfo_describe(struct debuginfo *info, struct frame frame, GArray *frames);

/* The variable that lies around an offset in the file, or in its TLS; or NULL. */
const char *debuginfo_name_variable(struct debuginfo *info, uint64_t offset, bool is_thread_local);

#endif

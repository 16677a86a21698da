/* The temporary directory in which collectors leave their figures. A server may change its user, so
 * anyone who knows the path may make files there; but nobody else can find the path out. */
#ifndef GLEANER_COMPARE_SCRATCH_H
#define GLEANER_COMPARE_SCRATCH_H

/* Makes the directory, which is removed if this process exits. Exits on failure. */
void scratch_make(void);

/* The path is absolute. */
const char *scratch_path(void);

void scratch_empty(void);

/* Any process may call this, and more than once. */
void scratch_remove(void);

#endif

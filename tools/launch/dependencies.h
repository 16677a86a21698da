/* The libraries that a glibc program would load, directly or not, with those in LD_PRELOAD other
 * than Gleaner. */
#ifndef GLEANER_LAUNCH_DEPENDENCIES_H
#define GLEANER_LAUNCH_DEPENDENCIES_H

/* Asks the system's loader, and never the one that the program names, so that none of the
 * program's code runs. Visits nothing if the loader rejects the program. */
void dependencies_visit(const char *program, void (*visit)(const char *path, void *data),
                        void *data);

#endif

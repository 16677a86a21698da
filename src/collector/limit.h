/* The limit on the heap that follows from the process's cgroups. */
#ifndef GLEANER_COLLECTOR_LIMIT_H
#define GLEANER_COLLECTOR_LIMIT_H

#include <stddef.h>

/* For whoever runs the cycles, or between them. Returns 0 if there is none. If the files are out of
 * reach, as after chroot, it goes by what it last saw. */
size_t limit_from_cgroups(void);

#endif

/* The memory limits of the process's control groups, v2 and v1, as mounted at /sys/fs/cgroup. */
#ifndef GLEANER_OS_CGROUP_H
#define GLEANER_OS_CGROUP_H

#include <stdbool.h>
#include <stddef.h>

/* Of a group that has a limit. `used` is what the kernel could not simply drop, or 0 if unknown. */
struct memory_group {
    size_t limit, used;
};

/* Visits the process's own groups and all above them that it can see. It opens descriptors.
 * Returns false if there is no way to look. */
bool cgroup_visit_limits(void (*visit)(struct memory_group group, void *data), void *data);

#endif

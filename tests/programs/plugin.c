/* A library for dlopen, with roots and calls to malloc of its own. */
#include "plugin.h"

#include <stdlib.h>

static struct parcel *volatile slots[32];
static __thread struct parcel *volatile thread_slots[4096];

static struct parcel *volatile *find_thread_slots(void)
{
    return thread_slots;
}

static void *allocate(size_t bytes)
{
    return malloc(bytes);
}

const struct plugin plugin_exports = {slots, find_thread_slots, allocate, free, epoll_ctl};

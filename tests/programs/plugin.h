/* What the library that is built from plugin.c offers, under the name "plugin_exports". */
#ifndef GLEANER_TESTS_PLUGIN_H
#define GLEANER_TESTS_PLUGIN_H

#include <stddef.h>
#include <sys/epoll.h>

struct plugin {
    struct parcel *volatile *slots;
    struct parcel *volatile *(*thread_slots)(void);
    void *(*allocate)(size_t bytes);
    void (*release)(void *block);
    __typeof__(&epoll_ctl) control_epoll;
};

#endif

/* What the program has set, beyond the variables that libgc exports (gc/abi.h). Any thread may read
 * and write these. */
#ifndef GLEANER_GC_SETTINGS_H
#define GLEANER_GC_SETTINGS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "gc/abi.h"

struct gc_settings {
    _Atomic size_t
        extra_bytes; /* added to each request, so that a pointer past the end is inside */
    _Atomic size_t largest_heap; /* or 0 */
    _Atomic size_t least_heap, least_headroom;
    atomic_bool collects_only_on_request;

    _Atomic GC_start_callback_proc on_start;
    _Atomic GC_on_collection_event_proc on_event;
    _Atomic GC_await_finalize_proc on_await;
    _Atomic GC_stop_func should_stop;
    _Atomic GC_warn_proc warn;
};

extern struct gc_settings gc_settings;

/* Takes over those of libgc's environment variables that have a meaning here. */
void settings_read_environment(void);

/* What stands in for a function that the program has not set. */
int settings_never_stop(void);
void settings_push_nothing(void);
void settings_print_warning(char *format, GC_word argument);

/* Gives the program's warning function a line of text. */
void gc_warn(const char *message);

/* These end the process, once the program's abort function has heard why. The second says that
 * `what` is not supported. For the program's threads. */
_Noreturn void gc_fail(const char *message);
_Noreturn void gc_refuse(const char *what);

#endif

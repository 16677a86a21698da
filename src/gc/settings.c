#include "gc/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/report.h"

static void *give_null(size_t size)
{
    (void)size;
    return NULL;
}

static void print_message(const char *message)
{
    if (message)
        report(message);
}

int settings_never_stop(void)
{
    return 0;
}

void settings_push_nothing(void)
{
}

/* The format is the caller's, with at most one conversion, of a word. */
void settings_print_warning(char *format, GC_word argument)
{
    struct text message = TEXT(256);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    snprintf(message.bytes, message.capacity, format, argument);
#pragma GCC diagnostic pop
    message.bytes[strcspn(message.bytes, "\n")] = 0;
    report(message.bytes);
}

struct gc_settings gc_settings = {.should_stop = settings_never_stop,
                                  .warn = settings_print_warning};

/* Those that have an effect. */
int GC_all_interior_pointers = 1, GC_dont_gc, GC_finalize_on_demand, GC_find_leak;
GC_word GC_free_space_divisor = 3;
GC_finalizer_notifier_proc GC_finalizer_notifier;
GC_on_heap_resize_proc GC_on_heap_resize;
GC_oom_func GC_oom_fn = give_null;
GC_push_other_roots_proc GC_push_other_roots = settings_push_nothing;
GC_abort_func GC_on_abort = print_message;

/* Those that we write. */
GC_word GC_gc_no;
void *GC_least_plausible_heap_addr, *GC_greatest_plausible_heap_addr;
char *GC_stackbottom;
int GC_parallel;

/* Advice for libgc's own algorithm, or leave to scan less than we do. */
int GC_dont_expand, GC_dont_precollect, GC_full_freq = 19, GC_java_finalization = 1, GC_no_dls,
                                        GC_use_entire_heap;
GC_word GC_max_retries, GC_non_gc_bytes;
unsigned long GC_time_limit = GC_TIME_UNLIMITED;

void gc_warn(const char *message)
{
    static char format[] = "%s\n";
    gc_settings.warn(format, (GC_word)message);
}

_Noreturn void gc_fail(const char *message)
{
    if (GC_on_abort != print_message)
        GC_on_abort(message);
    report_fatal(message);
}

_Noreturn void gc_refuse(const char *what)
{
    struct text message = TEXT(256);
    text_add(&message, what);
    text_add(&message, " is not supported: run this program without --gc");
    gc_fail(message.bytes);
}

/* Returns 0 if it is not set, or is no number with an optional K, M or G. */
static size_t size_from(const char *variable)
{
    static const char suffixes[] = "kKmMgG";
    const char *text = getenv(variable);
    if (!text)
        return 0;
    char *end;
    const size_t number = strtoul(text, &end, 10);
    const char *suffix = *end && !end[1] ? strchr(suffixes, *end) : NULL;
    if (suffix || (!*end && number))
        return suffix ? number << 10 * (1 + (suffix - suffixes) / 2) : number;
    struct text message = TEXT(128);
    text_add(&message, variable);
    text_add(&message, " is not a positive number, and is ignored");
    report(message.bytes);
    return 0;
}

void settings_read_environment(void)
{
    const size_t largest = size_from("GC_MAXIMUM_HEAP_SIZE"),
                 divisor = size_from("GC_FREE_SPACE_DIVISOR");
    gc_settings.least_heap += size_from("GC_INITIAL_HEAP_SIZE");
    if (largest)
        gc_settings.largest_heap = largest;
    if (divisor)
        GC_free_space_divisor = divisor;
    GC_dont_gc += getenv("GC_DONT_GC") != NULL;
    GC_find_leak |= getenv("GC_FIND_LEAK") != NULL;
    GC_all_interior_pointers |= getenv("GC_ALL_INTERIOR_POINTERS") != NULL;
}

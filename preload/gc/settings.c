/* libgc's setters and getters. */
#include "enter.h"

#include "gc/pace.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): they take types. */
#define GETTER(name, type, variable) \
    type GC_get_##name(void)         \
    {                                \
        return variable;             \
    }

#define SETTING(name, type, variable) \
    GETTER(name, type, variable)      \
    void GC_set_##name(type value)    \
    {                                 \
        variable = value;             \
    }

/* One that only the program reads again. */
#define KEPT(name, type, initial)         \
    static _Atomic type name = (initial); \
    SETTING(name, type, name)
/* NOLINTEND(bugprone-macro-parentheses) */

SETTING(oom_fn, GC_oom_func, GC_oom_fn)
SETTING(on_heap_resize, GC_on_heap_resize_proc, GC_on_heap_resize)
SETTING(on_collection_event, GC_on_collection_event_proc, gc_settings.on_event)
SETTING(start_callback, GC_start_callback_proc, gc_settings.on_start)
SETTING(await_finalize_proc, GC_await_finalize_proc, gc_settings.on_await)
SETTING(push_other_roots, GC_push_other_roots_proc, GC_push_other_roots)
SETTING(stop_func, GC_stop_func, gc_settings.should_stop)
SETTING(warn_proc, GC_warn_proc, gc_settings.warn)
SETTING(abort_func, GC_abort_func, GC_on_abort)
SETTING(finalize_on_demand, int, GC_finalize_on_demand)
SETTING(finalizer_notifier, GC_finalizer_notifier_proc, GC_finalizer_notifier)
SETTING(disable_automatic_collection, int, gc_settings.collects_only_on_request)
KEPT(force_unmap_on_gcollect, int, 0)

GETTER(all_interior_pointers, int, GC_all_interior_pointers)
GETTER(free_space_divisor, GC_word, GC_free_space_divisor)
GETTER(min_bytes_allocd, size_t, max_size(gc_settings.least_headroom, 1))
GETTER(parallel, int, GC_parallel)

static void plan_again(void)
{
    if (gc_has_started) {
        gc_enter();
        pace_plan_again();
    }
}

/* Any pointer into a block keeps it. This says whether one past its end must. */
void GC_set_all_interior_pointers(int value)
{
    GC_all_interior_pointers = value != 0;
    gc_settings.extra_bytes = value != 0;
}

void GC_set_free_space_divisor(GC_word divisor)
{
    GC_free_space_divisor = divisor;
    plan_again();
}

void GC_set_min_bytes_allocd(size_t bytes)
{
    gc_settings.least_headroom = min_size(bytes, HEAP_CAPACITY);
    plan_again();
}

void GC_set_max_heap_size(GC_word bytes)
{
    gc_settings.largest_heap = bytes < HEAP_CAPACITY ? bytes : 0;
    plan_again();
}

/* Nothing is mapped ahead, but no cycle comes until that much is in use. */
int GC_expand_hp(size_t bytes)
{
    gc_enter();
    const size_t largest = gc_settings.largest_heap ? gc_settings.largest_heap : HEAP_CAPACITY;
    const size_t now = max_size(gc_settings.least_heap, heap.guests_in_use);
    if (bytes > largest - min_size(largest, now))
        return 0;
    gc_settings.least_heap = now + bytes;
    plan_again();
    return 1;
}

void GC_ignore_warn_proc(char *format, GC_word argument)
{
    (void)format, (void)argument;
}

/* The rest are advice to libgc's own algorithm, or ask for what holds here anyway. No program can
 * tell by its results whether they were followed. */

SETTING(dont_expand, int, GC_dont_expand)
SETTING(dont_precollect, int, GC_dont_precollect)
SETTING(full_freq, int, GC_full_freq)
SETTING(java_finalization, int, GC_java_finalization)
SETTING(max_retries, GC_word, GC_max_retries)
SETTING(no_dls, int, GC_no_dls)
SETTING(non_gc_bytes, GC_word, GC_non_gc_bytes)
SETTING(time_limit, unsigned long, GC_time_limit)
KEPT(allocd_bytes_per_finalizer, GC_word, 10000)
KEPT(manual_vdb_allowed, int, 0)
KEPT(max_prior_attempts, int, 1)
KEPT(rate, int, 10)
KEPT(suspend_signal, int, SIGPWR)
KEPT(thr_restart_signal, int, SIGXCPU)

static _Atomic unsigned long time_limit_nanoseconds;

void GC_set_time_limit_tv(struct GC_timeval_s limit)
{
    GC_time_limit = limit.tv_ms;
    time_limit_nanoseconds = limit.tv_nsec;
}

struct GC_timeval_s GC_get_time_limit_tv(void)
{
    return (struct GC_timeval_s){GC_time_limit, time_limit_nanoseconds};
}

static atomic_bool is_incremental;

void GC_enable_incremental(void)
{
    gc_enter();
    is_incremental = true;
}

int GC_is_incremental_mode(void)
{
    return is_incremental;
}

/* A system call may write to any block. */
int GC_incremental_protection_needs(void)
{
    return GC_PROTECTS_NONE;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
void GC_allow_register_threads(void)
{
}
void GC_change_stubborn(const void *block)
{
}
void GC_end_stubborn_change(const void *block)
{
}
void GC_register_altstack(void *stack, GC_word size, void *alternate, GC_word alternate_size)
{
}
void GC_register_displacement(size_t offset)
{
}
void GC_register_has_static_roots_callback(GC_has_static_roots_func has_roots)
{
}
void GC_set_markers_count(unsigned count)
{
}
void GC_start_mark_threads(void)
{
}
/* NOLINTEND(misc-unused-parameters) */

/* The functions of libgc that are not supported. Each ends the process, and says its name. They are
 * defined, so that a program which links one and never calls it still runs. `gleaner doctor` knows
 * them by their section. */
#include "gc/settings.h"

#define REFUSED(name)                                                                            \
    __attribute__((visibility("default"), section("refused"))) void refuse_##name(void) __asm__( \
        #name);                                                                                  \
    void refuse_##name(void)                                                                     \
    {                                                                                            \
        gc_refuse(#name);                                                                        \
    }

REFUSED(GC_clear_mark_bit)
REFUSED(GC_debug_gcj_malloc)
REFUSED(GC_deinit)
REFUSED(GC_dump_finalization)
REFUSED(GC_dump_regions)
REFUSED(GC_enumerate_reachable_objects_inner)
REFUSED(GC_err_printf)
REFUSED(GC_finalized_malloc)
REFUSED(GC_gcj_malloc)
REFUSED(GC_gcj_malloc_ignore_off_page)
REFUSED(GC_get_size_map_at)
REFUSED(GC_get_toggleref_func)
REFUSED(GC_incr_bytes_allocd)
REFUSED(GC_incr_bytes_freed)
REFUSED(GC_init_finalized_malloc)
REFUSED(GC_init_gcj_malloc)
REFUSED(GC_is_thread_suspended)
REFUSED(GC_is_tmp_root)
REFUSED(GC_log_printf)
REFUSED(GC_print_free_list)
REFUSED(GC_printf)
REFUSED(GC_push_finalizer_structures)
REFUSED(GC_register_describe_type_fn)
REFUSED(GC_register_disclaim_proc)
REFUSED(GC_resume_thread)
REFUSED(GC_set_log_fd)
REFUSED(GC_set_toggleref_func)
REFUSED(GC_start_world_external)
REFUSED(GC_stop_world_external)
REFUSED(GC_suspend_thread)
REFUSED(GC_toggleref_add)

/* These can be turned off, as they are already. */
#define ONLY_OFF(name, type)            \
    type GC_get_##name(void)            \
    {                                   \
        return 0;                       \
    }                                   \
    void GC_set_##name(type value)      \
    {                                   \
        if (value)                      \
            gc_refuse("GC_set_" #name); \
    }

ONLY_OFF(find_leak, int)
ONLY_OFF(on_thread_event, GC_on_thread_event_proc)
ONLY_OFF(pages_executable, int)

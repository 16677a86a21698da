/* libgc's functions that start, request and hold off collections. */
#include <stdlib.h>

#include "enter.h"

#include "alloc/room.h"
#include "arch/wipe.h"
#include "gc/finalizers.h"
#include "gc/locks.h"
#include "gc/pace.h"

void GC_init(void)
{
    gc_enter();
    GC_register_my_thread(&(struct GC_stack_base){0});
}

int GC_is_init_called(void)
{
    return gc_has_started;
}

unsigned GC_get_version(void)
{
    return GC_VERSION_MAJOR << 16 | GC_VERSION_MINOR << 8 | GC_VERSION_MICRO;
}

static __attribute__((noinline)) bool collect(GC_stop_func should_stop)
{
    struct thread *self = gc_enter();
    const bool has_collected = pace_collect(self, should_stop);
    finalizers_attend(self);
    return has_collected;
}

/* Our frames will be roots, and must not show what earlier calls have left there. */
int GC_try_to_collect(GC_stop_func should_stop)
{
    wipe_before_call();
    return collect(should_stop);
}

void GC_gcollect_and_unmap(void)
{
    GC_try_to_collect(settings_never_stop);
    trim_memory(gc_enter());
}

void GC_gcollect(void)
{
    GC_try_to_collect(gc_settings.should_stop);
    if (GC_get_force_unmap_on_gcollect())
        trim_memory(gc_enter());
}

int GC_collect_a_little(void)
{
    struct thread *self = gc_enter();
    const bool has_more = pace_step(self, false);
    finalizers_attend(self);
    return has_more;
}

void GC_start_incremental_collection(void)
{
    pace_step(gc_enter(), true);
}

/* A callback that has the lock may call these too. */
static void change_disabling(int change)
{
    const bool takes_lock = !allocation_lock_is_mine();
    if (takes_lock)
        GC_alloc_lock();
    GC_dont_gc += change;
    if (takes_lock)
        GC_alloc_unlock();
}

void GC_disable(void)
{
    change_disabling(1);
}

void GC_enable(void)
{
    change_disabling(-1);
}

int GC_is_disabled(void)
{
    return GC_dont_gc != 0;
}

void GC_alloc_lock(void)
{
    allocation_lock_acquire(gc_enter_early());
}

void GC_alloc_unlock(void)
{
    allocation_lock_release();
}

void *GC_call_with_alloc_lock(GC_fn_type function, void *data)
{
    allocation_lock_acquire(gc_enter_early());
    void *result = function(data);
    allocation_lock_release();
    return result;
}

/* Our own state survives any fork. These keep what the program guards with the lock whole too. They
 * nest, since the program may call them beside the handlers. */
static THREAD_LOCAL struct {
    unsigned depth;
    bool took_lock;
} forking;

void GC_atfork_prepare(void)
{
    if (forking.depth++)
        return;
    forking.took_lock = !allocation_lock_is_mine();
    if (forking.took_lock)
        GC_alloc_lock();
}

void GC_atfork_parent(void)
{
    if (forking.depth && --forking.depth == 0 && forking.took_lock)
        GC_alloc_unlock();
}

void GC_atfork_child(void)
{
    GC_atfork_parent();
}

void GC_set_handle_fork(int handles)
{
    static atomic_bool is_registered;
    if (handles == 1 && !atomic_exchange(&is_registered, true) &&
        pthread_atfork(GC_atfork_prepare, GC_atfork_parent, GC_atfork_child) != 0)
        gc_fail("there is no memory for GC_set_handle_fork's handlers");
}

void *GC_clear_stack(void *argument)
{
    wipe_before_call();
    return argument;
}

/* The call alone keeps its argument alive until here. */
void GC_noop1(GC_word word)
{
    (void)word;
}

void GC_abort_on_oom(void)
{
    report("there is no memory for libgc's blocks");
    exit(EXIT_FAILURE);
}

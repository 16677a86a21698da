/* libgc's finalizers and disappearing links. */
#include "enter.h"

#include "gc/blocks.h"
#include "gc/finalizers.h"
#include "gc/links.h"
#include "gc/pressure.h"

#pragma GCC visibility push(default)
#include <gc/javaxfc.h>
#pragma GCC visibility pop

static void register_finalizer(void *block, struct finalizer finalizer, enum finalizer_order order,
                               GC_finalization_proc *old_function, void **old_data)
{
    struct thread *self = gc_enter();
    const bool is_guest = realm_has_block_at(REALM_GUEST, (uintptr_t)block);
    if (is_guest && finalizer.function)
        pressure_note_finalizer(self);
    const struct finalizer old = is_guest
                                     ? finalizers_exchange(self, (uintptr_t)block, finalizer, order)
                                     : (struct finalizer){0};
    if (old_function)
        *old_function = old.function;
    if (old_data)
        *old_data = old.data;
}

#define REGISTERS_FINALIZER(name, order)                                                   \
    void name(void *block, GC_finalization_proc function, void *data,                      \
              GC_finalization_proc *old_function, void **old_data)                         \
    {                                                                                      \
        register_finalizer(block, (struct finalizer){function, data}, order, old_function, \
                           old_data);                                                      \
    }

REGISTERS_FINALIZER(GC_register_finalizer, ORDER_NORMAL)
REGISTERS_FINALIZER(GC_register_finalizer_ignore_self, ORDER_IGNORE_SELF)
REGISTERS_FINALIZER(GC_register_finalizer_no_order, ORDER_NONE)
REGISTERS_FINALIZER(GC_register_finalizer_unreachable, ORDER_UNREACHABLE)
REGISTERS_FINALIZER(GC_debug_register_finalizer, ORDER_NORMAL)
REGISTERS_FINALIZER(GC_debug_register_finalizer_ignore_self, ORDER_IGNORE_SELF)
REGISTERS_FINALIZER(GC_debug_register_finalizer_no_order, ORDER_NONE)
REGISTERS_FINALIZER(GC_debug_register_finalizer_unreachable, ORDER_UNREACHABLE)

int GC_should_invoke_finalizers(void)
{
    return finalizers_are_ready();
}

int GC_invoke_finalizers(void)
{
    return finalizers_run(gc_enter());
}

void GC_finalize_all(void)
{
    finalizers_run_all(gc_enter());
}

int GC_general_register_disappearing_link(void **link, const void *block)
{
    return links_register(gc_enter(), LINK_SHORT, link, block);
}

int GC_register_disappearing_link(void **link)
{
    const void *block = GC_base(link);
    if (!block)
        gc_fail("GC_register_disappearing_link was given a link in no block of libgc's");
    return links_register(gc_enter(), LINK_SHORT, link, block);
}

int GC_move_disappearing_link(void **link, void **new_link)
{
    return links_move(gc_enter(), LINK_SHORT, link, new_link);
}

int GC_unregister_disappearing_link(void **link)
{
    return links_unregister(gc_enter(), LINK_SHORT, link);
}

int GC_register_long_link(void **link, const void *block)
{
    return links_register(gc_enter(), LINK_LONG, link, block);
}

int GC_move_long_link(void **link, void **new_link)
{
    return links_move(gc_enter(), LINK_LONG, link, new_link);
}

int GC_unregister_long_link(void **link)
{
    return links_unregister(gc_enter(), LINK_LONG, link);
}

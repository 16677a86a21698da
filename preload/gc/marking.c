/* libgc's functions about what is scanned: roots, descriptors, kinds and mark procedures. */
#include "enter.h"

#include "gc/declared.h"
#include "gc/layouts.h"
#include "gc/locks.h"
#include "gc/procedures.h"
#include "heap/marks.h"
#include "threads/handshake.h"

static struct range between(const void *start, const void *end)
{
    return (struct range){(uintptr_t)start, (uintptr_t)end};
}

void GC_add_roots(void *start, void *end)
{
    declared_add(gc_enter_early(), between(start, end));
}

void GC_remove_roots(void *start, void *end)
{
    declared_remove(gc_enter_early(), between(start, end));
}

void GC_clear_roots(void)
{
    declared_remove(gc_enter_early(), (struct range){0, UINTPTR_MAX});
}

void GC_exclude_static_roots(void *start, void *end)
{
    declared_exclude(gc_enter_early(), between(start, end));
}

void GC_clear_exclusion_table(void)
{
    declared_clear_exclusions(gc_enter_early());
}

GC_descr GC_make_descriptor(const GC_word *bitmap, size_t words)
{
    return layouts_describe(gc_enter_early(), bitmap, words);
}

/* The program only hands it to GC_new_kind. */
void **GC_new_free_list_inner(void)
{
    static void *unused;
    return &unused;
}

unsigned GC_new_kind_inner(void **free_list, GC_word descriptor, int adds_size, int clears)
{
    (void)free_list, (void)clears;
    return layouts_add_kind(gc_enter_early(), descriptor, adds_size);
}

unsigned GC_new_proc_inner(GC_mark_proc procedure)
{
    return layouts_add_procedure(gc_enter_early(), procedure);
}

void **GC_new_free_list(void)
{
    return GC_new_free_list_inner();
}

unsigned GC_new_kind(void **free_list, GC_word descriptor, int adds_size, int clears)
{
    return GC_new_kind_inner(free_list, descriptor, adds_size, clears);
}

unsigned GC_new_proc(GC_mark_proc procedure)
{
    return GC_new_proc_inner(procedure);
}

struct GC_ms_entry *GC_mark_and_push(void *target, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, void **source)
{
    (void)limit, (void)source;
    procedures_shade(__func__, (uintptr_t)target);
    return top;
}

/* What the block points to is kept as well. */
void GC_set_mark_bit(const void *block)
{
    procedures_shade(__func__, (uintptr_t)block);
}

/* At any other time a cycle may have made all white, or may be about to. */
int GC_is_marked(const void *block)
{
    if (!threads_are_stopped() || !allocation_lock_is_mine())
        gc_refuse("GC_is_marked, unless the world is stopped,");
    return heap_contains((uintptr_t)block) && slot_is_marked(slot_around((uintptr_t)block).start);
}

void GC_push_all(void *start, void *end)
{
    procedures_scan(__func__, between(start, end));
}

void GC_push_all_eager(void *start, void *end)
{
    procedures_scan(__func__, between(start, end));
}

void GC_push_conditional(void *start, void *end, int all)
{
    (void)all;
    procedures_scan(__func__, between(start, end));
}

/* The barrier sees every store by itself. */
void GC_ptr_store_and_dirty(void *place, const void *value)
{
    *(const void **)place = value;
}

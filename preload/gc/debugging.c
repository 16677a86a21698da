/* What a program that was compiled with GC_DEBUG calls, and libgc's checks of pointers. The blocks
 * are ordinary ones: they have no header, and nothing looks for writes past their ends. */
#include "enter.h"

#define WHERE const char *file __attribute__((unused)), int line __attribute__((unused))

/* NOLINTBEGIN(bugprone-macro-parentheses): it defines a function. */
#define ALLOCATES(name)                       \
    void *GC_debug_##name(size_t size, WHERE) \
    {                                         \
        return GC_##name(size);               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

ALLOCATES(malloc)
ALLOCATES(malloc_atomic)
ALLOCATES(malloc_atomic_ignore_off_page)
ALLOCATES(malloc_atomic_uncollectable)
ALLOCATES(malloc_ignore_off_page)
ALLOCATES(malloc_stubborn)
ALLOCATES(malloc_uncollectable)

void *GC_debug_generic_or_special_malloc(size_t size, int kind, WHERE)
{
    return GC_generic_malloc(size, kind);
}

void *GC_debug_realloc(void *block, size_t size, WHERE)
{
    return GC_realloc(block, size);
}

char *GC_debug_strdup(const char *string, WHERE)
{
    return GC_strdup(string);
}

char *GC_debug_strndup(const char *string, size_t most, WHERE)
{
    return GC_strndup(string, most);
}

void *GC_debug_malloc_replacement(size_t size)
{
    return GC_malloc(size);
}

void *GC_debug_realloc_replacement(void *block, size_t size)
{
    return GC_realloc(block, size);
}

void GC_debug_free(void *block)
{
    GC_free(block);
}

void GC_debug_change_stubborn(const void *block)
{
    GC_change_stubborn(block);
}

void GC_debug_end_stubborn_change(const void *block)
{
    GC_end_stubborn_change(block);
}

void GC_debug_ptr_store_and_dirty(void *place, const void *value)
{
    GC_ptr_store_and_dirty(place, value);
}

void GC_debug_register_displacement(size_t offset)
{
    GC_register_displacement(offset);
}

size_t GC_debug_header_size;

size_t GC_get_debug_header_size(void)
{
    return 0;
}

static void fail_to_be_same(void *one, void *other)
{
    (void)one, (void)other;
    gc_fail("GC_same_obj was given pointers into different blocks");
}

static void fail_to_be_valid(void *pointer)
{
    (void)pointer;
    gc_fail("GC_is_valid_displacement was given a pointer into a block that has been freed");
}

static void fail_to_be_visible(void *place)
{
    (void)place;
    gc_fail("GC_is_visible was given a place that is not scanned");
}

void (*GC_same_obj_print_proc)(void *, void *) = fail_to_be_same;
void (*GC_is_valid_displacement_print_proc)(void *) = fail_to_be_valid;
void (*GC_is_visible_print_proc)(void *) = fail_to_be_visible;

void *GC_same_obj(void *pointer, void *other)
{
    if (GC_base(pointer) != GC_base(other))
        GC_same_obj_print_proc(pointer, other);
    return pointer;
}

void *GC_is_valid_displacement(void *pointer)
{
    if (GC_is_heap_ptr(pointer) && !GC_base(pointer))
        GC_is_valid_displacement_print_proc(pointer);
    return pointer;
}

/* With threads, libgc complains only of a place in its heap that is in no block. */
void *GC_is_visible(void *place)
{
    if (GC_is_heap_ptr(place) && !GC_base(place))
        GC_is_visible_print_proc(place);
    return place;
}

void *GC_pre_incr(void **pointer, ptrdiff_t bytes)
{
    return *pointer = GC_same_obj((char *)*pointer + bytes, *pointer);
}

void *GC_post_incr(void **pointer, ptrdiff_t bytes)
{
    void *old = *pointer;
    GC_pre_incr(pointer, bytes);
    return old;
}

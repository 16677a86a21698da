/* What lets AddressSanitizer and the collector share a process. For sanitized.mk, which has the
 * linker send calls here. */
#include "os/proc.h"

typedef void (*mapping_visitor)(const struct mapping *mapping, void *data);

bool visit_all(mapping_visitor visit, void *data) __asm__("__real_proc_visit_mappings");
bool visit_most(mapping_visitor visit, void *data) __asm__("__wrap_proc_visit_mappings");
void before_no_return(void) __asm__("__wrap___asan_handle_no_return");

/* The shadow of an address on x86-64 is at an eighth of it, plus this. */
#define SHADOW_OFFSET ((uintptr_t)0x7fff8000)

struct visitor {
    mapping_visitor visit;
    void *data;
};

static void visit_unless_shadow(const struct mapping *mapping, void *data)
{
    const struct visitor *visitor = data;
    const struct range shadow = range_at(SHADOW_OFFSET, ((uintptr_t)1 << ADDRESS_BITS) / 8);
    if (range_is_empty(range_intersect(mapping->range, shadow)))
        visitor->visit(mapping, visitor->data);
}

/* As a root, the shadow would be terabytes of pages to ask about. */
bool visit_most(mapping_visitor visit, void *data)
{
    return visit_all(visit_unless_shadow, &(struct visitor){visit, data});
}

/* ASan would clear the stack of the thread that it takes the caller for, and it knows no marker.
 * What does not return in these tests ends the process, so no stack is used again. */
void before_no_return(void)
{
}

#include "start/malloc.h"

#include "collector/tracked.h"
#include "heap/marks.h"
#include "policy/policy.h"
#include "process/rounds.h"

/* Gives a new block its site, and perhaps a sample. Returns it, or NULL for NULL. */
static inline void *adopt(void *pointer, size_t size, struct origin origin)
{
    const uintptr_t block = (uintptr_t)pointer;
    if (!block)
        return NULL;
    const unsigned class = unit_at(block).class;
    site_number site;
    block_set_key(block, site_try_finding(origin, class, &site) ? site : site_find(origin, class));
    if (UNLIKELY(sampler_is_ready))
        sampler_consider(block, size);
    return pointer;
}

void *malloc_and_adopt(struct bin *bin, size_t size, struct origin origin)
{
    return adopt(bin_allocate(bin), size, origin);
}

static inline struct thread *enter_to_allocate(void)
{
    struct thread *self = library_enter();
    if (UNLIKELY(policy->runs_in_rounds))
        rounds_run_if_due(self);
    return self;
}

/* Without sites these end in a jump, and so leave no copy of the address for a leak check to see.
 */

void *malloc_slowly(size_t size, size_t alignment, struct origin origin)
{
    struct thread *self = enter_to_allocate();
    if (!sites.keys)
        return allocate_slowly(self, size, alignment, origin);
    return adopt(allocate_slowly(self, size, alignment, origin), size, origin);
}

void *malloc_of_kind(enum block_kind kind, size_t size, struct origin origin)
{
    struct thread *self = enter_to_allocate();
    if (!sites.keys)
        return allocate_of_kind(self, kind, size, origin);
    return adopt(allocate_of_kind(self, kind, size, origin), size, origin);
}

/* A block that is resized in place counts as a new one, and so is no longer watched. */
void *realloc_slowly(void *pointer, size_t size, struct origin origin)
{
    struct thread *self = enter_to_allocate();
    if (!sites.keys)
        return reallocate_slowly(self, pointer, size, origin);
    void *block = reallocate_slowly(self, pointer, size, origin);
    if (!block)
        return NULL;
    /* It may be white, and pass to a site that is not spared. */
    if (UNLIKELY(marks.are_held) && self)
        tracked_shade(self, (uintptr_t)block);
    adopt(block, size, origin);
    slot_set_state((uintptr_t)block, allocated_state((uintptr_t)block));
    return block;
}

void free_slowly(uintptr_t address, uintptr_t caller)
{
    release_slowly(library_enter(), address, caller);
}

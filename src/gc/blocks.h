/* Making, resizing and freeing guests, for the program's threads. They come zeroed, whatever their
 * kind. When there is no memory even after a collection, the result is that of the program's
 * GC_oom_fn. */
#ifndef GLEANER_GC_BLOCKS_H
#define GLEANER_GC_BLOCKS_H

#include "gc/layouts.h"
#include "gc/settings.h"

/* The fast path, for KIND_GUEST_PLAIN or KIND_GUEST_LEAF. Returns NULL if the slow one is needed.
 */
static inline struct bin *blocks_bin_for(enum block_kind kind, size_t size)
{
    if (UNLIKELY(size >= LARGEST_SLOT))
        return NULL;
    size += atomic_load_explicit(&gc_settings.extra_bytes, memory_order_relaxed);
    struct bin *bin = current_bins->of + class_for_common_guest(kind, size);
    return LIKELY(!bin_is_empty(bin)) ? bin : NULL;
}

/* `alignment` is a power of two. These may run finalizers. */
void *blocks_allocate(struct thread *self, const struct layout *layout, size_t size,
                      size_t alignment);

/* Stores a list of at least one, linked by their first words; or NULL. Nothing is added to the
 * size. */
void blocks_allocate_many(struct thread *self, const struct layout *layout, size_t size,
                          void **list);

/* For a pointer that is not NULL, and a size that is not 0. Failure leaves the block whole. */
void *blocks_reallocate(struct thread *self, void *pointer, size_t size);

void blocks_free(struct thread *self, void *pointer);

/* These take any address at all. The size is without the trailer. Each gives 0 if there is no
 * guest. */
uintptr_t blocks_base(uintptr_t address);
size_t blocks_size(uintptr_t address);
bool blocks_share_span_with(uintptr_t address);

/* Since the process began. What waits in threads' caches counts as allocated. */
struct turnover {
    size_t allocated, freed;
};
struct turnover blocks_turnover(void);

/* For whoever runs the cycle, while the program runs. */
void blocks_shade_uncollectable(struct tracer *tracer);

#endif

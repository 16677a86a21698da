#include "alloc/allocate.h"

#include <errno.h>

#include "alloc/outsiders.h"
#include "alloc/perturb.h"
#include "alloc/room.h"
#include "arch/wipe.h"
#include "barrier/facilities.h"
#include "collector/collector.h"
#include "mark/scan.h"
#include "options/current.h"
#include "policy/policy.h"
#include "spans/large.h"
#include "spans/small.h"
#include "spans/units.h"
#include "threads/region.h"

/* No cycle would finish the job unless the policy reclaims. */
static bool defers_frees(void)
{
    return options.free == OPTION_FREE_DEFER && policy->reclaims;
}

static enum cache_use use_of_caches(void)
{
    if (policy->observer)
        return CACHE_FOR_SLOW_PATHS;
    const bool may_defer =
        options.free == OPTION_FREE_DEFER && (policy->reclaims || options.control);
    return may_defer ? CACHE_FOR_MALLOC : CACHE_FOR_ALL;
}

/* The fast paths are shut in a new thread, inside a safe region, and to bring a thread here for a
 * pause. */
static inline void enter(struct thread *self)
{
    if (!self || LIKELY(!cache_fast_paths_are_shut() && !perturb_byte))
        return;
    if (LIKELY(!SERVES_LIBGC || !self->busy)) /* or it is a host, and the world may be stopped */
        region_leave(self);
    if (UNLIKELY(!cache_is_prepared(&self->cache))) {
        thread_begin_busy(self);
        cache_prepare(&self->cache, use_of_caches());
        cache_open_fast_paths(&self->cache);
        thread_end_busy(self);
    }
    if (UNLIKELY(perturb_byte) && self->cache.use != CACHE_FOR_SLOW_PATHS) {
        flush_cache(self);
        cache_keep_for_slow_paths(&self->cache);
    }
    if ((self->handshake.word & THREAD_ASKED) && !self->busy)
        region_park(self);
}

void allocate_enter(struct thread *self)
{
    enter(self);
}

static void *try_small(struct thread *self, unsigned class)
{
    ASSERT(cache_is_prepared(&self->cache));
    if (bin_is_empty(&self->cache.bins.of[class]))
        collector_pace(self, cache_refill_bytes(&self->cache, class));
    thread_begin_busy(self);
    void *block = cache_allocate(&self->cache, class);
    thread_end_busy(self);
    return block;
}

static void *try_apart(struct thread *self, unsigned class, struct origin origin)
{
    uintptr_t slot;
    struct bin bin = {.top = &slot + 1, .slot_bytes = size_classes[class].slot_bytes};
    thread_begin_busy(self);
    void *block =
        small_take(class, site_find(origin, class), bin.top, 1) ? bin_allocate(&bin) : NULL;
    thread_end_busy(self);
    return block;
}

static void *try_large(struct thread *self, size_t size, size_t alignment, enum block_kind kind)
{
    collector_pace(self, size);
    thread_begin_busy(self);
    uintptr_t block = large_allocate(size, alignment, kind);
    thread_end_busy(self);
    if (block)
        units_zero(slot_around(block));
    if (size >=
        MIB) /* little else writes so deep, and what is left there would keep it for cycles */
        wipe_before_call();
    return (void *)block;
}

static void *try_allocate(struct thread *self, size_t size, size_t alignment, enum block_kind kind,
                          struct origin origin)
{
    unsigned class =
        kind == KIND_PLAIN ? class_for_aligned(size, alignment) : class_for_kind(kind, size);
    if (class == CLASS_LARGE)
        return try_large(self, size, alignment, kind);
    return policy->observer && policy->observer->keeps_sites_apart ? try_apart(self, class, origin)
                                                                   : try_small(self, class);
}

static void *obtain(struct thread *self, size_t size, size_t alignment, enum block_kind kind,
                    struct origin origin)
{
    void *block = NULL;
    if (self && size < HEAP_CAPACITY && alignment < HEAP_CAPACITY) {
        block = try_allocate(self, size, alignment, kind, origin);
        if (!block) {
            flush_cache(self);
            collector_collect(self);
            block = try_allocate(self, size, alignment, kind, origin);
        }
        if (!block && give_back_memory(self)) /* free runs that are too short count as well */
            block = try_allocate(self, size, alignment, kind, origin);
    }
    if (!block)
        errno = ENOMEM;
    return block;
}

static size_t padded(size_t size)
{
    return size + (policy->observer && size < HEAP_CAPACITY ? policy->observer->padding : 0);
}

static inline __attribute__((always_inline)) void *
obtain_for(struct thread *self, size_t size, size_t alignment, enum block_kind kind,
           bool may_perturb, struct origin origin)
{
    enter(self);
    if (LIKELY(!policy->observer && !perturb_byte))
        return obtain(self, size, alignment, kind, origin);
    void *block = obtain(self, padded(size), alignment, kind, origin);
    if (!block)
        return NULL;
    if (may_perturb && perturb_byte)
        perturb_new(range_at((uintptr_t)block, size));
    if (policy->observer)
        policy->observer->note_block(self, (uintptr_t)block, size, origin);
    return wipe_traces(block);
}

void *allocate_slowly(struct thread *self, size_t size, size_t alignment, struct origin origin)
{
    ASSERT(alignment && !(alignment & (alignment - 1)));
    return obtain_for(self, size, alignment, KIND_PLAIN, true, origin);
}

void *allocate_of_kind(struct thread *self, enum block_kind kind, size_t size, struct origin origin)
{
    if (kind == KIND_TRACKED)
        heap_expect_tracked_blocks();
    return obtain_for(self, size, BLOCK_ALIGNMENT, kind, false, origin);
}

/* Returns false if another thread has just freed the block. */
static bool release_block(struct thread *self, uintptr_t block)
{
    ASSERT(self->busy);
    if (defers_frees() && facilities_have(FACILITY_COLLECTION)) {
        slot_set_state(block, allocated_state(block) | STATE_DEFERRED);
        return true;
    }
    if (UNLIKELY(perturb_byte))
        perturb_freed(range_at(block, usable_size((const void *)block)));
    if (policy->observer) {
        block = policy->observer->delay_reuse(self, block);
        if (!block)
            return true;
    }
    if (unit_at(block).class == CLASS_LARGE)
        return large_free(block);
    cache_free(&self->cache, block);
    return true;
}

void release_slowly(struct thread *self, uintptr_t address, uintptr_t caller)
{
    enter(self);
    if (!self)
        return;
    if (policy->observer && caller && heap_is_block(address))
        policy->observer->note_loss(self, address, 0, caller);
    thread_begin_busy(self);
    bool released = heap_is_block(address) && release_block(self, address);
    thread_end_busy(self);
    if (!released)
        outsider_release(self, address, "free");
    if (policy->observer)
        wipe_traces(NULL);
}

static size_t block_size(uintptr_t block)
{
    return range_size(slot_around(block)) - BLOCK_SLACK;
}

static bool resize_large(struct thread *self, uintptr_t block, size_t usable, size_t size)
{
    enter(self);
    if (!self || size >= HEAP_CAPACITY)
        return false;
    if (size > usable)
        collector_pace(self, size - usable);
    thread_begin_busy(self);
    bool resized = large_resize(block, size);
    thread_end_busy(self);
    if (resized && size > usable)
        units_zero((struct range){block + usable + BLOCK_SLACK, slot_around(block).end});
    return resized;
}

static bool resize_in_place(struct thread *self, uintptr_t block, size_t usable, size_t size)
{
    if (unit_at(block).class != CLASS_LARGE)
        return size <= usable && size + SMALLEST_SLOT >= usable / 2;
    if (size <= usable && size >= usable - usable / 4)
        return true;
    /* Shrinking frees the tail at once, which free=defer must not. */
    return size > LARGEST_SMALL_BLOCK && (size > usable || !defers_frees()) &&
           resize_large(self, block, usable, size);
}

/* A large block that had to move gets room to grow, so that many small steps take linear time. */
static size_t with_room_to_grow(size_t usable, size_t size)
{
    return size > usable ? max_size(size, usable + usable / 8) : size;
}

/* A cycle that is due starts afterwards, since none may be running meanwhile. */
static void *try_moving_pages(struct thread *self, uintptr_t address, size_t usable, size_t size)
{
    if (!self || policy->observer || defers_frees() || size <= usable || size >= HEAP_CAPACITY)
        return NULL;
    thread_begin_busy(self);
    const uintptr_t block = large_move(address, with_room_to_grow(usable, size));
    thread_end_busy(self);
    if (block) {
        units_zero((struct range){block + usable + BLOCK_SLACK, slot_around(block).end});
        collector_pace(self, 0);
    }
    return (void *)block;
}

static void *obtain_to_move(struct thread *self, size_t usable, size_t size, struct origin origin)
{
    struct bin *bin = size <= LARGEST_SMALL_BLOCK ? &current_bins->of[class_for(size)] : NULL;
    if (bin && !bin_is_empty(bin))
        return bin_allocate(bin);
    enter(self);
    void *block = NULL;
    if (self && !bin && with_room_to_grow(usable, size) > size)
        block = try_large(self, with_room_to_grow(usable, size), BLOCK_ALIGNMENT, KIND_PLAIN);
    return block ? block : obtain(self, size, BLOCK_ALIGNMENT, KIND_PLAIN, origin);
}

static void *resize_from(struct thread *self, uintptr_t address, size_t usable, size_t size,
                         struct origin origin)
{
    if (resize_in_place(self, address, usable, size))
        return (void *)address;

    const int saved_errno = errno;
    void *block = usable >= LEAST_MOVED ? try_moving_pages(self, address, usable, size) : NULL;
    if (block)
        return block;
    block = obtain_to_move(self, usable, size, origin);
    if (block) {
        const size_t kept = min_size(size, usable);
        if (LIKELY(kept < SPARSE_BYTES))
            memcpy(block, (const void *)address, kept);
        else
            large_copy((uintptr_t)block, range_at(address, kept));
        if (!release_quickly(address))
            release_slowly(self, address, 0);
    } else if (size <= usable) {
        errno = saved_errno;
        return (void *)address;
    }
    return block;
}

static void *resize(struct thread *self, uintptr_t address, size_t size, struct origin origin)
{
    const size_t usable = block_size(address);
    void *block = resize_from(self, address, usable, size, origin);
    if (UNLIKELY(usable >= LEAST_MOVED) && block && size > usable && !policy->observer)
        large_note_growth((uintptr_t)block, usable + BLOCK_SLACK);
    return block;
}

/* What is cut off is wiped, or it would go on holding its targets. */
static void *resize_observed(struct thread *self, uintptr_t address, size_t size,
                             struct origin origin)
{
    ASSERT(policy->observer);
    if (policy->observer->note_resizing)
        policy->observer->note_resizing(self, address, origin.caller);
    const size_t requested = policy->observer->requested_size(address);
    if (size < requested)
        policy->observer->note_loss(self, address, size, origin.caller);
    char *block = resize(self, address, padded(size), origin);
    if (!block && policy->observer->note_unchanged)
        policy->observer->note_unchanged(self, address);
    if (!block)
        return wipe_traces(NULL);
    if (size < requested)
        memset(block + size, 0, min_size(requested, block_size((uintptr_t)block)) - size);
    perturb_new((struct range){(uintptr_t)block + requested, (uintptr_t)block + size});
    policy->observer->note_block(self, (uintptr_t)block, size, origin);
    return wipe_traces(block);
}

static void *resize_perturbed(struct thread *self, uintptr_t address, size_t size,
                              struct origin origin)
{
    const size_t usable = block_size(address);
    void *block = resize(self, address, size, origin);
    if (block)
        perturb_new((struct range){(uintptr_t)block + usable, (uintptr_t)block + size});
    return block;
}

void *reallocate_slowly(struct thread *self, void *pointer, size_t size, struct origin origin)
{
    ASSERT(pointer && size);
    const uintptr_t address = (uintptr_t)pointer;
    if (UNLIKELY(!heap_is_block(address))) {
        void *block = allocate_slowly(self, size, BLOCK_ALIGNMENT, origin);
        if (block)
            outsider_move(self, address, block, size);
        return block;
    }
    if (LIKELY(!policy->observer && !perturb_byte) || !self)
        return resize(self, address, size, origin);
    enter(self);
    return policy->observer ? resize_observed(self, address, size, origin)
                            : resize_perturbed(self, address, size, origin);
}

size_t usable_size(const void *pointer)
{
    const uintptr_t address = (uintptr_t)pointer;
    if (!heap_is_block(address))
        return address ? outsider_size(address) : 0;
    const bool is_padded = policy->observer && policy->observer->padding;
    return is_padded ? policy->observer->requested_size(address) : block_size(address);
}

size_t allocated_bytes(struct thread *self)
{
    size_t cached = self ? cache_bytes(&self->cache) : 0, in_use = heap.in_use;
    return in_use - min_size(in_use, cached);
}

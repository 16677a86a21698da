#include "runtime/allocate.h"

#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "cycle/throttle.h"
#include "heap/large.h"
#include "heap/units.h"
#include "leak/ledger.h"
#include "leak/quarantine.h"
#include "mark/scan.h"
#include "os/wipe.h"
#include "runtime/startup.h"
#include "runtime/stray.h"
#include "runtime/tracking.h"
#include "world/region.h"

/* Also opens the fast paths, which are shut in a new thread, inside a safe region, and to bring
 * a thread here for a pause. With leaks=1 they stay shut. */
static struct thread *enter(void)
{
    struct thread *self = runtime_enter();
    if (self && UNLIKELY(current_bins == &no_bins || !cache_is_prepared(&self->cache))) {
        region_leave(self);
        if ((self->state & THREAD_ASKED) && !self->busy)
            region_park(self);
        thread_begin_busy(self);
        cache_prepare(&self->cache, options.free == OPTION_FREE_NOW);
        thread_end_busy(self);
    }
    return self;
}

struct thread *allocate_enter(void)
{
    return enter();
}

static void pace(struct thread *self, size_t bytes)
{
    throttle_weigh(self);
    collector_pace(self, bytes);
}

static void *try_small(struct thread *self, unsigned class)
{
    struct bin *bin = &self->cache.bins.of[class];
    if (bin_is_empty(bin))
        pace(self, cache_refill_bytes(class));
    thread_begin_busy(self);
    void *block =
        !bin_is_empty(bin) || cache_refill(&self->cache, class) ? bin_allocate(bin) : NULL;
    thread_end_busy(self);
    return block;
}

static void *try_large(struct thread *self, size_t size, size_t alignment, enum block_kind kind)
{
    pace(self, size);
    thread_begin_busy(self);
    uintptr_t block = large_allocate(size, alignment, kind);
    thread_end_busy(self);
    if (block)
        units_zero(slot_around(block));
    if (size >=
        MIB) /* little else writes so deep, and what is left there would keep it for cycles */
        os_wipe_before_call();
    return (void *)block;
}

static void *try_allocate(struct thread *self, size_t size, size_t alignment, enum block_kind kind)
{
    unsigned class =
        kind == KIND_PLAIN ? class_for_aligned(size, alignment) : class_for_kind(kind, size);
    return class == CLASS_LARGE ? try_large(self, size, alignment, kind) : try_small(self, class);
}

static void flush_cache(struct thread *self)
{
    thread_begin_busy(self);
    cache_flush(&self->cache);
    thread_end_busy(self);
}

static enum giving give_back_units(struct thread *self)
{
    thread_begin_busy(self);
    const enum giving outcome = units_give_back();
    thread_end_busy(self);
    return outcome;
}

bool give_back_memory(struct thread *self)
{
    if (self->busy)
        return false;
    const enum giving outcome = give_back_units(self);
    if (outcome == GIVING_PUT_OFF) {
        collector_hold(self);
        give_back_units(self);
        collector_release();
    }
    return outcome != GIVING_NOTHING;
}

void prepare_for_locking(struct thread *self)
{
    units_expect_locking();
    if (!self->busy)
        flush_cache(self);
    give_back_memory(self);
}

static void *obtain(struct thread *self, size_t size, size_t alignment, enum block_kind kind)
{
    void *block = NULL;
    if (self && size < HEAP_CAPACITY && alignment < HEAP_CAPACITY) {
        block = try_allocate(self, size, alignment, kind);
        if (!block) {
            flush_cache(self);
            collector_collect(self);
            block = try_allocate(self, size, alignment, kind);
        }
        if (!block && give_back_memory(self)) /* free runs that are too short count as well */
            block = try_allocate(self, size, alignment, kind);
    }
    if (!block)
        errno = ENOMEM;
    return block;
}

static size_t padded(size_t size)
{
    return size + (options.leaks && size < HEAP_CAPACITY ? TRACKING_PADDING : 0);
}

static inline __attribute__((always_inline)) void *
obtain_for(size_t size, size_t alignment, enum block_kind kind, uintptr_t caller)
{
    struct thread *self = enter();
    void *block = obtain(self, padded(size), alignment, kind);
    if (!block || !options.leaks)
        return block;
    tracking_note_block(self, (uintptr_t)block, size, caller);
    return os_wipe_traces(block);
}

void *allocate_slowly(size_t size, size_t alignment, uintptr_t caller)
{
    return obtain_for(size, alignment, KIND_PLAIN, caller);
}

void *allocate_of_kind(enum block_kind kind, size_t size, uintptr_t caller)
{
    if (kind == KIND_TRACKED && !heap.has_tracked_blocks)
        heap.has_tracked_blocks = true;
    return obtain_for(size, BLOCK_ALIGNMENT, kind, caller);
}

/* Returns false if another thread has just freed the block. */
static bool release_block(struct thread *self, uintptr_t block)
{
    if (options.free == OPTION_FREE_DEFER && facilities_have(FACILITY_COLLECTION)) {
        slot_set_state(block, allocated_state(block) | STATE_DEFERRED);
        return true;
    }
    if (options.leaks) {
        block = quarantine_exchange(self, block);
        if (!block)
            return true;
    }
    const unsigned class = unit_at(block).class;
    if (class == CLASS_LARGE)
        return large_free(block);
    struct bin *bin = &self->cache.bins.of[class];
    if (bin_is_full(bin))
        cache_make_room(&self->cache, class);
    bin_free(bin, block);
    return true;
}

void release_slowly(uintptr_t address, uintptr_t caller)
{
    struct thread *self = enter();
    if (!self)
        return;
    if (options.leaks && caller && heap_is_block(address))
        tracking_note_loss(self, address, 0, caller);
    thread_begin_busy(self);
    bool released = heap_is_block(address) && release_block(self, address);
    thread_end_busy(self);
    if (!released)
        stray_release(address, "free");
}

static size_t block_size(uintptr_t block)
{
    return range_size(slot_around(block)) - BLOCK_SLACK;
}

static bool resize_large(uintptr_t block, size_t usable, size_t size)
{
    struct thread *self = enter();
    if (!self || size >= HEAP_CAPACITY)
        return false;
    if (size > usable)
        pace(self, size - usable);
    thread_begin_busy(self);
    bool resized = large_resize(block, size);
    thread_end_busy(self);
    if (resized && size > usable)
        units_zero((struct range){block + usable + BLOCK_SLACK, slot_around(block).end});
    return resized;
}

static bool resize_in_place(uintptr_t block, size_t usable, size_t size)
{
    if (unit_at(block).class != CLASS_LARGE)
        return size <= usable && size + SMALLEST_SLOT >= usable / 2;
    if (size <= usable && size >= usable - usable / 4)
        return true;
    /* Shrinking frees the tail at once, which free=defer must not. */
    return size > LARGEST_SMALL_BLOCK && (size > usable || options.free == OPTION_FREE_NOW) &&
           resize_large(block, usable, size);
}

/* A large block that had to move gets room to grow, so that many small steps take linear time. */
static void *obtain_to_move(size_t usable, size_t size)
{
    struct bin *bin = size <= LARGEST_SMALL_BLOCK ? &current_bins->of[class_for(size)] : NULL;
    if (bin && !bin_is_empty(bin))
        return bin_allocate(bin);
    struct thread *self = enter();
    void *block = NULL;
    if (self && !bin && size > usable && size < usable + usable / 8)
        block = try_large(self, usable + usable / 8, BLOCK_ALIGNMENT, KIND_PLAIN);
    return block ? block : obtain(self, size, BLOCK_ALIGNMENT, KIND_PLAIN);
}

static void *resize(uintptr_t address, size_t size)
{
    const size_t usable = block_size(address);
    if (resize_in_place(address, usable, size))
        return (void *)address;

    const int saved_errno = errno;
    void *block = obtain_to_move(usable, size);
    if (block) {
        const size_t kept = min_size(size, usable);
        if (LIKELY(kept < SPARSE_BYTES))
            memcpy(block, (const void *)address, kept);
        else
            large_copy((uintptr_t)block, range_at(address, kept));
        if (!release_quickly(address))
            release_slowly(address, 0);
    } else if (size <= usable) {
        errno = saved_errno;
        return (void *)address;
    }
    return block;
}

/* What is cut off is wiped, or it would go on holding its targets. */
static void *resize_tracked(struct thread *self, uintptr_t address, size_t size, uintptr_t caller)
{
    const size_t requested = requested_size(address);
    if (size < requested)
        tracking_note_loss(self, address, size, caller);
    char *block = resize(address, padded(size));
    if (!block)
        return NULL;
    if (size < requested)
        memset(block + size, 0, min_size(requested, block_size((uintptr_t)block)) - size);
    tracking_note_block(self, (uintptr_t)block, size, caller);
    return os_wipe_traces(block);
}

void *reallocate_for(void *pointer, size_t size, uintptr_t caller)
{
    const uintptr_t address = (uintptr_t)pointer;
    if (UNLIKELY(!heap_is_block(address))) {
        void *block = allocate_slowly(size, BLOCK_ALIGNMENT, caller);
        if (block)
            stray_move(address, block, size);
        return block;
    }
    struct thread *self = UNLIKELY(options.leaks) ? enter() : NULL;
    return self ? resize_tracked(self, address, size, caller) : resize(address, size);
}

size_t usable_size(const void *pointer)
{
    const uintptr_t address = (uintptr_t)pointer;
    if (heap_is_block(address))
        return block_size(address);
    return address && enter() ? stray_size(address) : 0;
}

size_t allocated_bytes(void)
{
    const struct thread *self = enter();
    size_t cached = self ? cache_bytes(&self->cache) : 0, in_use = heap.in_use;
    return in_use - min_size(in_use, cached);
}

bool trim(void)
{
    struct thread *self = enter();
    if (!self)
        return false;
    flush_cache(self);
    thread_begin_busy(self);
    bool trimmed = units_trim();
    thread_end_busy(self);
    return trimmed;
}

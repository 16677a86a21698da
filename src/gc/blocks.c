#include "gc/blocks.h"

#include <errno.h>

#include "alloc/allocate.h"
#include "alloc/room.h"
#include "base/text.h"
#include "collector/tracked.h"
#include "gc/colours.h"
#include "gc/finalizers.h"
#include "gc/host.h"
#include "gc/locks.h"
#include "gc/pace.h"
#include "heap/tables.h"
#include "spans/large.h"
#include "spans/units.h"

#define LIST_BYTES (4 * KIB)
#define COUNTING_STEP (4 * KIB)

static _Atomic size_t taken_bytes, freed_small_bytes, freed_large_bytes;
static THREAD_LOCAL size_t uncounted_bytes; /* that it has freed */
static atomic_bool any_is_uncollectable;

struct request {
    const struct layout *layout;
    size_t bytes, alignment;
    unsigned class;
    void **list; /* or NULL, for one block */
};

static size_t trailer_bytes(const struct layout *layout)
{
    return layout->trailer_words * sizeof(GC_word);
}

static unsigned class_of(enum block_kind kind, size_t bytes, size_t alignment)
{
    if (bytes > LARGEST_SLOT || alignment > UNIT_BYTES)
        return CLASS_LARGE;
    const unsigned least =
        kind <= KIND_GUEST_LEAF ? class_for_common_guest(kind, bytes) : class_for_kind(kind, bytes);
    return class_aligned_from(least, alignment);
}

/* The flag is set by an atomic change, and so before the look at the cycle. A cycle that begins
 * later finds the flag. */
static void *furnish(struct thread *self, const struct layout *layout, void *pointer)
{
    const uintptr_t block = (uintptr_t)pointer;
    if (layout->trailer_words)
        layout_write_trailer(layout, slot_around(block));
    if (UNLIKELY(layout->is_uncollectable)) {
        if (!any_is_uncollectable)
            any_is_uncollectable = true;
        slot_add_flags(block, STATE_UNCOLLECTABLE);
        if (tracked_need_barriers)
            tracked_shade(self, block);
    }
    return pointer;
}

/* For a busy thread, since no scan follows the links of a list of atomic guests. The program's mark
 * procedure may, once the list has been stored. */
static void make_list(struct thread *self, const struct request *request, void **first)
{
    struct bin *bin = &self->cache.bins.of[request->class];
    void **last = first;
    for (size_t bytes = bin->slot_bytes; bytes < LIST_BYTES && !bin_is_empty(bin);
         bytes += bin->slot_bytes)
        last = *last = furnish(self, request->layout, bin_allocate(bin));
    *request->list = first;
}

static void *try_small(struct thread *self, const struct request *request)
{
    const struct bin *bin = &self->cache.bins.of[request->class];
    thread_begin_busy(self);
    const bool refills = bin_is_empty(bin);
    void *block = cache_allocate(&self->cache, request->class);
    if (block && refills)
        taken_bytes +=
            (size_t)(bin->top - bin->bottom + 1) * size_classes[request->class].slot_bytes;
    if (block)
        furnish(self, request->layout, block);
    if (block && request->list)
        make_list(self, request, block);
    thread_end_busy(self);
    return block;
}

static void *try_large(struct thread *self, const struct request *request)
{
    thread_begin_busy(self);
    const uintptr_t block =
        large_allocate(request->bytes, request->alignment, request->layout->kind);
    thread_end_busy(self);
    if (!block)
        return NULL;
    units_zero(slot_around(block));
    taken_bytes += range_size(slot_around(block));
    furnish(self, request->layout, (void *)block);
    if (request->list)
        *request->list = (void *)block;
    return (void *)block;
}

/* What the request would take from the spans. */
static size_t demand_of(const struct thread *self, const struct request *request)
{
    if (request->class == CLASS_LARGE)
        return request->bytes;
    return bin_is_empty(&self->cache.bins.of[request->class])
               ? cache_refill_bytes(&self->cache, request->class)
               : 0;
}

static void *try_once(struct thread *self, const struct request *request)
{
    const size_t largest = gc_settings.largest_heap, demand = demand_of(self, request);
    if (largest && demand && heap.guests_in_use + demand > largest)
        return NULL;
    return request->class == CLASS_LARGE ? try_large(self, request) : try_small(self, request);
}

/* What a finalizer lets go of takes a second cycle. */
static __attribute__((noinline)) void *try_harder(struct thread *self,
                                                  const struct request *request)
{
    enum { COLLECTIONS = 2 };
    void *block = NULL;
    for (int i = 0; !block && i < COLLECTIONS && !self->busy; i++) {
        flush_cache(self);
        pace_collect(self, settings_never_stop);
        finalizers_attend(self);
        block = try_once(self, request);
    }
    return !block && give_back_memory(self) ? try_once(self, request) : block;
}

static void tell_of_new_size(struct thread *self)
{
    static _Atomic size_t told;
    const GC_on_heap_resize_proc on_resize = GC_on_heap_resize;
    const size_t bytes = pace_heap_bytes();
    if (self->busy || allocation_lock_is_mine() || atomic_exchange(&told, bytes) == bytes)
        return;
    const struct shelter shelter = host_take_shelter(self);
    on_resize(bytes);
    host_leave_shelter(shelter);
}

static void *obtain(struct thread *self, struct request request)
{
    if (request.bytes >= HEAP_CAPACITY || request.alignment >= HEAP_CAPACITY)
        return NULL;
    request.class = class_of(request.layout->kind, request.bytes, request.alignment);
    const size_t demand = demand_of(self, &request);
    if (demand) {
        pace_allocation(self, demand);
        finalizers_attend(self);
        if (UNLIKELY(GC_on_heap_resize))
            tell_of_new_size(self);
    }
    void *block = try_once(self, &request);
    return LIKELY(block) ? block : try_harder(self, &request);
}

/* A trailer takes in a pointer past the end as well as an extra byte would. */
static size_t bytes_for(const struct layout *layout, size_t size)
{
    return min_size(size, HEAP_CAPACITY) + max_size(trailer_bytes(layout), gc_settings.extra_bytes);
}

void *blocks_allocate(struct thread *self, const struct layout *layout, size_t size,
                      size_t alignment)
{
    void *block = obtain(self, (struct request){.layout = layout,
                                                .bytes = bytes_for(layout, size),
                                                .alignment = max_size(alignment, BLOCK_ALIGNMENT)});
    if (LIKELY(block))
        return block;
    errno = ENOMEM;
    return GC_oom_fn(size);
}

void blocks_allocate_many(struct thread *self, const struct layout *layout, size_t size,
                          void **list)
{
    if (obtain(self,
               (struct request){.layout = layout,
                                .bytes = min_size(size, HEAP_CAPACITY) + trailer_bytes(layout),
                                .alignment = BLOCK_ALIGNMENT,
                                .list = list}))
        return;
    void **block = GC_oom_fn(size);
    if (block)
        *block = NULL;
    *list = block;
}

static void report_bad_block(const char *function, const void *pointer, bool is_fatal)
{
    struct text message = TEXT(128);
    text_add(&message, function);
    text_add(&message, " was given ");
    text_add_address(&message, (uintptr_t)pointer);
    text_add(&message, ", which is no block of libgc's or has been freed");
    if (is_fatal)
        gc_fail(message.bytes);
    gc_warn(message.bytes);
}

/* What is cut off is wiped, or it would go on holding its targets. */
void *blocks_reallocate(struct thread *self, void *pointer, size_t size)
{
    const uintptr_t old = (uintptr_t)pointer;
    if (!realm_has_block_at(REALM_GUEST, old))
        report_bad_block("GC_realloc", pointer, true);
    const struct layout layout = layout_of_block(old);
    const size_t whole = range_size(slot_around(old)), usable = whole - trailer_bytes(&layout);
    const size_t needed = bytes_for(&layout, size);
    if (needed <= whole && needed >= whole / 2) {
        if (layout.kind != KIND_GUEST_LEAF)
            memset((char *)pointer + size, 0, usable - size);
        return pointer;
    }
    void *block = blocks_allocate(self, &layout, size, BLOCK_ALIGNMENT);
    if (block) {
        memcpy(block, pointer, min_size(size, usable));
        blocks_free(self, pointer);
    }
    return block;
}

/* A sum that is shared must not change at every call. */
static inline void count_freed(size_t bytes)
{
    uncounted_bytes += bytes;
    if (UNLIKELY(uncounted_bytes >= COUNTING_STEP)) {
        freed_small_bytes += uncounted_bytes;
        uncounted_bytes = 0;
    }
}

void blocks_free(struct thread *self, void *pointer)
{
    const uintptr_t block = (uintptr_t)pointer;
    if (UNLIKELY(!realm_has_block_at(REALM_GUEST, block))) {
        report_bad_block("GC_free", pointer, false);
        return;
    }
    const unsigned class = unit_at(block).class;
    const bool is_large = class == CLASS_LARGE;
    if (is_large)
        freed_large_bytes += range_size(slot_around(block));
    else
        count_freed(size_classes[class].slot_bytes);
    if (release_quickly(block))
        return;
    thread_begin_busy(self);
    if (is_large)
        large_free(block);
    else
        cache_free(&self->cache, block);
    thread_end_busy(self);
}

uintptr_t blocks_base(uintptr_t address)
{
    tables_begin_reading();
    const uintptr_t block = guest_around(address);
    tables_end_reading();
    return block;
}

size_t blocks_size(uintptr_t address)
{
    const uintptr_t block = blocks_base(address);
    if (!block)
        return 0;
    const struct layout layout = layout_of_block(block);
    return range_size(slot_around(block)) - trailer_bytes(&layout);
}

bool blocks_share_span_with(uintptr_t address)
{
    tables_begin_reading();
    const bool shares = heap_contains(address) && realm_at(address) == REALM_GUEST;
    tables_end_reading();
    return shares;
}

/* A slot that is freed is mostly used again without leaving its cache. */
struct turnover blocks_turnover(void)
{
    const size_t freed = freed_small_bytes;
    return (struct turnover){taken_bytes + freed, freed + freed_large_bytes};
}

static void shade(uintptr_t block, void *tracer)
{
    tracer_shade(tracer, block);
}

void blocks_shade_uncollectable(struct tracer *tracer)
{
    if (any_is_uncollectable)
        heap_visit_blocks(STATE_UNCOLLECTABLE, shade, tracer);
}

#include "mark/tracer.h"

#include "arch/cpu.h"
#include "arch/wipe.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "mark/grey.h"
#include "mark/scan.h"
#include "os/memory.h"
#include "roots/served.h"
#include "threads/handshake.h"

/* A grey entry is the address of a slot, or with this bit the place to go on in a large block. Its
 * block is looked up only when it is scanned, since the address may change hands meanwhile. */
enum { ENTRY_CONTINUES = 1 };

#define SLICE_BYTES (128 * KIB)

static void (*read_by_layout)(struct tracer *tracer, struct range block, struct range part);

void tracer_leave_layouts_to(void (*read)(struct tracer *tracer, struct range block,
                                          struct range part))
{
    read_by_layout = read;
}

static void share_oldest(struct tracer *tracer, size_t count)
{
    ASSERT(count <= tracer->depth);
    grey_put(tracer->grey, count);
    tracer->depth -= count;
    copy_addresses(tracer->grey, tracer->grey + count, tracer->depth);
}

static inline void push(struct tracer *tracer, uintptr_t entry)
{
    if (UNLIKELY(tracer->depth == TRACER_STACK))
        share_oldest(tracer, TRACER_STACK / 2);
    tracer->grey[tracer->depth++] = entry;
}

/* Returns where the slot ends, or for a large block a lower address. */
static inline __attribute__((always_inline)) uintptr_t shade_slot(struct tracer *tracer,
                                                                  uintptr_t address)
{
    struct unit unit = unit_at(address);
    uintptr_t slot = slot_start(unit, address);
    /* While the marks are held, a free slot's next block is born black anyway. If it were grey, the
     * policy would take it for one that it has spared. */
    const bool is_left_out = UNLIKELY(marks.are_held) && !slot_state(slot);
    if (!is_left_out && bitmap_claim(tracer->marks, granule_index(slot))) {
        __builtin_prefetch((const void *)slot);
        __builtin_prefetch((const char *)slot + SCAN_LINE - 1);
        __builtin_prefetch((const void *)&heap.states[granule_index(slot)]);
        push(tracer, slot);
        /* Mostly an old pointer whose low bytes have been written over. */
        if (UNLIKELY(address != slot) && (slot_state(slot) & STATE_WATCHED))
            slot_explain(slot);
    }
    return slot + size_classes[unit.class].slot_bytes;
}

__attribute__((noinline)) void tracer_shade(struct tracer *tracer, uintptr_t block)
{
    ASSERT(heap_contains(block) && tables_are_being_read());
    shade_slot(tracer, block);
}

/* The pointer is far more likely to be meant for the block before. */
static __attribute__((noinline)) void shade_neighbour(struct tracer *tracer, uintptr_t address)
{
    slot_explain(slot_start(unit_at(address), address));
    shade_slot(tracer, address);
}

/* What shade_slot comes to in the guests' cycles. An atomic guest is black at once, if it still is
 * one after the mark: see marks_note_span. */
static inline void shade_for_guests(struct tracer *tracer, uintptr_t address)
{
    const uintptr_t slot = slot_start(unit_at(address), address);
    if (!bitmap_claim(tracer->marks, granule_index(slot)))
        return;
    const struct size_class *class = &size_classes[unit_at(slot).class];
    if (class->kind == KIND_GUEST_LEAF && !tracer->admit) {
        tracer->marked_bytes += class->slot_bytes;
        return;
    }
    __builtin_prefetch((const void *)slot);
    __builtin_prefetch((const void *)&heap.states[granule_index(slot)]);
    push(tracer, slot);
}

/* An address in a slot's slack, or at the very end of a span, is just past one block or else just
 * before the next: the way that an array numbered from 1 is kept. Guests have no slack. */
static void shade_candidates(struct tracer *tracer)
{
    const size_t count = tracer->candidate_count;
    tracer->candidate_count = 0;
    if (heap_realm() == REALM_GUEST) {
        for (size_t i = 0; i < count; i++)
            shade_for_guests(tracer, tracer->candidates[i]);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const uintptr_t address = tracer->candidates[i];
        const uintptr_t end = shade_slot(tracer, address), next = address + BLOCK_SLACK;
        if (UNLIKELY(address & BLOCK_SLACK) && (next >= end || next % UNIT_BYTES < BLOCK_SLACK) &&
            heap_contains(next))
            shade_neighbour(tracer, next);
    }
}

static inline void add_candidate(struct candidate candidate, void *data)
{
    struct tracer *tracer = data;
    __builtin_prefetch((const void *)&tracer->marks[granule_index(candidate.address) / WORD_BITS]);
    __builtin_prefetch((const void *)&heap.units[unit_index(candidate.address)]);
    tracer->candidates[tracer->candidate_count++] = candidate.address;
    if (UNLIKELY(tracer->candidate_count == TRACER_CANDIDATES))
        shade_candidates(tracer);
}

static __attribute__((noinline)) uintptr_t scan_from(struct tracer *tracer, struct range range,
                                                     uintptr_t from)
{
    return heap_realm() == REALM_GUEST
               ? scan_aligned_until_fault(range, from, add_candidate, tracer)
               : scan_until_fault(range, from, add_candidate, tracer);
}

/* In the pause, makes the page of the last fault readable if the program has sealed it. */
static bool unseal(struct tracer *tracer, struct range page)
{
    if (!tracer->reads_sealed || !peek_was_forbidden())
        return false;
    const enum unsealing outcome = os_unseal(page);
    tracer->missed_a_page |= outcome == UNSEALING_FAILED;
    return outcome == UNSEALED;
}

static void reseal(struct range page)
{
    ASSERT(threads_are_stopped() || range_is_empty(page));
    if (!range_is_empty(page))
        os_protect(page, PROT_NONE);
}

/* In two parts, since the page before may be unreadable. */
static void scan_with_edges(struct tracer *tracer, struct range range, struct range page)
{
    const struct range parts[] = {{page.start - SCAN_OVERLAP, page.start + SCAN_OVERLAP},
                                  {page.start, page.end + SCAN_OVERLAP}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const struct range part = range_intersect(range, parts[i]);
        scan_from(tracer, part, part.start);
    }
}

/* What cannot be read while the program runs is a root or a ceded page, and is met again in the
 * pause. */
static void put_off(struct tracer *tracer, struct range range)
{
    const struct range pages = range_pages(range);
    tracer->skipped_pages += range_size(pages) / PAGE_BYTES;
    if (heap_contains(pages.start)) /* even in a tracked block */
        marks_blacken_pages(pages);
}

/* A page stays unsealed until the next one is, for a word that lies across both. */
static void scan_past_faults(struct tracer *tracer, struct range range, uintptr_t fault)
{
    struct range unsealed = {0};
    while (fault < range.end) {
        const struct range page = range_pages(range_at(fault, 1));
        put_off(tracer, page);
        if (unseal(tracer, page)) {
            scan_with_edges(tracer, range, page);
            reseal(unsealed);
            unsealed = page;
        }
        fault = scan_from(tracer, range, page.end);
    }
    reseal(unsealed);
}

static inline void scan_in_place(struct range range, void *tracer)
{
    uintptr_t stop = scan_from(tracer, range, range.start);
    if (UNLIKELY(stop < range.end))
        scan_past_faults(tracer, range, stop);
}

static void scan_served(struct range range, void *data)
{
    struct tracer *tracer = data;
    put_off(tracer, range);
    if (tracer->reads_sealed && !served_read(range, scan_in_place, tracer))
        tracer->missed_a_page = true;
}

/* For memory that the program may have done anything to: a root, or ceded pages. */
static __attribute__((noinline)) void scan_warily(struct tracer *tracer, struct range range)
{
    const uint32_t rights = cpu_lift_keys();
    served_split(range, scan_in_place, scan_served, tracer);
    cpu_exchange_keys(rights);
}

void tracer_scan_root(struct tracer *tracer, struct range range)
{
    ASSERT(tables_are_being_read());
    if (!range_is_empty(range))
        scan_warily(tracer, range);
    shade_candidates(tracer);
}

static inline void scan(struct range range, void *tracer)
{
    if (UNLIKELY(ceded_any(range)))
        scan_warily(tracer, range);
    else
        scan_in_place(range, tracer);
}

/* Another process may register a block's pages with the program's userfaultfd at any moment, and
 * we would hear of it only at the next survey. */
static inline bool may_have_missing_pages(size_t block_bytes)
{
    return block_bytes >= PAGE_BYTES && UNLIKELY(served_is_expected());
}

/* Reading an untouched page would also make it look resident to the pacer. */
static inline bool is_worth_asking_what_was_touched(struct range block, struct range part)
{
    return may_have_missing_pages(range_size(block)) ||
           (range_size(part) >= SLICE_BYTES / 2 && unit_at(block.start).class == CLASS_LARGE &&
            (range_size(block) >= SPARSE_BYTES || !ceded_any(part)));
}

static __attribute__((noinline)) void read_each_by_layout(struct tracer *tracer, struct range part)
{
    while (!range_is_empty(part)) {
        const struct range block = slot_around(part.start);
        if (!range_contains(block, part.start)) /* the span has changed hands */
            return;
        read_by_layout(tracer, block, range_intersect(block, part));
        part.start = block.end;
    }
}

/* Scans the part of a block, or of a run of blocks, that lies in `part`. */
static inline void scan_part(struct tracer *tracer, struct range block, struct range part)
{
    part = range_intersect(block, part);
    if (range_is_empty(part))
        return;
    const enum block_kind kind = kind_in_cycle_at(part.start);
    if (kind == KIND_LEAF)
        return;
    if (kind != KIND_TRACKED)
        marks_blacken_pages(part);
    if (realm_of_kind(kind) == REALM_GUEST) {
        read_each_by_layout(tracer, part);
        return;
    }
    part = range_intersect(block, peek_with_overlap(part));
    if (is_worth_asking_what_was_touched(block, part))
        os_visit_touched(part, scan, tracer);
    else
        scan(part, tracer);
}

/* These two return the work done, in bytes. */
static __attribute__((noinline)) size_t blacken_any(struct tracer *tracer, uintptr_t entry)
{
    const struct range block = slot_around(entry | LAST_SLOT_START);
    const bool continues = entry & ENTRY_CONTINUES;
    if (range_is_empty(block) || (!continues && granule_index(block.start) != granule_index(entry)))
        return SMALLEST_SLOT;
    if (!slot_state(block.start)) {
        /* For the block that will be born black here. A span's tail may pass for a slot. */
        marks_blacken_pages(range_intersect(block, heap_range()));
        return SMALLEST_SLOT;
    }
    if (heap_realm() == REALM_GUEST && realm_at(block.start) == REALM_MALLOC)
        return SMALLEST_SLOT;
    if (UNLIKELY(tracer->admit) && !continues && !tracer->admit(block.start))
        return SMALLEST_SLOT;

    struct range part = block;
    if (UNLIKELY(continues || range_size(block) > SLICE_BYTES)) {
        part = range_intersect(block, range_at(align_down(entry, UNIT_BYTES), SLICE_BYTES));
        if (range_is_empty(part))
            return SMALLEST_SLOT;
        if (part.end < block.end)
            push(tracer, part.end | ENTRY_CONTINUES);
    }
    scan_part(tracer, block, part);
    tracer->marked_bytes += range_size(part);
    return range_size(part);
}

static inline __attribute__((always_inline)) bool scan_short(struct range slot,
                                                             struct tracer *tracer)
{
    if (heap_realm() == REALM_GUEST)
        return scan_words_until_fault(slot, slot.start, add_candidate, tracer) == slot.end;
    return scan_short_slot(slot, add_candidate, tracer);
}

static inline __attribute__((always_inline)) size_t blacken(struct tracer *tracer, uintptr_t entry)
{
    const struct size_class *class = &size_classes[unit_at(entry).class];
    const size_t size = class->slot_bytes;
    if (UNLIKELY((slot_state(entry) & ~STATE_WATCH) != allocated_state(entry) || size == 0 ||
                 kind_in_realm(class->kind, heap_realm()) != KIND_PLAIN ||
                 may_have_missing_pages(size)))
        return blacken_any(tracer, entry);
    if (UNLIKELY(tracer->admit) && !tracer->admit(entry))
        return SMALLEST_SLOT;
    const struct range block = {entry, entry + size};
    marks_blacken_pages(block);
    if (size > SCAN_LINE || UNLIKELY(!scan_short(block, tracer)))
        scan(block, tracer);
    tracer->marked_bytes += size;
    return size;
}

/* Returns the work done. What the budget leaves of the batch goes back on the stack. */
static __attribute__((noinline)) size_t blacken_batch(struct tracer *tracer, size_t budget)
{
    size_t left = min_size(tracer->depth, TRACER_BATCH), done = 0;
    tracer->depth -= left;
    for (size_t i = 0; i < left; i++) {
        tracer->batch[i] = tracer->grey[tracer->depth + left - 1 - i];
        __builtin_prefetch((const void *)tracer->batch[i]);
    }
    while (left && done < budget)
        done += blacken(tracer, tracer->batch[--left]);
    for (size_t i = 0; i < left; i++)
        push(tracer, tracer->batch[left - 1 - i]);
    shade_candidates(tracer);
    return done;
}

/* Returns whether there is any. Blocks in doubt come last, once it shows which are still white. */
static bool find_work(struct tracer *tracer)
{
    if (tracer->depth == 0)
        tracer->depth = grey_take(tracer->grey, TRACER_STACK / 4);
    while (tracer->depth == 0 && !tracer->admit && !tracer->leaves_doubts) {
        const uintptr_t block = noise_take_block();
        if (!block)
            break;
        tracer_shade(tracer, block);
    }
    return tracer->depth != 0;
}

bool tracer_step(struct tracer *tracer, size_t budget)
{
    ASSERT(tables_are_being_read() && thread_is_shielded());
    size_t done = 0;
    while (done < budget && find_work(tracer))
        done += blacken_batch(tracer, budget - done);
    share_oldest(tracer, tracer->depth);
    return done >= budget;
}

void tracer_trace_from(struct tracer *tracer, uintptr_t block)
{
    ASSERT(slot_is_marked(block) && !tracer->depth);
    blacken(tracer, block);
    if (tracer->candidate_count)
        shade_candidates(tracer);
    if (tracer->depth)
        tracer_step(tracer, SIZE_MAX);
}

/* Neighbours that are all marked are scanned as one. */
static void rescan_slots(struct tracer *tracer, struct unit unit, struct range part)
{
    const size_t size = size_classes[unit.class].slot_bytes;
    uintptr_t slot = slot_start(unit, part.start), run = slot;
    for (; slot < part.end; slot += size) {
        if (slot_is_marked(slot) && slot_state(slot))
            continue;
        if (run < slot)
            scan_part(tracer, (struct range){run, slot}, part);
        run = slot + size;
    }
    scan_part(tracer, (struct range){run, slot}, part);
}

/* Unit by unit, so that a span which changes hands meanwhile cannot hide its neighbours. */
void tracer_rescan(struct tracer *tracer, struct range pages)
{
    ASSERT(pages.start % PAGE_BYTES == 0 && pages.end <= heap_range().end);
    ASSERT(tables_are_being_read());
    while (!range_is_empty(pages)) {
        const struct unit unit = unit_at(pages.start);
        const struct range first = slot_around(pages.start);
        struct range part = range_intersect(pages, unit_range(unit_index(pages.start), 1));
        if (unit.class == CLASS_LARGE) {
            while (part.end < pages.end && unit_at(part.end).class == CLASS_LARGE &&
                   unit_at(part.end).first == unit.first)
                part.end = min_size(part.end + UNIT_BYTES, pages.end);
            if (slot_is_marked(first.start))
                scan_part(tracer, first, part);
        } else if (unit.class != CLASS_FREE) {
            rescan_slots(tracer, unit, part);
        }
        pages.start = part.end;
    }
    shade_candidates(tracer);
}

void tracer_check(const struct tracer *tracer)
{
    ASSERT(tracer->marks && tracer->depth <= TRACER_STACK &&
           tracer->candidate_count < TRACER_CANDIDATES);
    for (size_t i = 0; CHECKING && i < tracer->depth; i++)
        ASSERT(heap_contains(tracer->grey[i]));
}

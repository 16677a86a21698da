#include "leaks/bookkeeping.h"

#include <sys/single_threaded.h>

#include "arch/wipe.h"
#include "binding/binding.h"
#include "heap/tables.h"
#include "leaks/guards.h"
#include "leaks/ledger.h"
#include "leaks/quarantine.h"
#include "mark/scan.h"
#include "options/current.h"
#include "signals/actions.h"
#include "sites/capture.h"

static THREAD_LOCAL unsigned exemptions;
static THREAD_LOCAL stack_id releasing_at; /* the free or realloc that is under way */
static struct range loader;
static void (*tell_errors)(struct thread *self);

void bookkeeping_init(size_t frames)
{
    loader = module_of_loader();
    capture_init(frames, module_of_library());
    actions_claim(SIGSEGV); /* for a bad stack, or a block that the program has sealed */
}

/* The loader keeps some of its blocks only through libc's dead threads, or in mangled form. */
void bookkeeping_on_bad_free(void (*tell)(struct thread *self))
{
    tell_errors = tell;
}

static inline __attribute__((always_inline)) void
note_block(struct thread *self, uintptr_t block, size_t size, struct origin origin, bool is_padded)
{
    ASSERT(self == current_thread && heap_is_block(block));
    thread_begin_busy(self);
    const bool is_exempt = exemptions || range_contains(loader, origin.caller);
    const stack_id stack = is_exempt ? 0 : capture_stack(self, origin.caller);
    const bool is_kept = is_exempt || binding_is_loaders_call(stack);
    const struct booking booking = booking_of(block);
    ASSERT(size + BLOCK_SLACK <= range_size(booking.slot));
    const size_t spare = range_size(booking.slot) - BLOCK_SLACK - size;
    *booking.entry = (struct entry){.stack = stack,
                                    .spare = (uint32_t)min_size(spare, UINT32_MAX),
                                    .made_in = ledger.generation,
                                    .is_kept = is_kept};
    if (is_padded)
        guards_set(&booking);
    thread_end_busy(self);
}

void bookkeeping_note_block(struct thread *self, uintptr_t block, size_t size, struct origin origin)
{
    note_block(self, block, size, origin, false);
}

void bookkeeping_note_and_guard(struct thread *self, uintptr_t block, size_t size,
                                struct origin origin)
{
    note_block(self, block, size, origin, true);
}

static inline __attribute__((always_inline)) void
begin_release(const struct thread *self, const struct booking *booking, uintptr_t caller)
{
    releasing_at = range_contains(loader, caller) ? 0 : capture_stack(self, caller);
    guards_lift(booking, releasing_at);
}

void bookkeeping_note_resizing(struct thread *self, uintptr_t block, uintptr_t caller)
{
    const struct booking booking = booking_of(block);
    thread_begin_busy(self);
    begin_release(self, &booking, caller);
    thread_end_busy(self);
}

void bookkeeping_note_unchanged(struct thread *self, uintptr_t block)
{
    const struct booking booking = booking_of(block);
    thread_begin_busy(self);
    guards_set(&booking);
    thread_end_busy(self);
}

/* The entry of a slot that holds no block is written over when one is made there. */
static inline void turn_purple(struct candidate candidate, void *holder)
{
    const uintptr_t address = candidate.address + BLOCK_SLACK; /* as in slot_meant_by */
    const struct unit unit = heap_contains(address) ? unit_at(address) : (struct unit){0};
    if (unit.class == CLASS_FREE)
        return;
    struct entry *entry = &ledger.entries[block_number_in(unit, address)];
    if (entry == holder || entry->stage >= STAGE_FREED)
        return;
    entry->lost_at = releasing_at;
    entry->purple_in = ledger.generation;
}

static inline bool may_have_company(void)
{
    return !__libc_single_threaded || options.control;
}

/* To become a reader would wait for the stores to the entries, which miss the cache. A thread that
 * is alone need not, since only it could take tables away. */
static inline void turn_targets_purple(const struct booking *booking, size_t from)
{
    const struct range slot = booking->slot;
    const bool has_company = may_have_company();
    if (has_company)
        tables_begin_reading();
    if (from || booking->class == CLASS_LARGE || ceded_any(slot))
        scan_block((struct range){slot.start + from, slot.end}, turn_purple, booking->entry);
    else
        scan_plain_pointers(range_at(slot.start, booked_size(booking)), turn_purple,
                            booking->entry);
    if (has_company)
        tables_end_reading();
}

void bookkeeping_note_loss(struct thread *self, uintptr_t block, size_t from, uintptr_t caller)
{
    ASSERT(self == current_thread && caller);
    const struct booking booking = booking_of(block);
    thread_begin_busy(self);
    if (from == 0)
        begin_release(self, &booking, caller);
    if (LIKELY(!range_contains(loader, caller)))
        turn_targets_purple(&booking, from);
    if (loader_is_removing()) /* its calls may come through a wrapper of the program's */
        capture_forget_addresses();
    thread_end_busy(self);
}

static uint8_t stage_when_freed(unsigned class)
{
    return (uint8_t)(STAGE_FREED + class);
}

/* Fails if another thread is freeing the block at this very moment. */
static inline bool take_for_freeing(const struct booking *booking)
{
    const uint8_t stage = stage_when_freed(booking->class);
    if (may_have_company())
        return __atomic_exchange_n(&booking->entry->stage, stage, __ATOMIC_RELAXED) < STAGE_FREED;
    booking->entry->stage = stage;
    return true;
}

uintptr_t bookkeeping_delay_reuse(const struct thread *self, uintptr_t block)
{
    const struct booking booking = booking_of(block);
    if (!take_for_freeing(&booking)) {
        errors_add((struct error){ERROR_DOUBLE_FREE, booking.entry->stack, booking.entry->freed_at,
                                  releasing_at, .bytes = booked_size(&booking)});
        return 0;
    }
    booking.entry->freed_at = releasing_at;
    guards_spoil(&booking);
    return quarantine_exchange(self, &booking);
}

static void describe_slot(struct error *error, uintptr_t address)
{
    if (!heap_contains(address) || unit_at(address).class == CLASS_FREE)
        return;
    const uintptr_t slot = slot_around(address).start;
    const struct entry *entry = entry_of(slot);
    const bool is_freed = !heap_is_block(slot);
    if (is_freed && entry->stage != stage_when_freed(unit_at(slot).class))
        return;
    error->allocated_at = entry->stack;
    error->freed_at = is_freed ? entry->freed_at : 0;
    error->bytes = requested_size(slot);
    error->offset = address - slot;
    if (error->offset)
        error->kind = ERROR_INTERIOR_FREE;
}

void bookkeeping_note_bad_free(struct thread *self, uintptr_t address, enum error_kind kind)
{
    thread_begin_busy(self);
    tables_begin_reading();
    struct error error = {.kind = kind, .found_at = capture_stack_once(self)};
    describe_slot(&error, address);
    const bool is_new = errors_add(error);
    tables_end_reading();
    thread_end_busy(self);
    if (is_new && tell_errors)
        tell_errors(self);
}

void bookkeeping_keep(uintptr_t address)
{
    if (heap_contains(address) && heap_is_block(slot_around(address).start))
        entry_of(slot_around(address).start)->is_kept = true;
}

void bookkeeping_begin_exemption(void)
{
    exemptions++;
}

void bookkeeping_end_exemption(void)
{
    exemptions -= exemptions > 0;
}

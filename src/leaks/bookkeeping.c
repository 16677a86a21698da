#include "leaks/bookkeeping.h"

#include "arch/wipe.h"
#include "binding/binding.h"
#include "heap/tables.h"
#include "leaks/ledger.h"
#include "mark/scan.h"
#include "signals/actions.h"
#include "sites/capture.h"

static THREAD_LOCAL unsigned exemptions;
static struct range loader;

void bookkeeping_init(size_t frames)
{
    loader = module_of_loader();
    capture_init(frames, module_of_library());
    actions_claim(SIGSEGV); /* for a bad stack, or a block that the program has sealed */
}

/* The loader keeps some of its blocks only through libc's dead threads, or in mangled form. */
void bookkeeping_note_block(struct thread *self, uintptr_t block, size_t size, struct origin origin)
{
    ASSERT(self == current_thread && heap_is_block(block));
    ASSERT(size + BLOCK_SLACK <= range_size(slot_around(block)));
    const bool is_kept = exemptions || range_contains(loader, origin.caller);
    const size_t spare = range_size(slot_around(block)) - BLOCK_SLACK - size;
    thread_begin_busy(self);
    *entry_of(block) = (struct entry){.stack = is_kept ? 0 : capture_stack(self, origin.caller),
                                      .spare = (uint32_t)min_size(spare, UINT32_MAX),
                                      .made_in = ledger.generation,
                                      .is_kept = is_kept};
    if (binding_is_loaders_call(entry_of(block)->stack))
        entry_of(block)->is_kept = true;
    thread_end_busy(self);
}

struct loss {
    struct thread *self;
    uintptr_t block, caller;
    stack_id stack;
};

static void turn_purple(struct candidate candidate, void *data)
{
    struct loss *loss = data;
    const uintptr_t target = slot_meant_by(candidate.address);
    if (target == loss->block || !heap_is_block(target))
        return;
    if (!loss->stack)
        loss->stack = capture_stack(loss->self, loss->caller);
    struct entry *entry = entry_of(target);
    entry->lost_at = loss->stack;
    entry->purple_in = ledger.generation;
}

void bookkeeping_note_loss(struct thread *self, uintptr_t block, size_t from, uintptr_t caller)
{
    ASSERT(self == current_thread && caller);
    struct loss loss = {self, block, caller, 0};
    thread_begin_busy(self);
    tables_begin_reading();
    if (LIKELY(!range_contains(loader, caller)))
        scan_block((struct range){block + from, slot_around(block).end - BLOCK_SLACK}, turn_purple,
                   &loss);
    if (loader_is_removing()) /* its calls may come through a wrapper of the program's */
        capture_forget_addresses();
    tables_end_reading();
    thread_end_busy(self);
    if (loss.stack)
        wipe_traces(NULL);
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

/* trial=1: nothing is reclaimed. A white block is judged lost, and watched from then on.
 *
 * Each site has spans of its own, so that pages come to hold lost blocks alone. Those are closed
 * (barrier/tripwire.h), which shows reads as well as writes. On other pages a checksum shows the
 * writes. All of it is done in the pause, so no use can slip in between judging and watching. */
#include "policy/trial.h"

#include "barrier/facilities.h"
#include "barrier/tripwire.h"
#include "heap/marks.h"
#include "leaks/bookkeeping.h"
#include "mark/checksum.h"
#include "options/current.h"
#include "os/report.h"
#include "policy/losses.h"
#include "policy/policy.h"
#include "sites/capture.h"
#include "spans/small.h"
#include "spans/sweep.h"
#include "threads/handshake.h"
#include "threads/trap.h"

/* In a trial these flags say that a block was judged lost, and that it has been on closed pages. */
enum { STATE_LOST = STATE_WATCHED, STATE_TESTED = STATE_WITNESS };

static struct {
    uint32_t *checksums;
    struct range own_code;
    bool is_ending;
    _Atomic size_t cycles;
    const char *_Atomic gap;
} trial;

static bool is_lost(uintptr_t slot)
{
    return heap_is_block(slot) && (slot_state(slot) & STATE_LOST);
}

/* `caller` is where the program was, or 0 if it is making a system call. */
static void note_use(uintptr_t address, enum use use, uintptr_t caller)
{
    const uintptr_t block = slot_around(address).start;
    if (!is_lost(block) || losses_know_of_use(site_of(block)))
        return;
    struct thread *self = current_thread;
    stack_id stack = 0;
    if (self) {
        thread_begin_busy(self);
        stack = capture_stack(self, caller);
        thread_end_busy(self);
    }
    losses_note_use(site_of(block), use, stack);
}

/* The thread that runs a cycle looks at the calls of others, and its stack would say nothing. */
static void note_call(uintptr_t address)
{
    const uintptr_t block = slot_around(address).start;
    if (!is_lost(block) || address >= block + requested_size(block))
        return;
    if (threads_are_stopped())
        losses_note_use(site_of(block), USE_KERNEL, 0);
    else
        note_use(address, USE_KERNEL, 0);
}

/* We ourselves read a lost block only where the kernel is about to, as a vector or a path. */
void trial_note_fault(uintptr_t address, const ucontext_t *context)
{
    const uintptr_t place = context_instruction_pointer(context);
    if (!tripwire_covers(address) || !current_thread || current_thread->busy)
        return;
    if (range_contains(trial.own_code, place))
        note_use(address, USE_KERNEL, 0);
    else
        note_use(address, context_faulted_on_write(context) ? USE_WRITTEN : USE_READ, place);
}

static void note_block(struct thread *self, uintptr_t block, size_t size, struct origin origin)
{
    bookkeeping_note_block(self, block, size, origin);
    thread_begin_busy(self);
    losses_describe_site(site_find(origin, unit_at(block).class));
    thread_end_busy(self);
}

/* Its pages are opened first, since they may be given to another span. */
static void note_release(struct thread *self, uintptr_t block, uintptr_t caller)
{
    if (!is_lost(block))
        return;
    note_use(block, USE_FREED, caller);
    thread_begin_busy(self);
    slot_unwatch(block);
    tripwire_open(slot_around(block));
    thread_end_busy(self);
}

static void note_loss(struct thread *self, uintptr_t block, size_t from, uintptr_t caller)
{
    (void)from;
    note_release(self, block, caller);
    if (loader_is_removing()) {
        thread_begin_busy(self);
        capture_forget_addresses();
        thread_end_busy(self);
    }
}

/* A thread's cache would mix the sites. */
static uintptr_t return_to_span(const struct thread *self, uintptr_t block)
{
    (void)self;
    const unsigned class = unit_at(block).class;
    if (class == CLASS_LARGE)
        return block;
    slot_set_state(block, 0);
    small_return(class, &block, 1);
    return 0;
}

/* After a fork, a thread that stayed behind may have held it. */
static bool is_exempt(uintptr_t block)
{
    return entry_of(block)->is_kept || entry_of(block)->made_in < ledger.first_reported;
}

static void judge(uintptr_t block, void *unused)
{
    (void)unused;
    const bool was_lost = slot_state(block) & STATE_LOST;
    if (was_lost ? losses_know_of_use(site_of(block)) : slot_is_marked(block) || is_exempt(block))
        return;
    uint32_t *kept = &trial.checksums[block_number(block)];
    const uint32_t checksum = (uint32_t)checksum_of(slot_around(block));
    if (was_lost && checksum != *kept)
        losses_note_use(site_of(block), USE_WRITTEN, 0);
    *kept = checksum;
    if (was_lost)
        return;
    if (losses_add(block))
        slot_add_flags(block, STATE_LOST);
    else
        trial.gap = "there was no memory to note the lost blocks";
}

/* A site that is known to hide needs no more faults to show it. */
static bool holds_only_lost_blocks(size_t page)
{
    const struct range memory = page_range((struct run){page, page + 1});
    bool any = false;
    if (unit_at(memory.start).class == CLASS_FREE)
        return false;
    for (uintptr_t address = memory.start; address < memory.end;) {
        const struct range slot = slot_around(address);
        if (slot_state(slot.start) &&
            (!is_lost(slot.start) || losses_know_of_use(site_of(slot.start))))
            return false;
        any |= slot_state(slot.start);
        address = slot.end;
    }
    return any;
}

static void count_if_tested(uintptr_t block, void *unused)
{
    (void)unused;
    if (!(slot_state(block) & STATE_TESTED) && tripwire_covers(block) &&
        tripwire_covers(slot_around(block).end - 1) && slot_add_flags(block, STATE_TESTED))
        losses_add_watched(block);
}

/* Each thread turns its trap on as it leaves the pause. A call that is under way is past that. */
static void close_lost_pages(void)
{
    const size_t pages = heap.extent >> PAGE_SHIFT;
    for (struct run run = {0}; run.end < pages; run.first = ++run.end) {
        while (run.end < pages && holds_only_lost_blocks(run.end))
            run.end++;
        if (run.first < run.end) {
            trap_want(true);
            tripwire_close(run);
        }
    }
    FOR_EACH_THREAD (thread)
        if (thread->region.open.stack)
            tripwire_open_for(&thread->region.open);
    heap_visit_blocks(STATE_LOST, count_if_tested, NULL);
}

static void condemn(void)
{
    ASSERT(threads_are_stopped() && !tripwire_is_set());
    heap_visit_blocks(STATE_ALLOCATED, judge, NULL);
    if (!facilities_have(FACILITY_MPROTECT))
        trial.gap =
            *facilities_reason() ? facilities_reason() : "reads show only with barrier=mprotect";
    else if (!trial.is_ending)
        close_lost_pages();
    trial.cycles += !trial.is_ending;
    sweep_begin(SWEEP_SUSPECTING);
}

static void init(void)
{
    static struct table checksums;
    if (!sites_init() || !losses_init() || !small_keep_pools(MOST_SITES)) {
        report("there is no memory for a trial");
        os_syscall(SYS_exit_group, EXIT_GLEANER_FAILED);
    }
    trial.checksums = heap_add_side_table(&checksums, GRANULE_BYTES / sizeof *trial.checksums);
    trial.own_code = module_of_library();
    bookkeeping_init(options.frames);
    tripwire_init(note_call);
}

void trial_end_watching(void)
{
    trial.is_ending = true;
}

size_t trial_count_cycles(void)
{
    return trial.cycles;
}

const char *trial_gap(void)
{
    return trial.gap;
}

void trial_reset(void)
{
    trial.is_ending = false;
    trial.cycles = 0;
    losses_reset();
}

/* No padding, so that each block has the size class that it will have under a plan. */
static const struct observer watcher = {.keeps_sites_apart = true,
                                        .note_block = note_block,
                                        .requested_size = requested_size,
                                        .note_loss = note_loss,
                                        .note_resizing = note_release,
                                        .delay_reuse = return_to_span};

const struct policy policy_trial = {.init = init,
                                    .observer = &watcher,
                                    .reports_leaks = true,
                                    .reading = READING_THOROUGH,
                                    .runs_in_rounds = true,
                                    .condemn = condemn};

#include "threads/region.h"

#include <linux/futex.h>

#include "arch/cpu.h"
#include "arch/spill.h"
#include "barrier/barrier.h"
#include "os/clock.h"
#include "signals/actions.h"
#include "threads/handshake.h"
#include "threads/sharers.h"
#include "threads/trap.h"

static const struct open_call no_call = {.call.number = SYS_pause, .shape.outputs = OUTPUTS_NONE};

static void become_safe(struct thread *self, uintptr_t stack_pointer)
{
    ASSERT(stack_pointer && (lock_none_is_held() || self->handlers.over_our_locks));
    self->region.stack_pointer = stack_pointer;
    self->region.segment_base = cpu_segment_base();
    handshake_become_safe(self);
}

/* The trap is idle during a call, and so the signals that it hides can really be blocked. */
static void change_hidden_signals(struct thread *self, int how)
{
    if (LIKELY(!self->masks.hidden) || self->masks.handling)
        return;
    thread_begin_busy(self);
    os_sigmask(how, self->masks.hidden);
    thread_end_busy(self);
}

/* The marker reads every thread's call after a handshake and before it protects a page. So
 * either it sees this call, or this thread sees that the trap is wanted and pins for itself. */
static void publish(struct thread *self, const struct open_call *open)
{
    self->region.open.call = open->call;
    self->region.open.shape = open->shape;
    self->region.open.wait_mask = open->wait_mask;
    self->region.open.stack = open->stack;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(trap_is_wanted()) && open->stack) {
        thread_begin_busy(self);
        barrier_pin(open);
        thread_end_busy(self);
    }
}

void region_leave(struct thread *self)
{
    ASSERT(self == current_thread);
    const bool was_in_call = trap_is_idle(self);
    trap_select(self, DISPATCH_TRAP);
    handshake_become_running(self);
    if (was_in_call)
        change_hidden_signals(self, SIG_UNBLOCK);
    self->region.open.stack = 0;
    cache_open_fast_paths(&self->cache);
}

struct run_request {
    struct thread *self;
    struct open_call open;
    region_body body;
    void *data;
};

static long run_spilled(void *data, uintptr_t stack_pointer)
{
    struct run_request *request = data;
    struct thread *self = request->self;
    request->open.stack = stack_pointer;
    publish(self, &request->open);
    cache_shut_fast_paths(); /* should anything allocate, its slow path leaves the region */
    trap_select(self, DISPATCH_ALLOW);
    become_safe(self, stack_pointer);
    change_hidden_signals(self, SIG_BLOCK);
    long result = request->body(&request->open.call, request->data);
    region_leave(current_thread); /* a handler may have moved this stack to another thread */
    return result;
}

long region_run(struct thread *self, const struct open_call *open, region_body body, void *data)
{
    if (UNLIKELY(!self || self->busy || sharers_exist()))
        return body(&open->call, data);
    if (UNLIKELY(self->handshake.word & THREAD_SAFE))
        region_leave(self);
    return call_spilled(run_spilled, &(struct run_request){self, *open, body, data});
}

static long wait_body(const struct system_call *call, void *unused)
{
    (void)unused;
    os_wait((_Atomic uint32_t *)call->arguments[0], (uint32_t)call->arguments[2],
            call->arguments[3]);
    return 0;
}

void region_wait(struct thread *self, _Atomic uint32_t *word, uint32_t expected,
                 uint64_t nanoseconds)
{
    const struct open_call wait = {
        .call = *SYSTEM_CALL(SYS_futex, word, FUTEX_WAIT, expected, nanoseconds),
        .shape.outputs = OUTPUTS_NONE};
    region_run(self, &wait, wait_body, NULL);
}

struct undisturbed_request {
    struct thread *self;
    region_body body;
    void *data;
};

/* The mask holds back most of the program's signals, and being busy the rest. libc's setuid waits
 * for every thread to take its own. */
static long run_undisturbed(const struct system_call *call, void *data)
{
    const struct undisturbed_request *request = data;
    const os_sigset mask = os_sigmask(SIG_BLOCK, handler_mask & ~WITHHOLDABLE_SIGNALS);
    thread_begin_busy(request->self);
    os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGNAL_SETXID));
    request->body(call, request->data);
    os_sigmask(SIG_SETMASK, mask);
    thread_end_busy(request->self);
    return 0;
}

void region_run_undisturbed(struct thread *self, region_body body, void *data)
{
    region_run(self, &no_call, run_undisturbed, &(struct undisturbed_request){self, body, data});
}

static long park_spilled(void *data, uintptr_t stack_pointer)
{
    struct thread *self = data;
    uintptr_t outer = self->region.stack_pointer;
    become_safe(self, stack_pointer);
    handshake_become_running(self);
    self->region.stack_pointer = outer;
    return 0;
}

static long do_nothing(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    return 0;
}

/* Pages may be protected before the thread has turned its trap on, and so while it blocks SIGSEGV.
 * A whole region pins its stack, and a handler of ours has seen to its own. */
void region_park(struct thread *self)
{
    ASSERT(self == current_thread && !self->busy);
    if (!self->masks.handling && heap_contains((uintptr_t)__builtin_frame_address(0)))
        region_run(self, &no_call, do_nothing, NULL);
    else
        call_spilled(park_spilled, self);
}

void region_suspend(struct thread *self, struct suspended_region *suspended)
{
    ASSERT(self->masks.handling);
    *suspended = (struct suspended_region){.region = self->region,
                                           .had_fast_paths = !cache_fast_paths_are_shut(),
                                           .selector = self->trap.selector,
                                           .safe = self->handshake.word & THREAD_SAFE};
    region_leave(self);
}

void region_resume(struct thread *self, const struct suspended_region *suspended)
{
    ASSERT(self->masks.handling);
    publish(self, &suspended->region.open);
    self->region.stack_pointer = suspended->region.stack_pointer;
    if (!suspended->had_fast_paths)
        cache_shut_fast_paths();
    if (suspended->safe)
        become_safe(self, suspended->region.stack_pointer);
    trap_select(self, suspended->selector);
}

/* Cancellation unwinds out of a region, and out of the handler of a trapped call around it. */
static void leave_by_unwinding(void)
{
    mask_abandon_handling(&current_thread->masks);
    region_leave(current_thread);
}

void regions_init(void)
{
    spill_on_unwinding(leave_by_unwinding);
}

#include "world/region.h"

#include <linux/futex.h>

#include "os/spill.h"
#include "os/task.h"
#include "world/actions.h"
#include "world/masks.h"
#include "world/world.h"

/* Delivers the handshake's signal now, if it is pending, rather than in the call or after exec. */
static void take_handshake_signal(void)
{
    os_sigset mask = os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGNAL_HANDSHAKE));
    if (mask & SIGNAL_BIT(SIGNAL_HANDSHAKE))
        os_sigmask(SIG_BLOCK, SIGNAL_BIT(SIGNAL_HANDSHAKE));
}

/* Answers a handshake if there is one, and adds `added` to the state. Does neither, and returns
 * false, if it finds `obstacle` there. */
static inline bool answer(struct thread *self, uint32_t added, uint32_t obstacle)
{
    for (;;) {
        uint32_t state = self->state;
        if (UNLIKELY(state & THREAD_SENDING)) {
            if (!os_spin(&self->state, state))
                os_wait(&self->state, state, FOREVER);
            continue;
        }
        if (state & obstacle)
            return false;
        if (UNLIKELY(state & THREAD_ASKED))
            take_handshake_signal();
        uint32_t next = (state & ~(uint32_t)(THREAD_ASKED | THREAD_WARNED)) | added;
        if (!atomic_compare_exchange_strong(&self->state, &state, next))
            continue;
        if (UNLIKELY(state & THREAD_ASKED)) {
            world.answers++;
            os_wake_all(&world.answers);
        }
        return true;
    }
}

static void become_safe(struct thread *self, uintptr_t stack_pointer)
{
    self->roots.stack_pointer = stack_pointer;
    self->roots.segment_base = task_segment_base();
    answer(self, THREAD_SAFE, 0);
}

static void set_selector(struct thread *self, char selector)
{
    self->selector = (char)(UNLIKELY(self->trap_stuck) ? DISPATCH_ALLOW : selector);
}

void region_lift_trap(struct thread *self)
{
    thread_begin_busy(self);
    self->trap_stuck = !os_dispatch_off();
    self->trap_on = false;
    set_selector(self, self->selector);
    mask_follow_trap(self);
    thread_end_busy(self);
}

void region_abandon_trap(struct thread *self)
{
    thread_begin_busy(self);
    world.hooks.lapse();
    region_lift_trap(self);
    thread_end_busy(self);
}

static void follow_trap(struct thread *self)
{
    thread_begin_busy(self);
    if (!world.trap_wanted) {
        region_lift_trap(self);
    } else {
        if (!self->handling)
            thread_install_signal_stack(self, NULL);
        self->trap_on = os_dispatch_on(&self->selector);
        mask_follow_trap(self);
        if (!self->trap_on)
            world.hooks.trap_failed();
    }
    thread_end_busy(self);
}

static void wait_for_resumption(uint32_t resumptions)
{
    if (atomic_compare_exchange_strong(&world.waiting_since, &(uint64_t){0}, os_now())) {
        world.answers++;
        os_wake_all(&world.answers);
    }
    if (!os_spin(&world.resumptions, resumptions))
        os_wait(&world.resumptions, resumptions, FOREVER);
}

static void become_running(struct thread *self)
{
    for (;;) {
        uint32_t resumptions = world.resumptions, state = self->state;
        if (!(state & THREAD_SAFE))
            break;
        if (LIKELY(!(state & THREAD_HELD))) {
            if (atomic_compare_exchange_strong(&self->state, &state, state - THREAD_SAFE))
                break;
        } else {
            wait_for_resumption(resumptions);
        }
    }
    if (UNLIKELY(self->trap_on != world.trap_wanted))
        follow_trap(self);
}

/* The barrier reads every thread's region after a handshake and before it protects a page. So
 * either it sees this call, or this thread sees that the trap is wanted and pins for itself. */
static void publish(struct thread *self, const struct region *region)
{
    self->region.call = region->call;
    self->region.wait_mask = region->wait_mask;
    self->region.stack = region->stack;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(world.trap_wanted) && region->stack) {
        thread_begin_busy(self);
        world.hooks.pin(region);
        thread_end_busy(self);
    }
}

void region_leave(struct thread *self)
{
    const bool was_in_call = self->selector == DISPATCH_ALLOW;
    set_selector(self, DISPATCH_TRAP);
    become_running(self);
    if (was_in_call)
        mask_hide_after_call(self);
    self->region.stack = 0;
    current_bins = world.shuts_fast_paths ? &no_bins : &self->cache.bins;
}

struct run_request {
    struct thread *self;
    struct region region;
    region_body body;
    void *data;
};

static long run_spilled(void *data, uintptr_t stack_pointer)
{
    struct run_request *request = data;
    struct thread *self = request->self;
    request->region.stack = stack_pointer;
    publish(self, &request->region);
    current_bins = &no_bins; /* should anything allocate, its slow path leaves the region */
    self->selector = DISPATCH_ALLOW;
    become_safe(self, stack_pointer);
    mask_reveal_for_call(self);
    long result = request->body(&request->region.call, request->data);
    region_leave(current_thread); /* a handler may have moved this stack to another thread */
    return result;
}

long region_run(struct thread *self, const struct system_call *call, const os_sigset *wait_mask,
                region_body body, void *data)
{
    if (UNLIKELY(!self || self->busy || world.has_strangers))
        return body(call, data);
    if (UNLIKELY(self->state & THREAD_SAFE))
        region_leave(self);
    return os_call_spilled(run_spilled,
                           &(struct run_request){self, {*call, wait_mask, 0}, body, data});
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
    region_run(self, SYSTEM_CALL(SYS_futex, word, FUTEX_WAIT, expected, nanoseconds), NULL,
               wait_body, NULL);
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
    region_run(self, SYSTEM_CALL(SYS_pause), NULL, run_undisturbed,
               &(struct undisturbed_request){self, body, data});
}

static long park_spilled(void *data, uintptr_t stack_pointer)
{
    struct thread *self = data;
    uintptr_t outer = self->roots.stack_pointer;
    become_safe(self, stack_pointer);
    become_running(self);
    self->roots.stack_pointer = outer;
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
    if (!self->handling && heap_contains((uintptr_t)__builtin_frame_address(0)))
        region_run(self, SYSTEM_CALL(SYS_pause), NULL, do_nothing, NULL);
    else
        os_call_spilled(park_spilled, self);
}

bool region_answer_in_passing(struct thread *self)
{
    if (!answer(self, 0, THREAD_HELD))
        return false;
    become_running(self);
    return true;
}

void region_suspend(struct thread *self, struct suspended_region *suspended)
{
    *suspended = (struct suspended_region){.region = self->region,
                                           .stack_pointer = self->roots.stack_pointer,
                                           .bins = current_bins,
                                           .selector = self->selector,
                                           .safe = self->state & THREAD_SAFE};
    region_leave(self);
}

void region_resume(struct thread *self, const struct suspended_region *suspended)
{
    publish(self, &suspended->region);
    self->roots.stack_pointer = suspended->stack_pointer;
    if (suspended->bins == &no_bins)
        current_bins = &no_bins;
    if (suspended->safe)
        become_safe(self, suspended->stack_pointer);
    set_selector(self, suspended->selector);
}

/* Cancellation unwinds out of a region, and out of the handler of a trapped call around it. */
static void leave_by_unwinding(void)
{
    current_thread->handling = 0;
    region_leave(current_thread);
}

void regions_init(void)
{
    os_on_spill_unwind(leave_by_unwinding);
}

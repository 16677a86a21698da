#include "syscalls/request.h"

#include "arch/cpu.h"
#include "barrier/facilities.h"
#include "collector/collector.h"
#include "os/sandbox.h"
#include "signals/actions.h"
#include "syscalls/handlers.h"
#include "threads/trap.h"

void calls_give_up(struct thread *self, unsigned facilities, const char *reason)
{
    collector_suspend(self);
    facilities_lose(facilities, reason);
    collector_resume();
}

long calls_leave_in_place(const struct request *request)
{
    if (request->context)
        trap_abandon(request->self);
    return CALL_NOT_MADE;
}

/* A call that is newer than the table may check where it is made, or change the thread. */
long calls_make_unknown(const struct request *request)
{
    return request->context ? calls_leave_in_place(request) : request_run(request);
}

long calls_make(const struct request *request)
{
    ASSERT(!request->self || request->self == current_thread);
    const struct call_rule *rule = rule_of(&request->call);
    return rule->handler ? rule->handler(request) : request_run(request);
}

long calls_make_unrecorded(const struct request *request)
{
    ASSERT(!request->self);
    return rule_of(&request->call)->is_for_sharers ? calls_make(request) : request_run(request);
}

static long perform(const struct system_call *call, void *unused)
{
    (void)unused;
    return os_perform(call);
}

/* Makes a trapped call from the handler, under the signal mask of the context in `data`. A signal
 * of the program's ends the call as it would have, and is delivered when the handler ends. Returns
 * CALL_NOT_MADE if the call is to be made again after that. */
static long perform_trapped(const struct system_call *call, void *data)
{
    ASSERT(current_thread->masks.handling);
    struct thread *self = current_thread;
    if (self->busy)
        return os_perform(call);
    const os_sigset during = mask_as_believed(&self->masks, *context_mask(data));
    const os_sigset after = handler_mask | (mask_of_silence() & SIGNAL_BIT(SIGSEGV));
    /* The call must find pending whatever came before it. Its region has pinned the stack. */
    os_sigmask(SIG_BLOCK, WITHHOLDABLE_SIGNALS);
    withheld_give_back(&self->masks.withheld, ALL_SIGNALS);
    return os_perform_unmasked(call, &during, &after);
}

static long make_in_kernels_terms(struct request request, uintptr_t origin)
{
    request.call.number = (int)request.call.number; /* the kernel ignores the upper half */
    request.wait_mask = call_wait_mask(&request.call);
    if (!request.body_is_neighbours && UNLIKELY(sandbox_minds_origin(&request.call, origin)))
        return calls_leave_in_place(&request);
    return calls_make(&request);
}

/* A handler starts with other protection keys than the thread had, and the kernel checks them. */
long calls_make_trapped(struct thread *self, const struct system_call *call, ucontext_t *context)
{
    const uint32_t always_allowed = 3; /* the default key, which our own memory has */
    ASSERT(self->masks.handling);
    const struct request request = {
        .self = self, .call = *call, .body = perform_trapped, .data = context, .context = context};
    cpu_exchange_keys(context_protection_keys(context) & ~always_allowed);
    const long result = make_in_kernels_terms(request, context_instruction_pointer(context));
    cpu_lift_keys();
    return result;
}

long calls_make_raw(struct thread *self, const struct system_call *call, void *function,
                    region_body neighbours_body)
{
    if (UNLIKELY(calls_would_be_dispatched())) /* a call that we made for it would be exempt */
        return CALL_NOT_MADE;
    return make_in_kernels_terms(
        (struct request){.self = self,
                         .call = *call,
                         .body = neighbours_body ? neighbours_body : perform,
                         .data = function,
                         .body_is_neighbours = neighbours_body},
        (uintptr_t)function);
}

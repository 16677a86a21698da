/* The program's system calls, on their way to the kernel. A call comes from a wrapper, from
 * syscall(), or from the dispatch trap; whichever it is, the same rules apply here. */
#ifndef GLEANER_RUNTIME_CALLS_H
#define GLEANER_RUNTIME_CALLS_H

#include "world/region.h"

struct request {
    struct thread *self;
    struct system_call call;
    const os_sigset *wait_mask; /* as in struct region */
    region_body body;           /* makes the call; a failure is any negative result */
    void *data;
    ucontext_t *context; /* if the call was trapped */
};

/* Makes the call as it stands, in a safe region. */
static inline long request_run(const struct request *request)
{
    return region_run(request->self, &request->call, request->wait_mask, request->body,
                      request->data);
}

/* The same outside any region, for a call that does not wait and that libc may allocate around. */
static inline long request_run_unstopped(const struct request *request)
{
    return request->context ? os_perform(&request->call)
                            : request->body(&request->call, request->data);
}

/* Returns the call's result, or CALL_NOT_MADE if it can only run where the program made it. A call
 * that the collector makes itself, or only pretends to make, fails with -errno. */
long calls_make(const struct request *request);

/* The same for a call in the kernel's own terms. `context` is NULL unless it was trapped. */
long calls_make_raw(struct thread *self, const struct system_call *call, ucontext_t *context);

/* For the families of calls, which calls_make chooses among. */

long calls_await_events(const struct request *request);
long calls_change_memory(const struct request *request);
long calls_change_signals(const struct request *request);
long calls_clone(const struct request *request);
long calls_queue_requests(const struct request *request);
long calls_send(const struct request *request);
long calls_receive(const struct request *request);

/* Waits for the cycle in progress, and then does without these facilities for good. */
void calls_give_up(struct thread *self, unsigned facilities, const char *reason);

#endif

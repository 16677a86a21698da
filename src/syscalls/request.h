/* The program's system calls, on their way to the kernel. A call comes from a wrapper, from
 * syscall(), or from the dispatch trap; whichever it is, the same rules apply here. */
#ifndef GLEANER_SYSCALLS_REQUEST_H
#define GLEANER_SYSCALLS_REQUEST_H

#include "syscalls/table.h"
#include "threads/region.h"

struct request {
    struct thread *self; /* NULL only for calls_make_unrecorded */
    struct system_call call;
    const os_sigset *wait_mask; /* as in struct open_call */
    region_body body;           /* makes the call; a failure is any negative result */
    void *data;
    ucontext_t *context;     /* if the call was trapped */
    bool body_is_neighbours; /* another preloaded library's, which may do anything on its way */
};

/* Makes the call as it stands outside any region: one that does not wait, and that libc may
 * allocate around. */
static inline long request_run_unstopped(const struct request *request)
{
    return request->context ? os_perform(&request->call)
                            : request->body(&request->call, request->data);
}

/* The same in a safe region. A neighbour's body is part of the program, and so is the call that it
 * goes on to make: that is trapped or restarted like any other that no wrapper covers. */
static inline long request_run(const struct request *request)
{
    if (UNLIKELY(request->body_is_neighbours))
        return request_run_unstopped(request);
    const struct open_call open = {.call = request->call,
                                   .shape = call_shape_of(&request->call),
                                   .wait_mask = request->wait_mask};
    return region_run(request->self, &open, request->body, request->data);
}

/* Returns the call's result, or CALL_NOT_MADE if it can only run where the program made it. A call
 * that the collector makes itself, or only pretends to make, fails with -errno. */
long calls_make(const struct request *request);

/* The same for calls in the kernel's own terms: one that was trapped, and one that we make in place
 * of libc's `function`. If that is another library's, `neighbours_body` calls it; else it is NULL.
 */
long calls_make_trapped(struct thread *self, const struct system_call *call, ucontext_t *context);
long calls_make_raw(struct thread *self, const struct system_call *call, void *function,
                    region_body neighbours_body);

/* The same for a task that has no record of its own, such as the child of a vfork. Only the
 * pointers that it leaves with the kernel are followed. */
long calls_make_unrecorded(const struct request *request);

/* Waits for the cycle in progress, and then does without these facilities for good. */
void calls_give_up(struct thread *self, unsigned facilities, const char *reason);

#endif

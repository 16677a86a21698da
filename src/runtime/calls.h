/* The program's system calls, on their way to the kernel. A call comes from a wrapper, from
 * syscall(), or from the dispatch trap; whichever it is, the same rules apply here. */
#ifndef GLEANER_RUNTIME_CALLS_H
#define GLEANER_RUNTIME_CALLS_H

#include "syscalls/table.h"
#include "world/region.h"

struct request {
    struct thread *self; /* NULL only for calls_make_unrecorded */
    struct system_call call;
    const os_sigset *wait_mask; /* as in struct region */
    region_body body;           /* makes the call; a failure is any negative result */
    void *data;
    ucontext_t *context;  /* if the call was trapped */
    bool body_is_foreign; /* another preloaded library's, which may do anything on its way */
};

/* Makes the call as it stands outside any region: one that does not wait, and that libc may
 * allocate around. */
static inline long request_run_unstopped(const struct request *request)
{
    return request->context ? os_perform(&request->call)
                            : request->body(&request->call, request->data);
}

/* The same in a safe region. A foreign body is part of the program, and so is the call that it
 * goes on to make: that is trapped or restarted like any other that no wrapper covers. */
static inline long request_run(const struct request *request)
{
    if (UNLIKELY(request->body_is_foreign))
        return request_run_unstopped(request);
    return region_run(request->self, &request->call, request->wait_mask, request->body,
                      request->data);
}

/* Returns the call's result, or CALL_NOT_MADE if it can only run where the program made it. A call
 * that the collector makes itself, or only pretends to make, fails with -errno. */
long calls_make(const struct request *request);

/* The same for calls in the kernel's own terms: one that was trapped, and one that we make in place
 * of libc's `function`. If that is another library's, `foreign_body` calls it; else it is NULL. */
long calls_make_trapped(struct thread *self, const struct system_call *call, ucontext_t *context);
long calls_make_raw(struct thread *self, const struct system_call *call, void *function,
                    region_body foreign_body);

/* The same for a task that has no record of its own, such as the child of a vfork. Only the
 * pointers that it leaves with the kernel are followed. */
long calls_make_unrecorded(const struct request *request);

/* The makers that syscalls/table.h names, as far as calls.c does not have them itself. */
long calls_lock_memory(const struct request *request);
long calls_open_userfault(const struct request *request);
long calls_register_userfault(const struct request *request);
long calls_send(const struct request *request);
long calls_receive(const struct request *request);
long calls_splice(const struct request *request);
long calls_control(const struct request *request);
long calls_change_epoll(const struct request *request);
long calls_change_timer(const struct request *request);
long calls_ask_for_notice(const struct request *request);
long calls_register(const struct request *request);
long calls_queue_requests(const struct request *request);
long calls_change_memory(const struct request *request);
long calls_change_action(const struct request *request);
long calls_change_mask(const struct request *request);
long calls_list_pending(const struct request *request);
long calls_change_alternate_stack(const struct request *request);
long calls_return_from_handler(const struct request *request);
long calls_send_signal(const struct request *request);
long calls_wait_for_signal(const struct request *request);
long calls_clone(const struct request *request);

/* For a call whose effect on the thread would not outlast a handler, or that we cannot follow. */
long calls_leave_in_place(const struct request *request);

/* Around starting a program, which is to go on ignoring any of `inherited` that this one ignores.
 * We have handlers for some of those. The first returns what the second takes. */
bool calls_reveal_ignored_signals(struct thread *self, os_sigset inherited);
void calls_hide_ignored_signals(bool were_revealed);

/* Makes a call again if the kernel lacked room that the heap can give back. `make` gives -errno. */
long calls_retry_with_room(const struct request *request, long (*make)(const struct request *));

/* Waits for the cycle in progress, and then does without these facilities for good. */
void calls_give_up(struct thread *self, unsigned facilities, const char *reason);

#endif

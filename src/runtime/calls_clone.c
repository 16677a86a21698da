/* The calls that make threads and processes. */
#include <linux/sched.h>

#include "barrier/mprotect.h"
#include "runtime/calls.h"
#include "runtime/fork.h"
#include "runtime/strangers.h"
#include "syscalls/look.h"
#include "world/delivery.h"
#include "world/world.h"

static struct clone_args arguments_of(const struct system_call *call)
{
    const uintptr_t *given = call->arguments;
    struct clone_args arguments = {0};
    if (call->number == SYS_vfork)
        arguments.flags = CLONE_VM | CLONE_VFORK;
    else if (call->number == SYS_clone)
        arguments = (struct clone_args){
            .flags = given[0], .stack = given[1], .parent_tid = given[2], .child_tid = given[3]};
    else if (call->number == SYS_clone3)
        look_copy_in(&arguments, given[0], CLONE_ARGS_SIZE_VER0);
    return arguments;
}

static long fork_here(const struct request *request, const struct clone_args *arguments)
{
    fork_pass(request->self, FORK_PREPARE);
    if (heap_contains(arguments->parent_tid) || heap_contains(arguments->child_tid) ||
        heap_contains(arguments->pidfd))
        mprotect_lapse();
    long result = os_perform(&request->call);
    fork_pass(request->self, result == 0 ? FORK_CHILD : FORK_PARENT);
    return result;
}

/* pthread_create and posix_spawn make their call with every signal blocked, and then restore the
 * whole mask. A handshake that waits for that moment turns the trap on again, so the protection can
 * stay. Until then they need SIGSEGV, since posix_spawn stores its result. */
static bool is_libc_spawning(const struct request *request, const struct clone_args *arguments)
{
    ucontext_t *context = request->context;
    return context && request->self->has_just_blocked_handshake &&
           (*context_mask(context) & SIGNAL_BIT(SIGNAL_HANDSHAKE)) && !request->self->forking &&
           !heap_contains(context_stack_pointer(context)) &&
           (request->self->spawning || ((arguments->flags & CLONE_VFORK) && arguments->stack &&
                                        !heap_contains(arguments->stack)));
}

long calls_clone(const struct request *request)
{
    const struct clone_args arguments = arguments_of(&request->call);
    const uint64_t thread_with_tls = CLONE_THREAD | CLONE_SETTLS;
    if (!(arguments.flags & (CLONE_VM | CLONE_SETTLS)) && !arguments.stack)
        return fork_here(request, &arguments);

    if ((arguments.flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM &&
        (arguments.flags & thread_with_tls) != thread_with_tls) {
        strangers_expect(request->self); /* for good, since we will not learn its id */
    } else if (is_libc_spawning(request, &arguments)) {
        request->self->hidden = 0;
        region_lift_trap(request->self);
        signal_queue_handshake();
    }
    return request->self->trap_on ? calls_leave_in_place(request) : CALL_NOT_MADE;
}

/* The calls that make threads and processes. */
#include <linux/sched.h>

#include "barrier/barrier.h"
#include "barrier/tripwire.h"
#include "buffers/look.h"
#include "process/fork.h"
#include "syscalls/handlers.h"
#include "threads/handshake.h"
#include "threads/trap.h"

static THREAD_LOCAL bool spawning;

void calls_note_spawning(bool is_spawning)
{
    spawning = is_spawning;
}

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
        barrier_lapse();
    long result = os_perform(&request->call);
    fork_pass(request->self, result == 0 ? FORK_CHILD : FORK_PARENT);
    return result;
}

/* pthread_create and posix_spawn make their call with every signal blocked, and then restore the
 * whole mask. A handshake that waits for that moment turns the trap on again, so the protection can
 * stay. A child without our handlers cannot have signals hidden from it, and needs them blocked. */
static bool is_libc_spawning(const struct request *request, const struct clone_args *arguments)
{
    ucontext_t *context = request->context;
    return context && calls_have_just_blocked_handshake() &&
           !(arguments->flags & CLONE_CLEAR_SIGHAND) &&
           (*context_mask(context) & SIGNAL_BIT(SIGNAL_HANDSHAKE)) && !fork_is_prepared() &&
           !heap_contains(context_stack_pointer(context)) &&
           (spawning || ((arguments->flags & CLONE_VFORK) && arguments->stack &&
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
        fork_expect_sharer(request->self); /* for good, since we will not learn its id */
    } else if (is_libc_spawning(request, &arguments)) {
        if (arguments.flags & CLONE_VFORK) {
            tripwire_lift(); /* the child reads the heap, and has no trap */
            /* Its store of the result may fault. A new thread must not inherit that. */
            mask_forget_hidden(&request->self->masks);
        }
        trap_lift(request->self);
        handshake_queue_own_signal();
    }
    return request->self->trap.is_on ? calls_leave_in_place(request) : CALL_NOT_MADE;
}

/* See fork_begin_awaiting_libc. */
long calls_make_futex(const struct request *request)
{
    if (LIKELY(!fork_awaits_libc()))
        return request_run(request);
    fork_step_aside(request->self);
    const long result = request_run(request);
    fork_step_back(request->self);
    return result;
}

/* Jumps and changes of context, as far as they depend on which stack a thread is on. */
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <ucontext.h>

#include "interpose.h"

#include "roots/stacks.h"
#include "signals/alternate.h"
#include "start/startup.h"

/* libc allows a jump down the stack only from the alternate stack, and asks the kernel. */
EXPORT void fortified_jump(sigjmp_buf target, int value) __asm__("__longjmp_chk");
void fortified_jump(sigjmp_buf target, int value)
{
    const struct thread *self = library_enter_alone();
    if (self &&
        alternate_stack_holds(&self->alternate_stack, (uintptr_t)__builtin_frame_address(0)))
        siglongjmp(target, value);
    void (*checked_jump)(sigjmp_buf, int) = NEXT_ADDRESS("__longjmp_chk");
    checked_jump(target, value);
}

EXPORT int setcontext(const ucontext_t *target)
{
    if (current_thread)
        stacks_note_switch(current_thread, target);
    return NEXT(setcontext)(target);
}

EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *target)
{
    if (current_thread)
        stacks_note_switch(current_thread, target);
    return NEXT(swapcontext)(saved, target);
}

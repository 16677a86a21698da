/* Jumps and changes of context, which save and restore a signal mask where no other wrapper sees
 * it. */
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <ucontext.h>

#include "interpose.h"
#include "os/twice.h"
#include "world/masks.h"
#include "world/stacks.h"

static void save_mask(sigset_t *saved)
{
    const struct thread *self = runtime_enter_alone();
    if (self)
        mask_save(self, saved);
}

static void restore_mask(const sigset_t *saved)
{
    struct thread *self = runtime_enter_alone();
    if (self)
        mask_restore(self, saved);
}

void *before_sigsetjmp(sigjmp_buf saved, int with_mask)
{
    if (with_mask)
        save_mask(&saved->__saved_mask);
    return NEXT_ADDRESS("__sigsetjmp");
}

void *before_getcontext(ucontext_t *saved)
{
    save_mask(&saved->uc_sigmask);
    return NEXT_ADDRESS("getcontext");
}

static _Noreturn void jump(void (*next)(sigjmp_buf, int), sigjmp_buf target, int value)
{
    if (target->__mask_was_saved)
        restore_mask(&target->__saved_mask);
    next(target, value);
    __builtin_unreachable();
}

EXPORT void siglongjmp(sigjmp_buf target, int value)
{
    jump(NEXT(siglongjmp), target, value);
}
ALIAS(longjmp, siglongjmp);
ALIAS(_longjmp, siglongjmp);

/* libc allows a jump down the stack only from the alternate stack, and asks the kernel. */
EXPORT void fortified_jump(sigjmp_buf target, int value) __asm__("__longjmp_chk");

void fortified_jump(sigjmp_buf target, int value)
{
    const struct thread *self = runtime_enter_alone();
    if (self && alternate_stack_holds(self, (uintptr_t)__builtin_frame_address(0)))
        jump(NEXT(siglongjmp), target, value);
    jump(NEXT_ADDRESS("__longjmp_chk"), target, value);
}

static void prepare_switch(const ucontext_t *target)
{
    restore_mask(&target->uc_sigmask);
    if (current_thread)
        stacks_note_switch(current_thread, target);
}

EXPORT int setcontext(const ucontext_t *target)
{
    prepare_switch(target);
    return NEXT(setcontext)(target);
}

EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *target)
{
    save_mask(&saved->uc_sigmask);
    prepare_switch(target);
    return NEXT(swapcontext)(saved, target);
}

#include "arch/context.h"

#include <cpuid.h>
#include <stddef.h>

#include "arch/entry.h"
#include "arch/peek.h"

enum {
    SYSCALL_INSTRUCTION = 0x050f,
    SYSCALL_LENGTH = 2,
    PAGE_FAULT_WRITE = 2, /* in the error code */
};

/* The kernel's rt_sigframe. Its ucontext ends after the first word of glibc's mask. */
struct frame {
    void (*return_address)(void);
    char context[offsetof(ucontext_t, uc_sigmask) + sizeof(os_sigset)];
    siginfo_t info;
};
_Static_assert(sizeof(struct frame) == 440, "the kernel's layout");

static uintptr_t get(const ucontext_t *context, int name)
{
    return (uintptr_t)context->uc_mcontext.gregs[name];
}

static void set(ucontext_t *context, int name, uintptr_t value)
{
    context->uc_mcontext.gregs[name] = (greg_t)value;
}

uintptr_t context_instruction_pointer(const ucontext_t *context)
{
    return get(context, REG_RIP);
}

uintptr_t context_stack_pointer(const ucontext_t *context)
{
    return get(context, REG_RSP);
}

os_sigset *context_mask(ucontext_t *context)
{
    return &context->uc_sigmask.__val[0];
}

bool context_faulted_on_write(const ucontext_t *context)
{
    return get(context, REG_ERR) & PAGE_FAULT_WRITE;
}

void context_forget_last_fault(ucontext_t *context)
{
    set(context, REG_CR2, 0);
}

bool context_is_unmasked(const ucontext_t *context)
{
    const uintptr_t next = get(context, REG_RIP);
    return next >= (uintptr_t)os_window_start && next <= (uintptr_t)os_window_end;
}

void context_withdraw_call(ucontext_t *context)
{
    struct range window = {(uintptr_t)os_window_start, (uintptr_t)os_window_end};
    if (range_contains(window, get(context, REG_RIP))) {
        set(context, REG_RIP, window.end);
        context_set_result(context, CALL_NOT_MADE);
    }
}

struct system_call context_call(const ucontext_t *context, long number)
{
    return *SYSTEM_CALL(number, get(context, REG_RDI), get(context, REG_RSI), get(context, REG_RDX),
                        get(context, REG_R10), get(context, REG_R8), get(context, REG_R9));
}

void context_set_result(ucontext_t *context, long result)
{
    set(context, REG_RAX, (uintptr_t)result);
}

void context_repeat_call(ucontext_t *context, long number)
{
    set(context, REG_RAX, (uintptr_t)number);
    set(context, REG_RIP, get(context, REG_RIP) - SYSCALL_LENGTH);
}

void context_divert_to_sigreturn(ucontext_t *context)
{
    set(context, REG_RIP, (uintptr_t)os_sigreturn);
}

long context_result(const ucontext_t *context)
{
    return (long)get(context, REG_RAX);
}

/* The syscall instruction leaves its return address in rcx, which no caller may rely on. */
static bool made_call_before(const ucontext_t *context, uintptr_t next)
{
    uint16_t instruction = 0;
    return get(context, REG_RCX) == next &&
           peek_copy(&instruction, (void *)(next - SYSCALL_LENGTH), sizeof instruction) &&
           instruction == SYSCALL_INSTRUCTION;
}

bool context_follows_call(const ucontext_t *context)
{
    return made_call_before(context, get(context, REG_RIP));
}

/* It also leaves the flags in r11, which tells this from a loop that has come round again. */
bool context_will_restart_call(const ucontext_t *context)
{
    return get(context, REG_R11) == get(context, REG_EFL) &&
           made_call_before(context, get(context, REG_RIP) + SYSCALL_LENGTH);
}

void context_step_over_call(ucontext_t *context)
{
    set(context, REG_RIP, get(context, REG_RIP) + SYSCALL_LENGTH);
}

void context_claim_call(ucontext_t *context)
{
    if (context_follows_call(context))
        set(context, REG_RCX, 0);
}

static struct frame *frame_of(const ucontext_t *context)
{
    return (struct frame *)((uintptr_t)context - offsetof(struct frame, context));
}

siginfo_t *frame_info(ucontext_t *context)
{
    return &frame_of(context)->info;
}

void frame_take_over(ucontext_t *context)
{
    frame_of(context)->return_address = os_sigreturn;
}

uintptr_t frame_room(const ucontext_t *context)
{
    return context_stack_pointer(context) - RED_ZONE;
}

static size_t vector_state_size(const ucontext_t *context)
{
    enum { LEGACY_SIZE = 512 };
    const char *state = (const char *)context->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes *extension = (const void *)(state + LEGACY_SIZE - sizeof *extension);
    return extension->magic1 == FP_XSTATE_MAGIC1 ? extension->extended_size : LEGACY_SIZE;
}

uint32_t context_protection_keys(const ucontext_t *context)
{
    enum { PRESENT_COMPONENTS = 512, KEYS_COMPONENT = 9, LAYOUT_LEAF = 13 };
    static _Atomic unsigned offset; /* cpuid is slow in a virtual machine */
    const char *state = (const char *)context->uc_mcontext.fpregs;
    if (vector_state_size(context) <= PRESENT_COMPONENTS ||
        !(*(const uint64_t *)(state + PRESENT_COMPONENTS) >> KEYS_COMPONENT & 1))
        return 0;
    if (!offset) {
        unsigned size = 0, found = 0, unused = 0;
        __get_cpuid_count(LAYOUT_LEAF, KEYS_COMPONENT, &size, &found, &unused, &unused);
        offset = found;
    }
    return *(const uint32_t *)(state + offset);
}

ucontext_t *frame_copy(const ucontext_t *context, struct range stack)
{
    size_t state_size = vector_state_size(context);
    uintptr_t state = align_down(stack.end - state_size, 64);
    struct frame *copy = (struct frame *)(align_down(state - sizeof *copy, 16) - sizeof(void *));
    if (!range_contains(stack, (uintptr_t)copy) ||
        !peek_copy((void *)state, context->uc_mcontext.fpregs, state_size) ||
        !peek_copy(copy, frame_of(context), sizeof *copy))
        return NULL;
    ucontext_t *moved = (ucontext_t *)copy->context;
    moved->uc_mcontext.fpregs = (fpregset_t)state;
    return moved;
}

_Noreturn void frame_enter(ucontext_t *context, os_frame_body body, os_handler handler,
                           os_sigset mask)
{
    os_jump_to_frame(frame_of(context), context, handler, mask, body);
}

/* Stacks that are hard to walk, or to tell the live part of; and libraries. */
#include <alloca.h>
#include <dlfcn.h>
#include <setjmp.h>
#include <ucontext.h>

#include "case.h"

enum { STACK_BYTES = 1 << 16 };

static NOINLINE void descend(int depth, void (*bottom)(void))
{
    if (depth)
        descend(depth - 1, bottom);
    else
        bottom();
}

static void lose_50(void)
{
    lose(50);
}

static void lose_in_copies(void)
{
    void *volatile copies[256];
    copies[0] = make(51);
    for (int i = 1; i < 256; i++)
        copies[i] = copies[0];
    __asm__ volatile("xor %%eax, %%eax; xor %%ecx, %%ecx; xor %%edx, %%edx"
                     :
                     :
                     : "rax", "rcx", "rdx");
}

CASE(fifty_frames_down, "direct 50/1")
{
    descend(50, lose_50);
}

CASE(deep_recursion, "direct 51/1 in descend")
{
    descend(50000, lose_in_copies);
}

CASE(through_alloca_and_realignment, "direct 150/3")
{
    _Alignas(256) char aligned[256];
    ESCAPE(aligned);
    for (volatile size_t size = 100; size <= 300; size += 100) {
        ESCAPE(alloca(size));
        lose_50();
    }
}

static int compare_and_lose(const void *one, const void *other)
{
    lose_50();
    return one != other;
}

CASE(through_a_callback, "direct 50/1")
{
    qsort((int[]){1, 2}, 2, sizeof(int), compare_and_lose);
}

static void lose_in_handler(int number)
{
    lose((size_t)number);
}

CASE(through_signal_frames, "direct 10/1; direct 12/1")
{
    static char stack[STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    signal(SIGUSR1, lose_in_handler);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = lose_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    raise(SIGUSR2);
    memset(stack, 0, sizeof stack);
    ESCAPE(stack);
}

static jmp_buf target;

static NOINLINE void hold_and_jump(void)
{
    void *volatile held = make(52);
    ESCAPE(held);
    longjmp(target, 1);
}

CASE(jumped_over, "direct 52/1")
{
    if (!setjmp(target))
        hold_and_jump();
}

/* Unoptimised code leaves copies of its own in dead frames. */
#ifdef __OPTIMIZE__
static NOINLINE void exit_over_dead_frames(void)
{
    char never_written[8192];
    ESCAPE(never_written);
    exit(0);
}

CASE(malloc_leaves_no_trace, "direct 55/1; direct 55000/1")
{
    ESCAPE(malloc(55000));
    ESCAPE(malloc(55));
    exit_over_dead_frames();
}

CASE(realloc_leaves_no_trace, "direct 5600/1")
{
    ESCAPE(realloc(malloc(56), 5600));
    exit_over_dead_frames();
}

CASE(free_leaves_no_trace, "direct 57/1 freeing in free_leaves_no_trace")
{
    void *volatile *owner = malloc(sizeof *owner);
    *owner = malloc(57);
    free((void *)owner);
    exit_over_dead_frames();
}

/* Our wrapper's frames lie over the dead one. */
ENDING_CASE(killed_while_waiting_over_a_dead_frame, KILLED_BY(SIGALRM), "direct 51/1")
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    sigemptyset(&signals);
    raise(SIGALRM);
    lose_in_copies();
    sigsuspend(&signals);
}

ENDING_CASE(killed_over_a_dead_frame, KILLED_BY(SIGTERM), "direct 51/1")
{
    lose_in_copies();
    kill(getpid(), SIGTERM);
}
#endif

static ucontext_t outer, inner;

static void run_on(void *stack, void (*body)(void))
{
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, body, 0);
    swapcontext(&outer, &inner);
}

static void hold_and_yield(void)
{
    void *volatile held = make(53);
    swapcontext(&inner, &outer);
    free(held);
}

CASE(held_by_a_suspended_coroutine, "")
{
    run_on(make(STACK_BYTES), hold_and_yield);
}

CASE(lost_on_a_coroutine, "direct 50/1 in lose_50")
{
    void *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    run_on(stack, lose_50);
    munmap(stack, STACK_BYTES);
}

CASE(stale_frame_after_a_coroutine, "direct 51/1")
{
    run_on(make(STACK_BYTES), move_on);
    descend(20, lose_in_copies);
}

static void leave(void)
{
    exit(0);
}

static NOINLINE void hold_and_exit_on(void *stack)
{
    void *volatile held = make(54);
    run_on(stack, leave);
    free(held);
}

CASE(exit_from_a_coroutine, "")
{
    hold_and_exit_on(make(STACK_BYTES));
}

/* The frames below its stack pointer are alive. */
CASE(exit_from_a_coroutine_inside_the_stack, "")
{
    char stack[STACK_BYTES];
    hold_and_exit_on(stack);
}

CASE(libraries_at_one_address, "direct 333/1 in first_leak; direct 334/1 in other_leak")
{
    static const char *const names[][2] = {{"./first.so", "first_leak"},
                                           {"./other.so", "other_leak"}};
    for (volatile size_t i = 0; i < 2; i++) {
        void *plugin = dlopen(names[i][0], RTLD_NOW);
        plugin_function(plugin, names[i][1])();
        dlclose(plugin);
    }
}

CASE(held_by_a_library, "")
{
    plugin_function(dlopen("./first.so", RTLD_NOW), "keep_in_global")();
    REQUIRE(!dlopen("./missing.so", RTLD_NOW));
}

CASE(held_by_a_library_that_has_gone, "direct 20/1 in keep_in_global")
{
    void *plugin = dlopen("./first.so", RTLD_NOW);
    plugin_function(plugin, "keep_in_global")();
    dlclose(plugin);
}

/* The program is linked with a library, which looks for this name. */
CASE(constructor_and_destructor, "direct 22/1 in library_begins; direct 23/1 in library_ends")
{
}

/* Threads that run on, or have left, stacks of the program's own making. */
#include <alloca.h>
#include <ucontext.h>

#include "../support/leak.h"
#include "../support/system.h"

enum { STACK_BYTES = 128 * KIB };

struct coroutine {
    ucontext_t context, *caller;
};

static struct coroutine *volatile starting;

static struct coroutine *coroutine_new(void *stack, void (*body)(void))
{
    struct coroutine *coroutine = malloc(sizeof *coroutine);
    CHECK(stack && coroutine && getcontext(&coroutine->context) == 0);
    coroutine->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    coroutine->context.uc_link = NULL;
    makecontext(&coroutine->context, body, 0);
    return coroutine;
}

static void *resume(void *argument)
{
    ucontext_t caller;
    struct coroutine *coroutine = starting = argument;
    coroutine->caller = &caller;
    CHECK(swapcontext(&caller, &coroutine->context) == 0);
    return NULL;
}

/* At each turn, checks the parcels of the last and has the kernel write to its stack. */
static void hold_parcels(void)
{
    struct coroutine *self = starting;
    parcel_slot slots[PARCELS];
    for (;;) {
        struct rusage usage;
        parcels_fill(slots);
        CHECK(swapcontext(&self->context, self->caller) == 0);
        CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
        parcels_verify(slots);
    }
}

CASE(suspended_coroutines)
{
    static _Alignas(16) char global[STACK_BYTES];
    _Alignas(16) char local[STACK_BYTES];
    struct coroutine *coroutines[] = {
        coroutine_new(malloc(STACK_BYTES), hold_parcels),
        coroutine_new(map_memory(STACK_BYTES), hold_parcels),
        coroutine_new(global, hold_parcels),
        coroutine_new(local, hold_parcels),
    };
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(coroutines); i++)
            resume(coroutines[i]);
        if (round == 0)
            leak();
    }
}

CASE(coroutines_take_turns)
{
    struct coroutine *coroutines[64];
    for (size_t i = 0; i < COUNT_OF(coroutines); i++) {
        char *stack = aligned_alloc(PAGE, STACK_BYTES);
        CHECK(i % 2 || mprotect(stack, PAGE, PROT_NONE) == 0);
        coroutines[i] = coroutine_new(stack, hold_parcels);
    }
    uint64_t random = 1;
    WHILE_LEAKING {
        resume(coroutines[next_random(&random) % COUNT_OF(coroutines)]);
        usleep(50);
    }
}

CASE(coroutine_changes_threads)
{
    struct coroutine *coroutine = coroutine_new(malloc(STACK_BYTES), hold_parcels);
    WHILE_LEAKING
        thread_join(thread_start(resume, coroutine));
}

CASE(abandoned_coroutines_are_reclaimed)
{
    for (size_t done = 0; done < LEAK_MIB * MIB; done += STACK_BYTES)
        resume(coroutine_new(memset(malloc(STACK_BYTES), 0xee, STACK_BYTES), hold_parcels));
}

/* A switch that no symbol of libc sees. The old stack pointer survives only in a register. */
static NOINLINE void call_on_stack(char *stack, void (*body)(void))
{
    char *top = stack + STACK_BYTES;
    __asm__ volatile("mov %%rsp, %%rbx; mov %0, %%rsp; call *%1; mov %%rbx, %%rsp"
                     : "+D"(top), "+S"(body)
                     :
                     : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "cc", "memory");
}

static void leak_with_parcels(void)
{
    parcel_slot slots[PARCELS];
    parcels_survive_in(slots);
}

static NOINLINE void leave_parcels_behind(char *stack, void (*body)(void))
{
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    call_on_stack(stack, body);
    parcels_verify(slots);
}

CASE(switched_by_hand_to_a_block)
{
    leave_parcels_behind(malloc(STACK_BYTES), leak_with_parcels);
}

CASE(switched_by_hand_to_a_mapping)
{
    leave_parcels_behind(map_memory(STACK_BYTES), leak_with_parcels);
}

/* Live frames then lie below the stack pointer, on the very same stack. */
CASE(switched_by_hand_to_an_outer_frame)
{
    _Alignas(16) char stack[STACK_BYTES];
    leave_parcels_behind(stack, leak_with_parcels);
}

static volatile sig_atomic_t signals_taken;

static void count_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    signals_taken++;
}

static void take_signal(void)
{
    sig_atomic_t before = signals_taken;
    CHECK(raise(SIGUSR1) == 0 && signals_taken == before + 1);
}

/* The signal's frame lands on heap pages that nobody has written lately. */
CASE(signals_on_cold_stacks)
{
    char *stacks[128];
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        CHECK(stacks[i] = malloc(STACK_BYTES));
    handle_signal(SIGUSR1, count_signal, 0);
    size_t next = 0;
    WHILE_LEAKING
        call_on_stack(stacks[next++ % COUNT_OF(stacks)], take_signal);
}

static void leak_in_handler(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    leak_with_parcels();
}

CASE(left_for_the_alternate_stack)
{
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    stack_t stack = {.ss_sp = map_memory(STACK_BYTES), .ss_size = STACK_BYTES};
    CHECK(sigaltstack(&stack, NULL) == 0);
    handle_signal(SIGUSR1, leak_in_handler, SA_ONSTACK);
    CHECK(raise(SIGUSR1) == 0);
    parcels_verify(slots);
}

static NOINLINE void descend(uint64_t depth) /* NOLINT(misc-no-recursion) */
{
    parcel_slot frame[16] = {parcel_new(depth)};
    if (depth)
        descend(depth - 1);
    else
        leak();
    CHECK(parcel_intact(frame[0], depth));
}

/* The main stack grows after the first cycles have seen it. */
CASE(deep_recursion)
{
    leak_bytes(48 * MIB);
    descend(20000);
}

static void *leak_on_thread(void *unused)
{
    static __thread parcel_slot slots[PARCELS];
    parcels_fill(slots);
    leak_with_parcels();
    parcels_verify(slots);
    return unused;
}

static pthread_t start_on_stack(void *stack, size_t bytes, void *(*body)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK((stack ? pthread_attr_setstack(&attributes, stack, bytes)
                 : pthread_attr_setstacksize(&attributes, bytes)) == 0);
    CHECK(pthread_create(&thread, &attributes, body, NULL) == 0);
    return thread;
}

CASE(thread_on_a_block)
{
    thread_join(start_on_stack(malloc(STACK_BYTES), STACK_BYTES, leak_on_thread));
}

static void *return_parcel(void *unused)
{
    (void)unused;
    write_to_ballast();
    CHECK(usleep(100) == 0);
    return parcel_new(2);
}

/* The kernel clears the thread's id, on that stack, when it exits. */
CASE(threads_exit_on_their_own_stacks)
{
    WHILE_LEAKING {
        void *block = malloc(STACK_BYTES), *mapping = map_memory(STACK_BYTES);
        CHECK(parcel_intact(thread_join(start_on_stack(block, STACK_BYTES, return_parcel)), 2));
        CHECK(parcel_intact(thread_join(start_on_stack(mapping, STACK_BYTES, return_parcel)), 2));
        free(block);
        CHECK(munmap(mapping, STACK_BYTES) == 0);
    }
}

static void *leak_in_little_space(void *unused)
{
    leak_bytes(LEAK_MIB * MIB);
    CHECK(usleep(100) == 0);
    return unused;
}

CASE(smallest_thread_stack)
{
    thread_join(start_on_stack(NULL, (size_t)PTHREAD_STACK_MIN, leak_in_little_space));
}

static NOINLINE size_t own_stack_size(void)
{
    pthread_attr_t attributes;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstacksize(&attributes, &size) == 0);
    CHECK(pthread_attr_destroy(&attributes) == 0);
    return size;
}

static NOINLINE void use_stack(size_t bytes)
{
    explicit_bzero(alloca(bytes), bytes);
}

/* glibc takes the mapping below the one that holds the stack's top for the stack's limit. */
CASE(main_stack_keeps_its_size_while_it_grows)
{
    const size_t size = own_stack_size();
    size_t depth = 64 * KIB;
    memset(map_memory(4 * MIB), 1, 4 * MIB); /* roots that are worth watching */
    WHILE_LEAKING {
        use_stack(depth += depth < 6 * MIB && depth < size / 4 * 3 ? PAGE : 0);
        usleep(500);
        CHECK(own_stack_size() == size);
    }
}

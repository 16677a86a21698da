/* Each case keeps its only pointer to live data in one kind of place or form. */
#include <dlfcn.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <ucontext.h>

#include "../plugin.h"
#include "../support/leak.h"
#include "../support/system.h"

static parcel_slot global_slots[PARCELS];
static __thread parcel_slot thread_slots[PARCELS];

static NOINLINE void displace(uintptr_t offset)
{
    for (size_t i = 0; i < PARCELS; i++)
        global_slots[i] = (struct parcel *)((uintptr_t)global_slots[i] + offset);
}

static void survive_displaced(uintptr_t offset)
{
    parcels_fill(global_slots);
    displace(offset);
    leak();
    displace(-offset);
    parcels_verify(global_slots);
}

CASE(global)
{
    parcels_survive_in(global_slots);
}

CASE(initialised_data)
{
    static struct parcel placeholder;
    static parcel_slot slots[PARCELS] = {&placeholder};
    parcels_survive_in(slots);
}

CASE(interior)
{
    survive_displaced(20);
}

CASE(one_past_end)
{
    survive_displaced(sizeof(struct parcel));
}

CASE(high_bit_tag)
{
    survive_displaced((uintptr_t)0xfff9 << 48);
}

CASE(seventeen_bit_tag_and_low_tag)
{
    survive_displaced((uintptr_t)0x1ffff << 47 | 7);
}

CASE(thread_local_main)
{
    parcels_survive_in(thread_slots);
}

CASE(sbrk_arena)
{
    parcels_survive_in(sbrk(PAGE));
}

/* Numerical code numbers its arrays from 1 by keeping a pointer to element -1. */
CASE(one_based_array)
{
    enum { LENGTH = 6 };
    static double *volatile arrays[PARCELS];
    for (int i = 0; i < PARCELS; i++) {
        arrays[i] = (double *)((uintptr_t)malloc(LENGTH * sizeof(double)) - sizeof(double));
        for (int k = 1; k <= LENGTH; k++)
            arrays[i][k] = i + k;
        leak_bytes(1000);
    }
    leak();
    for (int i = 0; i < PARCELS; i++)
        for (int k = 1; k <= LENGTH; k++)
            CHECK(arrays[i][k] == i + k);
}

/* For blocks of every size: a pointer just before, into the middle of, or just after each. */
CASE(edges_of_all_sizes)
{
    enum { SIZES = 18, FORMS = 3 };
    static volatile uintptr_t held[SIZES][FORMS];
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < SIZES; i++) {
            const size_t bytes = (size_t)32 << i;
            const uintptr_t offsets[FORMS] = {-sizeof(double), bytes / 2 + 1, bytes};
            for (size_t form = 0; form < FORMS; form++) {
                if (pass == 0)
                    held[i][form] = (uintptr_t)calloc(1, bytes) + offsets[form];
                parcel_slot *last = (parcel_slot *)(held[i][form] - offsets[form] + bytes) - 1;
                if (pass == 0)
                    *last = parcel_new(i);
                CHECK(parcel_intact(*last, i));
            }
        }
        if (pass == 0)
            leak();
    }
}

struct __attribute__((packed)) record {
    char kind;
    struct parcel *parcel;
};

static void survive_packed_in(volatile struct record *records)
{
    CHECK(records);
    for (size_t i = 0; i < PARCELS; i++)
        records[i].parcel = parcel_new(i);
    leak();
    for (size_t i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(records[i].parcel, i));
}

CASE(packed_struct)
{
    survive_packed_in(calloc(PARCELS, sizeof(struct record)));
}

CASE(packed_global)
{
    static struct record records[PARCELS];
    survive_packed_in(records);
}

CASE(packed_on_stack)
{
    struct record records[PARCELS];
    survive_packed_in(records);
}

CASE(mmap_arena)
{
    char *arena = map_memory(64 * MIB);
    parcels_survive_in((void *)(arena + 33 * MIB));
}

CASE(dlopened_library)
{
    const struct plugin *plugin = dlsym(plugin_open(0), "plugin_exports");
    parcels_fill(plugin->thread_slots());
    parcels_survive_in(plugin->slots);
    parcels_verify(plugin->thread_slots());
}

CASE(other_thread_stack_and_tls)
{
    parcel_slot stack_slots[PARCELS];
    parcels_fill(stack_slots);
    parcels_fill(thread_slots);
    scrub_stack();
    WHILE_LEAKING
        usleep(1000);
    parcels_verify(stack_slots);
    parcels_verify(thread_slots);
}

CASE(pthread_keys)
{
    pthread_key_t keys[100];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        CHECK(pthread_key_create(&keys[i], NULL) == 0);
        CHECK(pthread_setspecific(keys[i], parcel_new(i)) == 0);
    }
    leak();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        CHECK(parcel_intact(pthread_getspecific(keys[i]), i));
}

static volatile pid_t returning_threads[PARCELS];

static void *return_parcel(void *tag)
{
    returning_threads[(uintptr_t)tag] = gettid();
    return parcel_new((uintptr_t)tag);
}

CASE(unjoined_thread_result)
{
    pthread_t threads[PARCELS];
    for (uintptr_t i = 0; i < PARCELS; i++)
        threads[i] = thread_start(return_parcel, (void *)i);
    for (size_t i = 0; i < PARCELS; i++)
        while (!returning_threads[i] || tgkill(getpid(), returning_threads[i], 0) == 0)
            usleep(1000);
    leak();
    for (size_t i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(thread_join(threads[i]), i));
}

/* Runs assembly that moves two pointers from their slots to %0 and %1, hides them until the leak is
 * over, and brings them back. A pause may come at any moment, so they are never out of its reach.
 * The neighbours keep the two from being held by a pointer past another's end. */
#define SURVIVE_IN_ASSEMBLY(hide, wait, recover, ...)                                   \
    do {                                                                                \
        struct parcel *first, *second;                                                  \
        parcels_fill(global_slots);                                                     \
        scrub_stack();                                                                  \
        start_leaking();                                                                \
        __asm__ volatile("xor %0, %0; xchg %0, %2; xor %1, %1; xchg %1, %3\n" hide "\n" \
                         "1: " wait "\n"                                                \
                         "cmpb $0, %4; je 1b\n" recover                                 \
                         : "=&r"(first), "=&r"(second), "+m"(global_slots[1]),          \
                           "+m"(global_slots[2])                                        \
                         : "m"(leak_finished)                                           \
                         : "cc", "memory", __VA_ARGS__);                                \
        global_slots[1] = first;                                                        \
        global_slots[2] = second;                                                       \
        parcels_verify(global_slots);                                                   \
    } while (0)

CASE(registers_only)
{
    SURVIVE_IN_ASSEMBLY("movq %1, %%xmm9; xor %1, %1", "pause", "movq %%xmm9, %1", "xmm9");
}

/* The kernel keeps these registers across a call, so inline code may rely on them. */
CASE(registers_across_inline_call)
{
    _Static_assert(SYS_sched_yield == 24, "the number in the assembly");
    SURVIVE_IN_ASSEMBLY("movq %1, %%xmm9; xor %1, %1", "mov $24, %%eax; syscall", "movq %%xmm9, %1",
                        "xmm9", "rax", "rcx", "r11");
}

CASE(upper_half_of_vector_register)
{
    if (!__builtin_cpu_supports("avx"))
        skip("the processor has no AVX");
    SURVIVE_IN_ASSEMBLY("vmovq %1, %%xmm9; vperm2f128 $1, %%ymm9, %%ymm9, %%ymm9; xor %1, %1",
                        "pause", "vextractf128 $1, %%ymm9, %%xmm9; vmovq %%xmm9, %1; vzeroupper",
                        "xmm9");
}

CASE(red_zone)
{
    SURVIVE_IN_ASSEMBLY("mov %0, -8(%%rsp); mov %1, -128(%%rsp); xor %0, %0; xor %1, %1", "pause",
                        "mov -8(%%rsp), %0; mov -128(%%rsp), %1", "rax");
}

static void coroutine_body(void)
{
    parcel_slot slots[PARCELS];
    parcels_survive_in(slots);
}

/* The thread runs on a malloc'ed stack while its own stack still holds roots. */
CASE(coroutine)
{
    static ucontext_t caller, callee;
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    CHECK(getcontext(&callee) == 0);
    callee.uc_stack = (stack_t){.ss_sp = malloc(256 * KIB), .ss_size = 256 * KIB};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine_body, 0);
    CHECK(swapcontext(&caller, &callee) == 0);
    parcels_verify(slots);
}

static NOINLINE void watch_parcels(int epoll)
{
    for (size_t i = 0; i < PARCELS; i++) {
        struct epoll_event event = {.events = EPOLLIN, .data.ptr = parcel_new(7)};
        CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, eventfd(1, 0), &event) == 0);
    }
}

CASE(held_by_epoll)
{
    int epoll = epoll_create1(0);
    watch_parcels(epoll);
    leak();
    static struct epoll_event events[PARCELS];
    CHECK(epoll_wait(epoll, events, PARCELS, 0) == PARCELS);
    for (size_t i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(events[i].data.ptr, 7));
}

static NOINLINE void send_parcels(int descriptor)
{
    for (size_t i = 0; i < PARCELS; i++) {
        void *parcel = parcel_new(i);
        CHECK(write(descriptor, &parcel, sizeof parcel) == sizeof parcel);
    }
}

CASE(queued_in_pipe)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    send_parcels(ends[1]);
    leak();
    CHECK(read(ends[0], (void *)global_slots, sizeof global_slots) == sizeof global_slots);
    parcels_verify(global_slots);
}

/* The array of the environment lies above the frames of the main stack. */
CASE(initial_environment)
{
    CHECK(environ[0]);
    environ[0] = strdup("GLEANED=kept");
    leak();
    const char *value = getenv("GLEANED");
    CHECK(value && strcmp(value, "kept") == 0);
}

CASE(argument_vector)
{
    arguments[0] = (char *)parcel_new(1);
    leak();
    CHECK(parcel_intact((void *)arguments[0], 1));
}

static size_t handlers_run;

static void check_parcel_at_exit(int status, void *parcel)
{
    (void)status;
    CHECK(parcel_intact(parcel, 4));
    handlers_run++;
}

static void count_handlers(void)
{
    CHECK(handlers_run == 100);
}

/* libc keeps these arguments in lists of its own, partly on the heap. */
CASE(arguments_of_exit_handlers)
{
    CHECK(atexit(count_handlers) == 0);
    for (int i = 0; i < 100; i++)
        CHECK(on_exit(check_parcel_at_exit, parcel_new(4)) == 0);
    leak();
}

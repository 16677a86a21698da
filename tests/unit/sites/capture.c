/* Captured stacks against glibc's backtrace, which unwinds with libgcc, on random paths through
 * frames of every kind. Many paths end at the same depth, where only the memo's words differ. */
#include <alloca.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>

#include "../support/handle.h"
#include "../support/random.h"
#include "../support/tap.h"

#include "signals/actions.h"
#include "sites/capture.h"
#include "start/startup.h"

/* Also keeps the call before it from being a tail call. */
#define USE(memory) __asm__ volatile("" : : "r"(memory) : "memory")

static size_t kept_frames, kinds, longest_path;

static _Thread_local struct {
    struct random random;
    size_t steps_left, signals;
} path;

static NOINLINE void compare_stacks(void)
{
    void *expected[MOST_KEPT_FRAMES];
    const size_t count = (size_t)backtrace(expected, (int)kept_frames);
    struct thread *self = library_enter();
    thread_begin_busy(self);
    const struct depot_stack stack = depot_stack(capture_stack(self, 0));
    thread_end_busy(self);

    CHECK_EQUAL(stack.count, count);
    size_t interrupted = 0; /* such a frame is kept as if it had made a call of one byte */
    for (size_t i = 1; i < count; i++) {
        const uintptr_t address =
            depot_module(stack.frames[i].module)->bias + stack.frames[i].offset;
        if (address != (uintptr_t)expected[i]) {
            CHECK_EQUAL(address, (uintptr_t)expected[i] + 1);
            CHECK(++interrupted <= path.signals);
        }
    }
}

/* NOLINTBEGIN(misc-no-recursion): deep stacks are the point. */
static void go_on(void);

#define FIXED_FRAME(name, bytes)    \
    static NOINLINE void name(void) \
    {                               \
        char memory[bytes];         \
        USE(#name);                 \
        go_on();                    \
        USE(memory);                \
    }
FIXED_FRAME(small, 8)
FIXED_FRAME(small_twin, 8)
FIXED_FRAME(large, 70000)

static NOINLINE void variable(void)
{
    USE(alloca(16 * (1 + random_below(&path.random, 3))));
    go_on();
    USE(0);
}

static NOINLINE void uses_frame_pointer_for_data(void)
{
    __asm__ volatile("mov $-1, %%rbp" : : : "rbp");
    go_on();
    USE(0);
}

static int compare_and_go_on(const void *one, const void *other)
{
    go_on();
    return one != other;
}

static NOINLINE void through_libc(void)
{
    qsort((int[]){1, 2}, 2, sizeof(int), compare_and_go_on);
    USE(0);
}

static NOINLINE void realigned(void)
{
    _Alignas(128) char memory[128];
    USE(alloca(1 + random_below(&path.random, 64)));
    go_on();
    USE(memory);
}

static void handle(int number)
{
    path.signals++;
    go_on();
    USE(number);
}

static NOINLINE void through_signal(void)
{
    raise(SIGUSR1);
    USE(0);
}

/* The last two are never memoised. */
static void (*const frames[])(void) = {small, small_twin,   variable,  uses_frame_pointer_for_data,
                                       large, through_libc, realigned, through_signal};

static NOINLINE void go_on(void)
{
    if (path.steps_left--)
        frames[random_below(&path.random, kinds)]();
    else
        compare_stacks();
    USE(0);
}
/* NOLINTEND(misc-no-recursion) */

static NOINLINE void follow_path(uint64_t seed)
{
    path.random = random_seeded(seed);
    path.steps_left = 1 + random_below(&path.random, longest_path);
    path.signals = 0;
    go_on();
}

static void start_capturing(void)
{
    CHECK(library_enter());
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_NODEFER},
                    NULL) == 0);
    actions_claim(SIGSEGV);
    capture_init(kept_frames, (struct range){0});
}

static void *follow_paths(void *seed)
{
    struct random random = random_seeded((uintptr_t)seed);
    for (size_t i = 0; i < 12000 / longest_path; i++)
        follow_path(random_below(&random, 2000 / longest_path));
    return NULL;
}

static void agrees_on_two_threads(void)
{
    start_capturing();
    pthread_t other;
    CHECK(pthread_create(&other, NULL, follow_paths, (void *)1) == 0);
    follow_paths(NULL);
    capture_forget_addresses();
    follow_paths(NULL);
    CHECK(pthread_join(other, NULL) == 0);
}

/* With the lock taken a walk would hang, so the second round is answered from memos alone. */
static void remembers(void)
{
    start_capturing();
    for (volatile int round = 0; round < 2; round++) {
        for (volatile uint64_t seed = 0; seed < 6; seed++)
            follow_path(seed);
        capture_at_fork(round ? FORK_PARENT : FORK_PREPARE);
    }
}

int main(void)
{
    kept_frames = MOST_KEPT_FRAMES, kinds = 2, longest_path = 6;
    test(agrees_on_two_threads, "paths that differ only in their return addresses");
    kinds = COUNT_OF(frames) - 2;
    test(agrees_on_two_threads, "frames of fixed and variable size");
    test(remembers, "a recent stack is known again without a walk");
    longest_path = 60;
    test(agrees_on_two_threads, "stacks that are too long to remember");
    kinds = COUNT_OF(frames), longest_path = 12;
    test(agrees_on_two_threads, "realigned frames and signal frames");
    kept_frames = 7;
    test(agrees_on_two_threads, "stacks that are cut short");
    return tests_done();
}

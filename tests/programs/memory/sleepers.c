/* Many threads stay in one call, while the only pointers to some blocks lie with them. */
#include <alloca.h>
#include <semaphore.h>
#include <ucontext.h>

#include "../support/leak.h"
#include "../support/system.h"

enum { SLEEPERS = 24, DEEP_BYTES = 256 * 1024 };

static struct sleeper {
    pthread_t thread;
    sem_t alarm;
    parcel_slot *_Atomic slots; /* on its stack */
    ucontext_t own, carved;
} sleepers[SLEEPERS];

static __thread struct sleeper *self;
static sem_t ready;

static void sleep_until_woken(void)
{
    CHECK(sem_post(&ready) == 0 && sem_wait(&self->alarm) == 0);
}

static void *run(void *body)
{
    static atomic_size_t count;
    self = &sleepers[count++];
    ((void (*)(void))body)();
    return NULL;
}

static void start_sleepers(void (*body)(void))
{
    CHECK(sem_init(&ready, 0, 0) == 0);
    for (size_t i = 0; i < SLEEPERS; i++) {
        CHECK(sem_init(&sleepers[i].alarm, 0, 0) == 0);
        sleepers[i].thread = thread_start(run, (void *)body);
        CHECK(sem_wait(&ready) == 0);
    }
}

static void wake_sleepers(void)
{
    for (size_t i = 0; i < SLEEPERS; i++) {
        CHECK(sem_post(&sleepers[i].alarm) == 0);
        thread_join(sleepers[i].thread);
    }
}

/* New parcels are white, and nothing else points to them. */
static void renew_sleepers_parcels(void)
{
    static size_t turn;
    parcel_slot *slots = sleepers[turn++ % SLEEPERS].slots;
    parcels_verify(slots);
    parcels_fill(slots);
}

static void write_to_sleepers(void (*body)(void))
{
    add_ballast(4 * MIB);
    start_sleepers(body);
    for (size_t i = 0; i < SLEEPERS; i++)
        parcels_fill(sleepers[i].slots);
    REPEAT_WHILE_LEAKING(renew_sleepers_parcels);
    wake_sleepers();
}

static NOINLINE void offer_frame(void)
{
    parcel_slot slots[PARCELS];
    self->slots = slots;
    sleep_until_woken();
    parcels_verify(slots);
}

CASE(another_thread_writes_to_their_frames)
{
    write_to_sleepers(offer_frame);
}

/* Nothing has touched those pages when it falls asleep. */
static NOINLINE void offer_deep_frame(void)
{
    parcel_slot slots[DEEP_BYTES / sizeof(parcel_slot)];
    self->slots = slots + COUNT_OF(slots) / 2;
    sleep_until_woken();
    parcels_verify(self->slots);
}

CASE(another_thread_writes_to_deep_frames)
{
    write_to_sleepers(offer_deep_frame);
}

static NOINLINE void offer_frame_and_switch(void)
{
    parcel_slot slots[PARCELS];
    self->slots = slots;
    CHECK(swapcontext(&self->own, &self->carved) == 0);
    parcels_verify(slots);
}

/* It sleeps on a part of its stack that lies above its live frames. */
static NOINLINE void carve_and_offer(void)
{
    char stack[5 * 1024];
    CHECK(getcontext(&self->carved) == 0);
    self->carved.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    self->carved.uc_link = &self->own;
    makecontext(&self->carved, sleep_until_woken, 0);
    offer_frame_and_switch();
}

CASE(another_thread_writes_below_their_stack_pointers)
{
    write_to_sleepers(carve_and_offer);
}

/* Far below what it has touched before, with slots that have waited in its cache. */
static NOINLINE void hold_at_depth(size_t bytes)
{
    parcel_slot *slots = alloca(bytes);
    parcels_fill(slots);
    sleep_until_woken();
    parcels_verify(slots);
    for (size_t i = 0; i < PARCELS; i += 2)
        free(slots[i]);
}

static void hold_deeper_each_time(void)
{
    for (size_t depth = KIB; !leak_finished; depth = depth % MIB + 2 * PAGE)
        hold_at_depth(depth);
}

CASE(they_wake_now_and_then)
{
    add_ballast(4 * MIB);
    start_sleepers(hold_deeper_each_time);
    size_t turn = 0;
    WHILE_LEAKING {
        CHECK(sem_post(&sleepers[turn++ % SLEEPERS].alarm) == 0);
        leak_bytes(16 * KIB);
    }
    wake_sleepers();
}

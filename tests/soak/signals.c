/* Handlers that mutate the forest, wherever the signal finds a mutator: in malloc, in an assist,
 * or in a fault of the barrier's. And faults that are the program's own. */
#include <semaphore.h>
#include <setjmp.h>

#include "forest.h"
#include "worker.h"

enum { TICK_MICROSECONDS = 2000, MUTATIONS_PER_ROUND = 100, SIGNAL_STACK_BYTES = 64 * KIB };

/* While the signal is queued, only the kernel knows where this is. */
struct message {
    struct parcel *parcel;
    uint64_t tag;
    sem_t *answered;
};

static const struct worker *targets;
static volatile char *forbidden;
static _Thread_local uint64_t handler_random;
static _Thread_local sigjmp_buf *recovery;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    forest_shuffle(&handler_random);
    if (number == SIGRTMIN) {
        const struct message *message = info->si_value.sival_ptr;
        CHECK(parcel_intact(message->parcel, message->tag));
        CHECK(sem_post(message->answered) == 0);
    }
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (recovery && info->si_addr == forbidden)
        siglongjmp(*recovery, 1);
    signal(number, SIG_DFL); /* the fault comes again, and leaves a core */
}

static void allow_asynchronous_signals(bool allowed)
{
    allow_signal(SIGALRM, allowed);
    allow_signal(SIGRTMIN, allowed);
}

void signals_prepare(const struct worker *mutators)
{
    targets = mutators;
    forbidden = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(forbidden != MAP_FAILED);
    allow_asynchronous_signals(false);
    handle_signal(SIGALRM, on_signal, 0);
    handle_signal(SIGRTMIN, on_signal, SA_ONSTACK);
    handle_signal(SIGSEGV, on_fault, 0);
    tick_every(TICK_MICROSECONDS);
}

void play_mutator(struct worker *worker)
{
    handler_random = ~worker->random;
    if (worker->number % 2) {
        stack_t stack = {.ss_sp = malloc(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
        CHECK(stack.ss_sp && sigaltstack(&stack, NULL) == 0);
    }
    while (next_round(worker)) {
        allow_asynchronous_signals(true);
        for (int i = 0; i < MUTATIONS_PER_ROUND; i++)
            forest_mutate(&worker->random);
        /* Signals wait in the kernel during the nap, which gives other roles their turn. */
        allow_asynchronous_signals(false);
        take_nap();
    }
}

static NOINLINE void send_message(uint64_t *random, sem_t *answered)
{
    struct message *message = malloc(sizeof *message);
    CHECK(message);
    uint64_t tag = next_random(random);
    *message = (struct message){parcel_new(tag), tag, answered};
    pthread_t target = targets[random_below(random, MUTATORS)].thread;
    CHECK(pthread_sigqueue(target, SIGRTMIN, (union sigval){.sival_ptr = message}) == 0);
}

void play_signaller(struct worker *worker)
{
    sem_t answered;
    CHECK(sem_init(&answered, 0, 0) == 0);
    while (next_round(worker)) {
        send_message(&worker->random, &answered);
        scrub_stack();
        CHECK(sem_wait(&answered) == 0);
    }
}

static bool store_faults(volatile char *address)
{
    sigjmp_buf landing;
    recovery = &landing;
    if (sigsetjmp(landing, true)) {
        recovery = NULL;
        return true;
    }
    *address = 1;
    recovery = NULL;
    return false;
}

void play_faulter(struct worker *worker)
{
    while (next_round(worker)) {
        uint64_t tag = next_random(&worker->random);
        struct parcel *parcel = parcel_new(tag);
        CHECK(store_faults(forbidden));
        take_nap();
        CHECK(parcel_intact(parcel, tag));
    }
}

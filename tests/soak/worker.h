/* The threads of the soak. Each plays one role, round after round, until it is told to stop. */
#ifndef GLEANER_TESTS_WORKER_H
#define GLEANER_TESTS_WORKER_H

#include "../programs/support/leak.h"
#include "../programs/support/system.h"

enum { MUTATORS = 32, CHANNELS = 8 };

struct worker {
    unsigned number; /* among those of its role */
    uint64_t random;
    _Atomic uint64_t rounds;
    atomic_bool stopping;
    pthread_t thread;
};

/* Counts a round, unless it is time to stop. */
static inline bool next_round(struct worker *worker)
{
    if (worker->stopping)
        return false;
    worker->rounds++;
    return true;
}

static inline size_t random_below(uint64_t *random, size_t bound)
{
    return (next_random(random) >> 8) % bound;
}

/* A handshake must not cut it short. */
static inline void take_nap(void)
{
    CHECK_FULL_NAP(nanosleep(&nap, NULL) == 0);
}

/* signals.c: only mutators take asynchronous signals. They must outlive the signallers. */
void signals_prepare(const struct worker *mutators);
void play_mutator(struct worker *worker);
void play_signaller(struct worker *worker);
void play_faulter(struct worker *worker);

/* transfers.c: a receiver ends when the sender with its number has. */
void transfers_prepare(void);
void play_sender(struct worker *worker);
void play_receiver(struct worker *worker);

/* churn.c */
void churn_prepare(void);
void play_thread_starter(struct worker *worker);
void play_forker(struct worker *worker);
void play_spawner(struct worker *worker);

#endif

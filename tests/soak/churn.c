/* Threads and processes that come and go, at any moment of a cycle. */
#include <semaphore.h>
#include <spawn.h>

#include "forest.h"
#include "worker.h"

enum {
    ERRAND_MUTATIONS = 20,
    CHILD_MUTATIONS = 2000,
    /* A new process drops the protection, and most cycles should get to finish with it. */
    NAPS_BETWEEN_PROCESSES = 20,
};

enum ending { JOINED, CANCELLED, DETACHED, ENDINGS };

struct errand {
    enum ending ending;
    uint64_t tag;
    struct parcel *parcel;
    sem_t *done;
};

static pthread_key_t errand_key;

static void finish_errand(void *value)
{
    const struct errand *errand = value;
    CHECK(parcel_intact(errand->parcel, errand->tag));
    CHECK(sem_post(errand->done) == 0);
}

void churn_prepare(void)
{
    CHECK(pthread_key_create(&errand_key, finish_errand) == 0);
}

static void *run_errand(void *argument)
{
    const struct errand *errand = argument;
    CHECK(pthread_setspecific(errand_key, errand) == 0);
    uint64_t random = errand->tag;
    for (int i = 0; i < ERRAND_MUTATIONS; i++)
        forest_mutate(&random);
    if (errand->ending == CANCELLED)
        pause();
    return parcel_new(~errand->tag);
}

static NOINLINE pthread_t start_errand(enum ending ending, uint64_t tag, sem_t *done)
{
    struct errand *errand = malloc(sizeof *errand);
    CHECK(errand);
    *errand = (struct errand){ending, tag, parcel_new(tag), done};
    return thread_start(run_errand, errand);
}

void play_thread_starter(struct worker *worker)
{
    sem_t done;
    CHECK(sem_init(&done, 0, 0) == 0);
    while (next_round(worker)) {
        enum ending ending = (enum ending)random_below(&worker->random, ENDINGS);
        uint64_t tag = next_random(&worker->random);
        pthread_t thread = start_errand(ending, tag, &done);
        scrub_stack();
        if (ending == DETACHED)
            CHECK(pthread_detach(thread) == 0);
        take_nap();
        if (ending == CANCELLED)
            CHECK(pthread_cancel(thread) == 0 && thread_join(thread) == PTHREAD_CANCELED);
        if (ending == JOINED)
            CHECK(parcel_intact(thread_join(thread), ~tag));
        CHECK(sem_wait(&done) == 0);
    }
}

static void await_success(pid_t child)
{
    CHECK(wait_status(child) == 0);
    for (int i = 0; i < NAPS_BETWEEN_PROCESSES; i++)
        take_nap();
}

void play_forker(struct worker *worker)
{
    while (next_round(worker)) {
        uint64_t random = ~next_random(&worker->random);
        pid_t child = fork_checked();
        if (child == 0) {
            for (int i = 0; i < CHILD_MUTATIONS; i++)
                forest_mutate(&random);
            forest_verify();
            _exit(EXIT_SUCCESS);
        }
        await_success(child);
    }
}

void play_spawner(struct worker *worker)
{
    while (next_round(worker)) {
        char *command[] = {strdup("true"), NULL};
        pid_t child;
        CHECK(command[0] && posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0);
        await_success(child);
    }
}

/* Usage: soak soak/everything SECONDS SEED
 * Everything that can race with a cycle, all at once. */
#include <inttypes.h>

#include "footprint.h"
#include "forest.h"
#include "worker.h"

enum {
    WORKERS = 64,
    /* In a shorter run the caches of all those threads are still filling, and only the bound on
     * memory is judged. */
    SETTLED_SECONDS = 60,
};

/* They start in this order, and stop in the opposite one. */
static const struct role {
    const char *name;
    void (*play)(struct worker *);
    unsigned count;
} roles[] = {
    {"mutators", play_mutator, MUTATORS}, {"receivers", play_receiver, CHANNELS},
    {"senders", play_sender, CHANNELS},   {"signallers", play_signaller, 5},
    {"faulters", play_faulter, 2},        {"thread starters", play_thread_starter, 6},
    {"forkers", play_forker, 2},          {"spawners", play_spawner, 1},
};

static struct worker workers[WORKERS];
static const struct role *role_of[WORKERS];

static void *work(void *argument)
{
    struct worker *worker = argument;
    role_of[worker - workers]->play(worker);
    return NULL;
}

static void start_workers(uint64_t *random)
{
    size_t started = 0;
    for (const struct role *role = roles; role < roles + COUNT_OF(roles); role++) {
        for (unsigned number = 0; number < role->count; number++) {
            CHECK(started < WORKERS);
            role_of[started] = role;
            struct worker *worker = &workers[started++];
            /* The odd factor takes the worker's sequence away from this one. */
            *worker = (struct worker){.number = number, .random = next_random(random) * 0x9e3779b1};
            worker->thread = thread_start(work, worker);
        }
    }
    CHECK(started == WORKERS);
}

static void stop_workers(void)
{
    struct worker *end = workers + WORKERS;
    for (size_t i = COUNT_OF(roles); i--; end -= roles[i].count) {
        struct worker *first = end - roles[i].count;
        for (struct worker *worker = first; worker < end; worker++)
            worker->stopping = true;
        uint64_t rounds = 0;
        for (struct worker *worker = first; worker < end; worker++) {
            thread_join(worker->thread);
            CHECK(worker->rounds);
            rounds += worker->rounds;
        }
        printf("%u %s: %" PRIu64 " rounds\n", roles[i].count, roles[i].name, rounds);
    }
}

/* However short or slow the run, it lasts until the leak alone would have broken the bound. */
static void watch(double seconds)
{
    const double start = now_ms();
    for (double progress = 0; progress < 1; take_nap()) {
        double by_time = (now_ms() - start) / 1000 / seconds;
        double by_leak = (double)forest_leaked() / (RUNAWAY_MIB * MIB);
        progress = by_time < by_leak ? by_time : by_leak;
        footprint_sample(progress);
    }
}

static uint64_t positive_argument(int position)
{
    char *end;
    CHECK(arguments[position]);
    uint64_t number = strtoull(arguments[position], &end, 10);
    CHECK(number > 0 && *end == '\0');
    return number;
}

CASE(everything)
{
    const uint64_t seconds = positive_argument(2);
    uint64_t random = positive_argument(3);
    forest_plant(&random);
    signals_prepare(workers);
    transfers_prepare();
    churn_prepare();

    start_workers(&random);
    watch((double)seconds);
    stop_workers();

    forest_verify();
    printf("leaked %zu MiB or more\n", forest_leaked() / MIB);
    exit(seconds < SETTLED_SECONDS || footprint_is_flat() ? EXIT_SUCCESS : EXIT_UNBOUNDED);
}

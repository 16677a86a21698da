#include "collector/crew.h"

#include "collector/cost.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "mark/grey.h"
#include "os/clock.h"
#include "threads/aside.h"
#include "threads/faults.h"
#include "threads/worker.h"

enum { MOST_ASSISTANTS = 8, STEPS_BEFORE_HIRING = 4 };
#define STEP_BYTES (256 * KIB)
#define IDLE_WAIT (50 * MICROSECOND)

static struct tracer *tracers; /* the marker's, and then one for each helper */

static struct {
    unsigned markers, helpers;
    struct worker workers[MOST_MARKERS - 1];
    _Atomic uint32_t is_dismissed;
    _Alignas(64) atomic_bool accepts_help;
    atomic_bool is_alone;
    _Atomic size_t marked_bytes;
    _Atomic unsigned helping; /* a bit for each helper's tracer */
} crew;

bool crew_init(unsigned markers)
{
    static struct table table;
    crew.markers = markers;
    crew.helpers = markers + MOST_ASSISTANTS;
    table.capacity = (1 + crew.helpers) * sizeof *tracers;
    tracers = table_place(&table);
    return table_grow(&table, table.capacity);
}

struct tracer *crew_own_tracer(void)
{
    return tracers;
}

void crew_begin_round(void)
{
    ASSERT(!crew.accepts_help);
    grey_reset();
    *tracers = (struct tracer){.marks = marks.bits};
    crew.marked_bytes = 0;
}

void crew_accept_help(bool accepts)
{
    crew.accepts_help = accepts;
}

void crew_work_alone(bool is_alone)
{
    crew.is_alone = is_alone;
}

bool crew_accepts_help(void)
{
    return crew.accepts_help;
}

size_t crew_marked_bytes(void)
{
    return crew.marked_bytes;
}

size_t crew_take_marked_bytes(void)
{
    return atomic_exchange(&crew.marked_bytes, 0);
}

static bool step(struct tracer *tracer, size_t budget)
{
    const bool more = tracer_step(tracer, budget);
    crew.marked_bytes += tracer->marked_bytes;
    tracer->marked_bytes = 0;
    return more;
}

/* The blocks in doubt are judged once a step has found that nobody has any other work. */
bool crew_mark(size_t budget)
{
    tracers->leaves_doubts = true;
    const bool has_more = step(tracers, budget);
    tracers->leaves_doubts = false;
    return has_more || (!crew.helping && step(tracers, budget));
}

/* Returns a bit for the tracer that it has taken, or 0. */
static unsigned take_tracer(void)
{
    unsigned taken = crew.helping, own;
    do {
        own = ~taken & (taken + 1);
        if (!crew.accepts_help || crew.is_alone || grey_is_empty() || own >> crew.helpers)
            return 0;
    } while (!atomic_compare_exchange_weak(&crew.helping, &taken, taken | own));
    return own;
}

struct assist {
    struct tracer *tracer;
    size_t budget;
};

static void take_step(void *data)
{
    const struct assist *assist = data;
    struct tracer *tracer = assist->tracer;
    const os_sigset admitted = faults_admit(); /* for a page that the program has sealed */
    tracer->marks = marks.bits;
    tracer->leaves_doubts = true;
    tracer->depth = tracer->candidate_count = 0; /* a fork may have cut its last step short */
    step(tracer, assist->budget);
    faults_shut_out(admitted);
}

/* A cycle that is given up does not wait for its helpers, so each is a reader itself. The step runs
 * aside, since the program's stack may be small, and is a root. */
bool crew_assist(size_t budget)
{
    ASSERT(thread_is_shielded());
    tables_begin_reading();
    const unsigned own = take_tracer();
    if (own) {
        const uint64_t start = os_thread_cpu_time();
        aside_run(current_thread, take_step,
                  &(struct assist){tracers + 1 + lowest_bit(own), budget});
        crew.helping &= ~own;
        cost_add(os_thread_cpu_time() - start);
    }
    tables_end_reading();
    return own;
}

static void further_marker_main(void)
{
    while (!crew.is_dismissed)
        if (!crew_assist(STEP_BYTES))
            os_wait(&crew.is_dismissed, false, IDLE_WAIT);
}

static void hire(void)
{
    ASSERT(is_worker_thread && crew.markers <= MOST_MARKERS);
    crew.is_dismissed = false;
    for (size_t i = 0; i < crew.markers - 1; i++)
        worker_start(&crew.workers[i], further_marker_main, WORKER_SHARES_DESCRIPTORS);
}

static void dismiss(void)
{
    crew.is_dismissed = true;
    os_wake_all(&crew.is_dismissed);
    for (size_t i = 0; i < crew.markers - 1; i++)
        worker_wait_until_gone(&crew.workers[i]);
}

/* A helper may hold the last grey blocks, which may lead to most of the heap. */
void crew_drain(void (*between_steps)(void))
{
    const size_t hiring_step =
        crew.markers > 1 && is_worker_thread ? STEPS_BEFORE_HIRING : SIZE_MAX;
    size_t steps = 0;
    for (unsigned helping = 1; helping || !grey_is_empty();) {
        while (crew_mark(STEP_BYTES)) {
            if (++steps == hiring_step)
                hire();
            if (between_steps)
                between_steps();
        }
        helping = crew.helping;
        if (helping && grey_is_empty() && !os_spin(&crew.helping, helping))
            os_wait(&crew.helping, helping, IDLE_WAIT);
    }
    if (steps >= hiring_step)
        dismiss();
}

void crew_reset(void)
{
    crew.accepts_help = false;
    crew.is_alone = false;
    crew.helping = 0;
    for (size_t i = 0; i < COUNT_OF(crew.workers); i++)
        worker_forget(&crew.workers[i]);
}

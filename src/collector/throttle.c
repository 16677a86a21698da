#include "collector/throttle.h"

#include "collector/crew.h"
#include "collector/cycle.h"
#include "collector/gate.h"
#include "collector/limit.h"
#include "collector/ration.h"
#include "heap/tables.h"
#include "options/options.h"
#include "os/clock.h"
#include "spans/large.h"
#include "spans/sweep.h"
#include "spans/units.h"
#include "threads/aside.h"

/* What one slow allocation pays: marking in proportion to its size, within these bounds. */
enum { ASSIST_RATIO = 8 };
#define LEAST_ASSIST (64 * KIB)
#define MOST_ASSIST (16 * MIB)

/* Each notch of the cycle's brake doubles this wait. */
#define BRAKE_PER_KIB (MICROSECOND / 2)
#define LONGEST_BRAKING MILLISECOND

/* A cycle that is given up takes all the heap for live. It is tried again this often before the
 * plan believes that. */
enum { RETRIES = 3 };

#define GROWTH_BETWEEN_LOOKS (256 * KIB)
#define FEW_CACHES (4 * MIB)

#define GROWTH_AFTER_FORK (8 * MIB)

/* The heap is weighed about this often on its way from one cycle to the next. */
enum { WEIGHINGS = 4 };

/* A point in both of the pacer's plans. The heap reaches it by whichever comes first. */
struct level {
    _Atomic size_t in_use, resident;
};

static struct {
    struct throttle_settings settings;
    atomic_bool reclaims;
    struct cycle_outcome last;
    _Atomic size_t limit; /* in force */
    atomic_bool is_cramped;
    size_t failures; /* the marker's: cycles given up in a row */

    /* The marker writes these between cycles. A reader that mixes old and new misjudges one step.
     */
    struct level trigger, goal, ceiling;
    _Atomic size_t work, start, survived, weighing_step;
    _Atomic size_t early; /* in resident bytes */
    _Atomic uint64_t rested_at;
    uint64_t planned_at;
    atomic_bool came_early;
    _Atomic size_t leeway; /* for roots that the plan did not know of */

    _Atomic size_t next_weighing; /* in resident bytes; SIZE_MAX if none is to come */
} throttle;

static void set_level(struct level *level, size_t in_use, size_t resident)
{
    level->in_use = in_use;
    level->resident = resident;
}

/* What the caches of very many threads hold is no sign of a leak, and their cycles are dear. */
static size_t excused_bytes(void)
{
    const size_t room = caches_room();
    return room - min_size(room, FEW_CACHES);
}

static size_t in_use_at(const struct level *level)
{
    const size_t resident = level->resident;
    const size_t least =
        min_size(level->in_use, resident + min_size(heap.untouched, SIZE_MAX - resident));
    return least + min_size(excused_bytes(), SIZE_MAX - least);
}

/* A cgroup counts only what is resident. A process that never has a cycle does not look at it. */
static void plan(const struct cycle_outcome *outcome)
{
    struct pace pace = {.trigger = SIZE_MAX,
                        .goal = SIZE_MAX,
                        .ceiling = SIZE_MAX,
                        .early = SIZE_MAX},
                resident = pace;
    const bool follows_cgroups = throttle.settings.limit == OPTION_AUTO;
    struct pacer_settings pacer = {.growth = throttle.settings.growth,
                                   .limit = follows_cgroups ? 0 : throttle.settings.limit,
                                   .is_eager = throttle.settings.is_eager};
    if (throttle.reclaims) {
        pace = pacer_plan(&pacer, outcome);
        pacer.limit_is_hard = follows_cgroups;
        if (follows_cgroups && outcome->root_bytes)
            pacer.limit = limit_from_cgroups();
        resident = pacer_plan_resident(&pacer, outcome);
    }
    throttle.last = *outcome;
    throttle.limit = pacer.limit;
    throttle.is_cramped = pace.is_cramped || resident.is_cramped;
    set_level(&throttle.trigger, throttle.settings.stress && throttle.reclaims ? 0 : pace.trigger,
              resident.trigger);
    set_level(&throttle.goal, pace.goal, resident.goal);
    set_level(&throttle.ceiling, pace.ceiling, resident.ceiling);
    throttle.early = resident.early;
    throttle.planned_at = resident.rest ? os_now() : 0;
    throttle.rested_at = throttle.planned_at + resident.rest;
    throttle.work = pace.work;
    throttle.survived = outcome->survived;

    const size_t survived = outcome->survived - outcome->untouched;
    const size_t headroom = resident.goal - survived;
    throttle.weighing_step = headroom / WEIGHINGS;
    throttle.next_weighing =
        throttle.reclaims && heap.untouched ? survived + headroom / WEIGHINGS : SIZE_MAX;
    if (outcome->reclaimed)
        units_expect_demand(REALM_MALLOC, headroom);
}

void throttle_configure(const struct throttle_settings *settings)
{
    throttle.settings = *settings;
    throttle.reclaims = settings->reclaims;
    plan(&throttle.last);
}

/* The parent's room may now be that of many children, each of which finds its share by a cycle. */
void throttle_note_fork(void)
{
    if (throttle.settings.limit == OPTION_AUTO && throttle.limit)
        throttle.trigger.resident =
            min_size(throttle.trigger.resident, heap_resident_bytes() + GROWTH_AFTER_FORK);
}

struct limit_in_force throttle_limit(void)
{
    return (struct limit_in_force){throttle.limit, throttle.is_cramped};
}

size_t throttle_last_survived(void)
{
    return throttle.survived;
}

void throttle_begin_cycle(void)
{
    throttle.start = heap.in_use;
    throttle.leeway = 0;
}

/* To hurry would put all of them into the pause. They get the margin that a plan would give them.
 */
void throttle_note_roots(size_t bytes)
{
    throttle.leeway = throttle.limit ? 0 : (bytes - min_size(bytes, throttle.last.root_bytes)) / 4;
}

/* Those that the heap's growth asks for count once between them, since a leak may begin after. */
static unsigned count_fruitless(const struct cycle_outcome *outcome)
{
    const struct cycle_outcome *last = &throttle.last;
    const size_t found =
        outcome->reclaimed + outcome->suspected - min_size(outcome->suspected, last->suspected);
    if (found > (throttle.start - min_size(throttle.start, last->survived)) / 8)
        return 0;
    return throttle.came_early ? last->fruitless + 1 : 1;
}

void throttle_end_cycle(const struct cycle_outcome *outcome, bool was_given_up)
{
    throttle.failures = was_given_up ? throttle.failures + 1 : 0;
    if (outcome && (!was_given_up || throttle.failures > RETRIES)) {
        struct cycle_outcome judged = *outcome;
        judged.fruitless = count_fruitless(outcome);
        plan(&judged);
    }
    if (was_given_up)
        throttle.early = SIZE_MAX;
    throttle.came_early = false;
}

static void weigh_doubtful_blocks(void *unused)
{
    (void)unused;
    tables_begin_reading();
    large_weigh(WEIGH_DOUBTFUL);
    tables_end_reading();
}

/* A new block counts as resident until it is weighed, so it brings on the weighing that also finds
 * the older blocks which have been filled since. */
void throttle_weigh(struct thread *self)
{
    size_t due = throttle.next_weighing;
    if (due == SIZE_MAX || heap_resident_bytes() < due || self->busy ||
        !atomic_compare_exchange_strong(&throttle.next_weighing, &due, SIZE_MAX))
        return;
    thread_begin_busy(self);
    aside_run(self, weigh_doubtful_blocks, NULL);
    throttle.next_weighing = heap_resident_bytes() + throttle.weighing_step;
    thread_end_busy(self);
}

/* To read the clock is a system call, so the next look waits until the heap has grown a little
 * more. */
static bool is_due_early(size_t resident)
{
    size_t early = throttle.early;
    if (LIKELY(resident < early))
        return false;
    if (!throttle.rested_at || os_now() >= throttle.rested_at) {
        throttle.came_early = true;
        return true;
    }
    atomic_compare_exchange_strong(&throttle.early, &early, resident + GROWTH_BETWEEN_LOOKS);
    return false;
}

/* A cycle costs less by as much as the heap has shrunk, and one for idleness comes only once. */
bool throttle_has_rested_for(size_t in_use)
{
    const double share =
        (double)in_use / (double)max_size(throttle.last.survived, max_size(in_use, 1));
    return (double)(os_now() - throttle.planned_at) >=
           share * (double)pacer_least_rest(&throttle.last);
}

bool throttle_paces_by_cost(void)
{
    return throttle.early != SIZE_MAX;
}

/* The bytes that are asked for are not resident yet, and may never be. */
bool throttle_cycle_is_due(size_t bytes)
{
    const size_t excused = throttle.settings.stress ? 0 : excused_bytes();
    const size_t in_use = heap.in_use, all_resident = heap_resident_bytes();
    const size_t resident = all_resident - min_size(all_resident, excused);
    return in_use - min_size(in_use, excused) + bytes >= throttle.trigger.in_use ||
           resident >= throttle.trigger.resident || is_due_early(resident);
}

bool throttle_heap_has_grown(void)
{
    return throttle.reclaims && heap.in_use > throttle.survived;
}

bool throttle_memory_is_short(void)
{
    return heap.in_use >= in_use_at(&throttle.goal);
}

static size_t margin_past_goal(void)
{
    const size_t ceiling = in_use_at(&throttle.ceiling);
    return ceiling - min_size(ceiling, in_use_at(&throttle.goal)) + throttle.leeway;
}

bool throttle_is_overrun(void)
{
    const size_t ceiling = in_use_at(&throttle.ceiling);
    return heap.in_use > ceiling && heap.in_use - ceiling > margin_past_goal();
}

/* Past a cgroup's limit there is little room, whatever the plan's margin. */
static size_t margin_for_ration(void)
{
    const size_t hard_limit = throttle.settings.limit == OPTION_AUTO ? throttle.limit : 0;
    return min_size(margin_past_goal(), hard_limit ? ration_margin_at(hard_limit) : SIZE_MAX);
}

/* In proportion, or until `enough` is idle. Returns whether there was anything to sweep. */
static bool sweep_for(struct thread *self, size_t bytes, size_t enough)
{
    bool swept = false;
    for (size_t steps = 1 + bytes / (256 * KIB); steps-- && sweep_is_pending();) {
        thread_begin_busy(self);
        bool more = units_idle_bytes() < enough && sweep_step();
        thread_end_busy(self);
        if (!more)
            break;
        swept = true;
    }
    return swept;
}

bool throttle_sweep(struct thread *self, size_t bytes)
{
    ASSERT(!self->busy);
    return sweep_for(self, bytes, bytes + MIB);
}

bool throttle_help(struct thread *self, size_t due)
{
    ASSERT(!self->busy);
    bool helped = true;
    for (size_t done = 0; done < due && helped; done += LEAST_ASSIST) {
        thread_begin_busy(self);
        helped = crew_assist(min_size(due - done, LEAST_ASSIST));
        thread_end_busy(self);
    }
    return helped;
}

bool throttle_assist(struct thread *self, size_t bytes, size_t debt)
{
    return debt &&
           throttle_help(self, max_size(LEAST_ASSIST, min_size(bytes * ASSIST_RATIO, MOST_ASSIST)));
}

uint64_t throttle_brake(struct thread *self, size_t bytes)
{
    const unsigned brake = cycle_brake();
    if (!brake || throttle_help(self, LEAST_ASSIST))
        return 0;
    return min_size((bytes / KIB * BRAKE_PER_KIB) << brake, LONGEST_BRAKING);
}

void throttle_keep_in_step(struct thread *self, size_t bytes)
{
    ASSERT(!self->busy);
    const uint32_t news = gate_news();
    const size_t in_use = heap.in_use;
    gate_await_news(self, news, throttle_brake(self, bytes));
    const struct pace pace = {.goal = in_use_at(&throttle.goal), .work = throttle.work};
    const size_t debt = pacer_debt(&pace, throttle.start, in_use, cycle_progress());
    if ((throttle_assist(self, bytes, debt) && !throttle_is_overrun()) ||
        in_use <= in_use_at(&throttle.ceiling) || sweep_for(self, bytes, SIZE_MAX))
        return;
    gate_await_news(self, news, ration_take(bytes, margin_for_ration()));
}

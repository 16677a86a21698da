/* The pacer's arithmetic: worked examples, what must hold for any outcome, and the closed loop. */
#include "../support/random.h"
#include "../support/tap.h"

#include "base/range.h"
#include "collector/pacer.h"
#include "collector/ration.h"
#include "os/clock.h"

enum { TRIALS = 200000 };

static const struct pacer_settings doubling = {.growth = 100};

static struct pace plan(struct pacer_settings settings, struct cycle_outcome outcome)
{
    return pacer_plan(&settings, &outcome);
}

static struct cycle_outcome fruitful(size_t survived)
{
    return (struct cycle_outcome){.survived = survived, .reclaimed = survived};
}

static void small_heaps_are_left_alone(void)
{
    CHECK(plan(doubling, (struct cycle_outcome){0}).trigger >= 8 * MIB);
    CHECK(plan(doubling, fruitful(MIB)).trigger >= 9 * MIB);
}

static void cheap_cycles_come_early(void)
{
    struct cycle_outcome outcome = {.survived = 256 * MIB, .root_bytes = MIB, .cost = 1000};
    const struct pace pace = plan((struct pacer_settings){0}, outcome);
    CHECK(pace.early > outcome.survived && pace.early < outcome.survived / 10 * 11);
    CHECK(pace.rest >= 10 * outcome.cost);
    CHECK_EQUAL(plan(doubling, outcome).early, SIZE_MAX);
    outcome.fruitless = 3;
    CHECK_EQUAL(plan((struct pacer_settings){0}, outcome).rest, 8 * pace.rest);
    outcome.cost = 0;
    CHECK_EQUAL(plan((struct pacer_settings){0}, outcome).early, SIZE_MAX);
    CHECK_EQUAL(plan((struct pacer_settings){0}, (struct cycle_outcome){0}).early, SIZE_MAX);
}

static void goal_follows_growth(void)
{
    CHECK_EQUAL(plan(doubling, fruitful(100 * MIB)).goal, 200 * MIB);
    CHECK_EQUAL(plan((struct pacer_settings){.growth = 25}, fruitful(400 * MIB)).goal, 500 * MIB);
    CHECK_EQUAL(plan((struct pacer_settings){.growth = 300}, fruitful(100 * GIB)).goal, 400 * GIB);
}

/* A leak that begins just after a cycle fills that plan, and then two of a proof's. */
static void a_proof_fits_beside_the_headroom(void)
{
    for (size_t live = 256 * MIB; live < 8 * GIB; live += live / 8) {
        struct cycle_outcome outcome = {.survived = live, .spares = true};
        for (int cycle = 0; cycle < 3; cycle++) {
            outcome.survived = plan((struct pacer_settings){0}, outcome).ceiling;
            outcome.suspected = outcome.survived - live;
            outcome.wants_cycle_soon = true;
        }
        CHECK(outcome.survived < live / 10 * 24);
    }
}

/* The leak fills a whole plan. It must then gain an eighth twice, and each time a cycle comes a
 * byte too soon for that. */
static void a_proof_fits_below_a_limit(void)
{
    const size_t live = 256 * MIB;
    for (size_t room = 64 * MIB; room < 512 * MIB; room += room / 8) {
        const struct pacer_settings settings = {.limit = live + room, .limit_is_hard = true};
        struct cycle_outcome outcome = {.survived = live, .spares = true};
        size_t lost = plan(settings, outcome).ceiling - live;
        outcome.wants_cycle_soon = outcome.has_seen_enough = true;
        for (int step = 0; step < 2; step++) {
            outcome.suspected = lost + lost / 8 - 1;
            outcome.survived = live + outcome.suspected;
            lost = plan(settings, outcome).ceiling - live;
        }
        CHECK(live + lost < settings.limit);
    }
}

/* Returns what one thread gets past the ceiling in that time. */
static size_t rationed_in(uint64_t nanoseconds, size_t margin)
{
    size_t taken = 0;
    ration_renew();
    for (uint64_t waited = 0; waited < nanoseconds; taken += 64 * KIB)
        waited += ration_take(64 * KIB, margin);
    return taken;
}

static void a_stalled_marker_costs_little_memory(void)
{
    CHECK(rationed_in(SECOND, 4 * MIB) < 8 * MIB);
    CHECK(rationed_in(SECOND, GIB) > 19 * MIB);
    CHECK(rationed_in(10 * SECOND, 0) > MIB);
    for (size_t limit = 64 * MIB; limit < 64 * GIB; limit *= 2)
        CHECK(rationed_in(10 * SECOND, ration_margin_at(limit)) < limit / 12);
    CHECK_EQUAL(ration_take(SIZE_MAX, 0), SECOND);
}

static void suspects_share_the_headroom(void)
{
    struct cycle_outcome outcome = fruitful(150 * MIB);
    outcome.suspected = 50 * MIB;
    outcome.confirms = true;
    CHECK_EQUAL(plan(doubling, outcome).goal, 200 * MIB);
}

static void a_verdict_that_is_due_does_not_wait_for_cost(void)
{
    struct cycle_outcome outcome = {.survived = 40 * MIB,
                                    .suspected = 36 * MIB,
                                    .affordable = 100 * MIB,
                                    .spares = true,
                                    .wants_cycle_soon = true};
    CHECK_EQUAL(plan((struct pacer_settings){0}, outcome).goal, 48 * MIB);
    outcome.has_seen_enough = true;
    CHECK_EQUAL(plan((struct pacer_settings){0}, outcome).goal, 44 * MIB);
}

static void untouched_blocks_hardly_count(void)
{
    struct cycle_outcome outcome = fruitful(100 * MIB);
    CHECK_EQUAL(pacer_plan_resident(&doubling, &outcome).goal, 200 * MIB);
    outcome.untouched = 25 * GIB;
    outcome.survived += outcome.untouched;
    CHECK_EQUAL(pacer_plan_resident(&doubling, &outcome).goal, 300 * MIB);
}

static void roots_count_as_work(void)
{
    struct cycle_outcome outcome = fruitful(100 * MIB);
    outcome.root_bytes = 300 * MIB;
    CHECK_EQUAL(plan(doubling, outcome).goal, 500 * MIB);
}

static void fruitless_cycles_come_later(void)
{
    CHECK(plan(doubling, (struct cycle_outcome){.survived = 100 * MIB}).trigger >
          plan(doubling, fruitful(100 * MIB)).goal);
}

static void fast_allocation_starts_earlier(void)
{
    struct cycle_outcome outcome = fruitful(100 * MIB);
    const struct pace slow = plan(doubling, outcome);
    outcome.growth_while_marking = 30 * MIB;
    const struct pace fast = plan(doubling, outcome);
    CHECK(fast.trigger < slow.trigger && fast.goal == slow.goal);
    CHECK(fast.goal - fast.trigger > outcome.growth_while_marking);
}

static void limit_is_soft(void)
{
    const struct pacer_settings limited = {.growth = 100, .limit = 500 * MIB};
    CHECK_EQUAL(plan(limited, fruitful(100 * MIB)).goal, 200 * MIB);
    CHECK(plan(limited, fruitful(400 * MIB)).ceiling <= limited.limit);

    /* Over the limit the heap must still grow between cycles, or they would never pause. */
    CHECK(plan(limited, fruitful(640 * MIB)).trigger >= 660 * MIB);
}

/* As likely to be small as huge. */
static size_t random_size(struct random *random)
{
    return random_below(random, (size_t)1 << random_below(random, 39));
}

static void thresholds_are_in_order(void)
{
    struct random random = random_seeded(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        struct pacer_settings settings = {.growth = 1 + random_below(&random, 10000)};
        struct cycle_outcome outcome = {.survived = random_size(&random)};
        outcome.reclaimed = random_size(&random);
        outcome.root_bytes = random_size(&random);
        outcome.growth_while_marking = random_size(&random);
        const struct pace unlimited = plan(settings, outcome);
        settings.limit = random_size(&random);
        const struct pace pace = plan(settings, outcome);
        CHECK(outcome.survived < pace.trigger && pace.trigger < pace.goal);
        CHECK(pace.goal < pace.ceiling && pace.ceiling <= unlimited.ceiling);
    }
}

static void debt_follows_the_runway(void)
{
    const struct pace pace = {.goal = 200 * MIB, .work = 80 * MIB};
    const size_t start = 160 * MIB;
    CHECK_EQUAL(pacer_debt(&pace, start, 100 * MIB, 0), 0);
    CHECK_EQUAL(pacer_debt(&pace, start, start, 0), 0);
    CHECK_EQUAL(pacer_debt(&pace, start, 170 * MIB, 0), 20 * MIB);
    CHECK_EQUAL(pacer_debt(&pace, start, 180 * MIB, 30 * MIB), 10 * MIB);
    CHECK_EQUAL(pacer_debt(&pace, start, 180 * MIB, 50 * MIB), 0);
    CHECK_EQUAL(pacer_debt(&pace, start, 200 * MIB, 80 * MIB), 120 * MIB);
    CHECK_EQUAL(pacer_debt(&pace, pace.goal, 210 * MIB, 0), 210 * MIB);
    CHECK_EQUAL(pacer_debt(&pace, start, 300 * MIB, SIZE_MAX), 0);
}

/* The marker gets no time at all, so the program's assists must do all the marking. */
static void assists_finish_by_the_goal(void)
{
    const size_t live = 300 * MIB, step = 64 * KIB;
    struct cycle_outcome outcome = fruitful(live);
    for (int cycle = 0; cycle < 20; cycle++) {
        const struct pace pace = plan(doubling, outcome);
        size_t in_use = pace.trigger, marked = 0;
        while (marked < live) {
            in_use += step;
            marked += pacer_debt(&pace, pace.trigger, in_use, marked);
            CHECK(in_use < pace.goal + step);
        }
        CHECK(in_use < 2 * live + step);
        outcome = (struct cycle_outcome){.survived = live,
                                         .reclaimed = in_use - live,
                                         .growth_while_marking = in_use - pace.trigger};
    }
}

int main(void)
{
    test(small_heaps_are_left_alone, "a small heap starts no cycle");
    test(cheap_cycles_come_early,
         "cheap cycles come early, unless they find nothing or growth is set");
    test(goal_follows_growth, "the goal is the live data plus the growth");
    test(untouched_blocks_hardly_count, "untouched blocks add little to the resident goal");
    test(a_proof_fits_beside_the_headroom, "a proof fits beside the headroom");
    test(a_proof_fits_below_a_limit, "a proof fits below a limit");
    test(a_stalled_marker_costs_little_memory, "a stalled marker costs little memory");
    test(suspects_share_the_headroom, "blocks that await confirmation share the headroom");
    test(a_verdict_that_is_due_does_not_wait_for_cost,
         "a verdict that is due does not wait for cost");
    test(roots_count_as_work, "large roots make cycles rarer");
    test(fruitless_cycles_come_later, "a cycle that finds nothing pushes the next one out");
    test(fast_allocation_starts_earlier, "growth during marking lengthens the runway");
    test(limit_is_soft, "the limit holds while it can, and never stops progress");
    test(thresholds_are_in_order, "live data, trigger, goal and ceiling always come in order");
    test(debt_follows_the_runway, "marking is due in step with allocation");
    test(assists_finish_by_the_goal, "assists alone finish each cycle by its goal");
    return tests_done();
}

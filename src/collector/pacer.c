#include "collector/pacer.h"

#include "base/range.h"
#include "os/assert.h"

/* Below this, cycles would cost more than the memory that they save. */
#define LEAST_HEADROOM (16 * MIB)
#define LEAST_HEADROOM_AT_LIMIT MIB

/* While cycles are cheap against the time between them, they come sooner than the heap's growth
 * asks. The rest is so many times the cost, and doubles with each cycle that is of no use. */
enum { REST_FACTOR = 14, MOST_DOUBLINGS = 6, EARLY_STEPS = 64 };
#define LEAST_EARLY_GROWTH MIB
#define EAGER_START (2 * MIB)

/* A limit may always bring so many cycles for each one that a heap which doubles would have. */
enum { CYCLES_AT_LIMIT = 3 };

/* A small heap may double, since its cycles come often. In a large one, memory is what matters. */
#define SMALL_HEAP (256 * MIB)
/* While all is spared it counts as large sooner, for a leak will outgrow the plan until proven. */
#define SMALL_SPARED_HEAP (64 * MIB)
enum { LARGE_HEAP_GROWTH = 60 };

/* A cycle only asks the kernel about untouched pages, which counts for this many times less. */
enum { UNTOUCHED_DISCOUNT = 256 };

enum { MARKED_PER_NANOSECOND = 2 }; /* bytes */

/* Roots count, because scanning them is part of what a cycle costs. */
static size_t work_after(const struct cycle_outcome *last)
{
    return last->survived - min_size(last->survived, last->suspected) + last->root_bytes;
}

static size_t growth_after(const struct pacer_settings *settings, const struct cycle_outcome *last)
{
    const size_t work = work_after(last);
    const size_t small =
        min_size(work, last->spares && !last->reclaimed ? SMALL_SPARED_HEAP : SMALL_HEAP);
    return settings->growth ? work / 100 * settings->growth
                            : small + (work - small) / 100 * LARGE_HEAP_GROWTH;
}

static size_t wanted_headroom(const struct pacer_settings *settings,
                              const struct cycle_outcome *last)
{
    size_t headroom =
        max_size(growth_after(settings, last),
                 settings->least_headroom ? settings->least_headroom : LEAST_HEADROOM);

    /* A cycle that found next to nothing pushes the next one further out. */
    if (!last->spares && last->reclaimed + last->suspected < last->survived / 32)
        headroom += min_size(headroom, SMALL_HEAP) / 2;
    /* Garbage then stays for two cycles, which share the headroom. */
    if (last->confirms)
        headroom -= min_size(last->suspected, headroom / 2);
    if (!last->wants_cycle_soon)
        return headroom;
    /* A lost structure is proven a level in each cycle. To wait between those would save none. */
    if (last->has_seen_enough)
        return headroom / 4;
    /* A proof is hurried less where cycles take a fifth of the time already. */
    return max_size(headroom / 4, min_size(last->affordable, LEAST_HEADROOM / 8) * 4);
}

/* The rest of the room is for the ceiling, and for a leak to grow while it is being proven: by an
 * eighth twice over, and by more if a cycle comes just too soon to count. Once that has begun, the
 * room must last for all the cycles of the proof. */
static size_t allowed_headroom(const struct pacer_settings *settings,
                               const struct cycle_outcome *last)
{
    if (!settings->limit)
        return SIZE_MAX;
    const size_t room = settings->limit - min_size(settings->limit, last->survived);
    const size_t part = last->wants_cycle_soon ? room / 4 : room - room / (last->spares ? 2 : 5);
    const bool is_urgent = settings->limit_is_hard && last->wants_cycle_soon;
    const size_t least = work_after(last) / (is_urgent ? 64 : 16);
    return max_size(part, max_size(least, LEAST_HEADROOM_AT_LIMIT));
}

uint64_t pacer_least_rest(const struct cycle_outcome *last)
{
    return last->cost * REST_FACTOR / (last->wants_cycle_soon ? 2 : 1);
}

static size_t early_level(const struct pacer_settings *settings, const struct cycle_outcome *last)
{
    if (settings->growth)
        return SIZE_MAX;
    if (!last->root_bytes)
        return settings->is_eager ? EAGER_START : SIZE_MAX;
    return last->cost
               ? last->survived + max_size(work_after(last) / EARLY_STEPS, LEAST_EARLY_GROWTH)
               : SIZE_MAX;
}

struct pace pacer_plan(const struct pacer_settings *settings, const struct cycle_outcome *last)
{
    const size_t wanted = wanted_headroom(settings, last);
    const size_t affordable =
        min_size(min_size(last->affordable, work_after(last) / CYCLES_AT_LIMIT), wanted);
    size_t headroom = min_size(wanted, allowed_headroom(settings, last));
    const bool is_cramped = headroom < affordable && !last->wants_cycle_soon;
    if (is_cramped && !settings->limit_is_hard)
        headroom = affordable;

    const size_t goal = last->survived + headroom;
    size_t runway = last->growth_while_marking + last->growth_while_marking / 4;
    runway = max_size(headroom / 8, min_size(runway, headroom / 2));
    return (struct pace){.trigger = goal - runway,
                         .goal = goal,
                         .ceiling = goal + headroom / 4,
                         .work = last->survived,
                         .early = early_level(settings, last),
                         .rest = pacer_least_rest(last)
                                 << min_size(last->fruitless, MOST_DOUBLINGS),
                         .is_cramped = is_cramped};
}

struct pace pacer_plan_resident(const struct pacer_settings *settings,
                                const struct cycle_outcome *last)
{
    ASSERT(last->untouched <= last->survived);
    struct cycle_outcome resident = *last;
    resident.survived -= last->untouched;
    resident.root_bytes += last->untouched / UNTOUCHED_DISCOUNT;
    return pacer_plan(settings, &resident);
}

size_t pacer_bytes_marked_in(uint64_t nanoseconds)
{
    return nanoseconds * MARKED_PER_NANOSECOND;
}

/* Marking is due in step with the runway. Past the goal, all that could be live is due. */
size_t pacer_debt(const struct pace *pace, size_t start, size_t in_use, size_t marked)
{
    size_t due = in_use;
    if (in_use <= start)
        due = 0;
    else if (in_use < pace->goal)
        due =
            (size_t)((double)pace->work * (double)(in_use - start) / (double)(pace->goal - start));
    return due - min_size(due, marked);
}

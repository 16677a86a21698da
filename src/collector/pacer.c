#include "collector/pacer.h"

#include "base/range.h"
#include "os/assert.h"

/* Below this, cycles would cost more than the memory that they save. */
#define LEAST_HEADROOM (16 * MIB)
#define LEAST_HEADROOM_AT_LIMIT MIB

/* A limit may always bring so many cycles for each one that a heap which doubles would have. */
enum { CYCLES_AT_LIMIT = 3 };

/* A small heap may double, since its cycles come often. In a large one, memory is what matters. */
#define SMALL_HEAP (256 * MIB)
enum { LARGE_HEAP_GROWTH = 60 };

/* A cycle only asks the kernel about untouched pages, which counts for this many times less. */
enum { UNTOUCHED_DISCOUNT = 256 };

static size_t growth_over(const struct pacer_settings *settings, size_t work)
{
    const size_t small = min_size(work, SMALL_HEAP);
    return settings->growth ? work / 100 * settings->growth
                            : small + (work - small) / 100 * LARGE_HEAP_GROWTH;
}

/* Roots count, because scanning them is part of what a cycle costs. */
static size_t work_after(const struct cycle_outcome *last)
{
    return last->survived - min_size(last->survived, last->suspected) + last->root_bytes;
}

static size_t wanted_headroom(const struct pacer_settings *settings,
                              const struct cycle_outcome *last)
{
    size_t headroom = max_size(growth_over(settings, work_after(last)), LEAST_HEADROOM);

    /* A cycle that found next to nothing pushes the next one further out. */
    if (!last->spares && last->reclaimed + last->suspected < last->survived / 32)
        headroom += min_size(headroom, SMALL_HEAP) / 2;
    return last->wants_cycle_soon ? headroom / 4 : headroom;
}

/* The rest of the room is for the ceiling, and for a leak to grow while it is being proven. Once
 * that has begun, the room must last for all the cycles of the proof. */
static size_t allowed_headroom(const struct pacer_settings *settings,
                               const struct cycle_outcome *last)
{
    if (!settings->limit)
        return SIZE_MAX;
    const size_t room = settings->limit - min_size(settings->limit, last->survived);
    const size_t part = last->wants_cycle_soon ? room / 4 : room - room / (last->spares ? 3 : 5);
    return max_size(part, max_size(work_after(last) / 16, LEAST_HEADROOM_AT_LIMIT));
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

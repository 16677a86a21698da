#include "collector/pacer.h"

#include "base/range.h"
#include "os/assert.h"

/* Below this, cycles would cost more than the memory that they save. */
#define LEAST_HEADROOM (16 * MIB)
#define LEAST_HEADROOM_AT_LIMIT MIB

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

static size_t headroom_after(const struct pacer_settings *settings,
                             const struct cycle_outcome *last)
{
    /* Roots count, because scanning them is part of what a cycle costs. */
    size_t work = last->survived - min_size(last->survived, last->suspected) + last->root_bytes;
    size_t headroom = max_size(growth_over(settings, work), LEAST_HEADROOM);

    /* A cycle that found next to nothing pushes the next one further out. */
    if (!last->spares && last->reclaimed + last->suspected < last->survived / 32)
        headroom += min_size(headroom, SMALL_HEAP) / 2;

    if (last->wants_cycle_soon)
        headroom /= 4;

    if (settings->limit) {
        size_t room = settings->limit - min_size(settings->limit, last->survived);
        size_t least = max_size(work / 16, LEAST_HEADROOM_AT_LIMIT);
        headroom = min_size(headroom, max_size(room - room / 5, least));
    }
    return headroom;
}

struct pace pacer_plan(const struct pacer_settings *settings, const struct cycle_outcome *last)
{
    size_t headroom = headroom_after(settings, last), goal = last->survived + headroom;
    size_t runway = last->growth_while_marking + last->growth_while_marking / 4;
    runway = max_size(headroom / 8, min_size(runway, headroom / 2));
    return (struct pace){.trigger = goal - runway,
                         .goal = goal,
                         .ceiling = goal + headroom / 4,
                         .work = last->survived};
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

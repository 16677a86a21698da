/* A table of lists whose cells are moved at random and replaced, and never freed.
 *
 *     cc shuffle.c $(pkg-config --cflags --libs gleaner) -o shuffle
 *     ./shuffle pages|store|touch LISTS MOVES
 *
 * With `pages` the blocks are ordinary, and Gleaner finds the stores by protecting pages. With the
 * others they are tracked, and the program reports each store. */
#include <gleaner.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 100 };

struct cell {
    struct cell *next;
    char *name;
    size_t number;
};

static enum { PAGES, STORE, TOUCH } barrier;

static void *checked(void *block)
{
    if (!block)
        abort();
    return block;
}

static void *new_holder(size_t size)
{
    return checked(barrier == PAGES ? malloc(size) : gleaner_malloc_tracked(size));
}

static void set(void *place, void *value)
{
    if (barrier == STORE) {
        gleaner_store(place, value);
        return;
    }
    memcpy(place, &value, sizeof value);
    if (barrier == TOUCH)
        gleaner_touch(place);
}

static struct cell *new_cell(size_t number)
{
    struct cell *cell = new_holder(sizeof *cell);
    char *name = checked(gleaner_malloc_leaf(NAME_BYTES)); /* text holds no pointers */
    snprintf(name, NAME_BYTES, "%zu", number);
    set(&cell->name, name);
    cell->number = number;
    return cell;
}

static size_t random_below(size_t end)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % end;
}

/* Every other cell is replaced by a copy, and so becomes garbage. */
static void move(struct cell *from, struct cell *to)
{
    struct cell *cell = from->next;
    if (!cell)
        return;
    set(&from->next, cell->next);
    if (random_below(2))
        cell = new_cell(cell->number);
    set(&cell->next, to->next);
    set(&to->next, cell);
}

static size_t count_intact(const struct cell *cell)
{
    size_t count = 0;
    for (; cell; cell = cell->next)
        count += strtoul(cell->name, NULL, 10) == cell->number;
    return count;
}

int main(int argc, char **argv)
{
    const size_t lists = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
    if (lists == 0)
        return fputs("usage: shuffle pages|store|touch LISTS MOVES\n", stderr), 2;
    barrier = strcmp(argv[1], "store") == 0 ? STORE : strcmp(argv[1], "touch") == 0 ? TOUCH : PAGES;

    /* The table never changes once it is filled, so it may as well be ordinary. */
    void **heads = checked(calloc(lists, sizeof *heads));
    for (size_t i = 0; i < lists; i++) {
        struct cell *head = heads[i] = new_holder(sizeof *head);
        set(&head->next, new_cell(i));
    }
    for (size_t moves = strtoul(argv[3], NULL, 10); moves; moves--) {
        struct cell *from = heads[random_below(lists)];
        move(from, heads[random_below(lists)]);
    }

    /* A program with idle time would take a step in each spell of it. */
    while (gleaner_step(1 << 20))
        continue;
    gleaner_collect();

    size_t intact = 0;
    for (size_t i = 0; i < lists; i++)
        intact += count_intact(((struct cell *)heads[i])->next);
    free(heads);
    struct gleaner_stats stats;
    gleaner_get_stats(&stats);
    printf("{\"cycles\": %" PRIu64 ", \"reclaimed_bytes\": %" PRIu64
           ", \"barrier_faults\": %" PRIu64 ", \"pause_max_us\": %" PRIu64 "}\n",
           stats.cycles, stats.reclaimed_bytes, stats.barrier_faults, stats.pause_max_us);
    return intact != lists;
}

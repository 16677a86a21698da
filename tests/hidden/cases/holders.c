/* Live blocks that come from the very site that leaks. Once that site is proven, most are safe only
 * because a spared block keeps what it points to. */
#include <dlfcn.h>

#include "../../../src/gleaner.h"
#include "../../programs/support/system.h"
#include "../records.h"

enum { HOLDERS = 512, HELD = HOLDERS * SLOTS, VISIBLE = 64, PLACES = HELD + 2 * VISIBLE };

static struct record *in_a_global[VISIBLE], **in_the_heap;

/* The serial of the record in each place, or 0 while it is empty. */
static uint64_t serials[PLACES], last_serial;
static uint64_t seed = 0x9e3779b97f4a7c15;

/* The first HELD places are in hidden blocks. */
static struct record **place(size_t index)
{
    if (index < HELD)
        return &xored.get(index / SLOTS)->slot[index % SLOTS];
    index -= HELD;
    return index < VISIBLE ? &in_a_global[index] : &in_the_heap[index - VISIBLE];
}

static void keep_in(size_t index, struct record *record)
{
    record_fill(record, serials[index] = ++last_serial);
    *place(index) = record;
}

static void check_place(size_t index)
{
    CHECK(!serials[index] || record_intact(*place(index), serials[index]));
}

static void check_places(void)
{
    read_hidden(&xored);
    for (size_t i = 0; i < PLACES; i++)
        check_place(i);
}

static void fill_next_place(struct record *record)
{
    if (last_serial < HELD)
        keep_in(last_serial, record);
}

/* They come when the leak is well known, so none is among its oldest blocks. */
CASE(filled_once)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 2)
            make_hidden(&xored, HOLDERS);
        leak_round(hidden_count ? fill_next_place : NULL);
        check_places();
    }
    conclude(BOUND_MIB);
}

static void exchange(size_t one, size_t other)
{
    struct record *record = *place(one);
    const uint64_t serial = serials[one];
    *place(one) = *place(other);
    serials[one] = serials[other];
    *place(other) = record;
    serials[other] = serial;
    check_place(one);
}

/* From one hidden block to another, and between a hidden block and a visible place. */
static void shuffle(struct record *record)
{
    if (next_random(&seed) % 8 == 0)
        keep_in(next_random(&seed) % PLACES, record);
    for (int i = 0; i < 4; i++) {
        const size_t hidden = next_random(&seed) % HELD;
        exchange(hidden, next_random(&seed) % HELD);
        exchange(hidden, HELD + next_random(&seed) % (PLACES - HELD));
    }
}

static void replace_held(struct record *record)
{
    keep_in(next_random(&seed) % HELD, record);
}

static bool has_reclaimed(void)
{
    void (*get)(struct gleaner_stats *) =
        (void (*)(struct gleaner_stats *))dlsym(RTLD_DEFAULT, "gleaner_get_stats");
    struct gleaner_stats stats = {0};
    if (get)
        get(&stats);
    return stats.reclaimed_bytes;
}

static void empty_holders(void)
{
    for (size_t i = 0; i < HELD; i++) {
        *place(i) = NULL;
        serials[i] = 0;
    }
}

/* Nothing is shown until the leak is proven and the holders are known to hide, or the leak's own
 * site would be spared for good. */
CASE(moved_in_and_out)
{
    CHECK(in_the_heap = calloc(VISIBLE, sizeof(void *)));
    make_hidden(&xored, HOLDERS);
    for (int round = 0; round < ROUNDS && !has_reclaimed(); round++) {
        leak_round(replace_held);
        check_places();
    }
    empty_holders();
    for (int round = 0; round < ROUNDS / 2; round++) {
        leak_round(shuffle);
        check_places();
    }
    conclude(BOUND_MIB);
}

static void hide_the_first(struct record *record)
{
    if (hidden_count < VISIBLE) {
        record_fill(record, hidden_count);
        xored.put(hidden_count++, record);
    }
}

/* Nothing holds these. They stay because they are among the oldest that their site has lost, which
 * one that a cycle saw being read would not be. */
CASE(none_but_their_age)
{
    for (int round = 0; round < ROUNDS; round++)
        leak_round(hide_the_first);
    read_hidden(&xored);
    conclude(BOUND_MIB);
}

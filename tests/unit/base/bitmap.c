/* Bitmaps against an array of booleans. */
#include <pthread.h>

#include "../support/random.h"
#include "../support/tap.h"

#include "base/bitmap.h"

enum { WORDS = 5, BITS = WORDS * WORD_BITS, TRIALS = 50000 };

static bitmap_word bits[WORDS];
static bool model[BITS];
static struct random source;

/* Often at the edge of a word, or next to it. */
static size_t random_index(void)
{
    if (random_below(&source, 2))
        return random_below(&source, BITS + 1);
    const size_t edge = random_below(&source, WORDS + 1) * WORD_BITS;
    return (edge + BITS + random_below(&source, 3)) % (BITS + 1);
}

static struct run random_run(void)
{
    const size_t one = random_index(), other = random_index();
    return one < other ? (struct run){one, other} : (struct run){other, one};
}

static void change_both(void)
{
    const struct run run = random_run();
    const bool value = random_below(&source, 2);
    bitmap_fill(bits, run.first, run.end, value);
    for (size_t i = run.first; i < run.end; i++)
        model[i] = value;

    const size_t index = random_below(&source, BITS);
    CHECK_EQUAL(bitmap_claim(bits, index), !model[index]);
    model[index] = true;
}

static size_t find_in_model(size_t first, size_t end, bool value)
{
    while (first < end && model[first] != value)
        first++;
    return first;
}

static void compare_searches(struct run within, bool value)
{
    size_t start = within.end;
    while (start > within.first && model[start - 1] == value)
        start--;
    CHECK_EQUAL(bitmap_run_start(bits, within.first, within.end, value), start);

    struct run run = {.end = within.first};
    for (size_t from = within.first;; from = run.end) {
        const size_t first = find_in_model(from, within.end, value);
        CHECK_EQUAL(bitmap_find(bits, from, within.end, value), first);
        CHECK_EQUAL(bitmap_next_run(bits, &run, within.end, value), first < within.end);
        if (first == within.end)
            return;
        CHECK_EQUAL(run.first, first);
        CHECK_EQUAL(run.end, find_in_model(first, within.end, !value));
    }
}

static void follows_model(void)
{
    source = random_seeded(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        change_both();
        const struct run run = random_run();
        size_t count = 0;
        for (size_t i = 0; i < BITS; i++) {
            CHECK_EQUAL(bitmap_get(bits, i), model[i]);
            count += model[i] && i >= run.first && i < run.end;
        }
        CHECK_EQUAL(bitmap_count(bits, run.first, run.end), count);
        compare_searches(run, false);
        compare_searches(run, true);
    }
}

enum { CONTESTED_BITS = 1 << 23 };
static bitmap_word contested[CONTESTED_BITS / WORD_BITS];

static void *claim_all(void *wins)
{
    for (size_t i = 0; i < CONTESTED_BITS; i++)
        *(size_t *)wins += bitmap_claim(contested, i);
    return NULL;
}

/* The thread that is behind only reads, and so catches up. */
static void each_claim_has_one_winner(void)
{
    size_t mine = 0, theirs = 0;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, claim_all, &theirs) == 0);
    claim_all(&mine);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK_EQUAL(mine + theirs, CONTESTED_BITS);
}

int main(void)
{
    test(follows_model, "filling, claiming, counting and searching agree with the model");
    test(each_claim_has_one_winner, "of two threads that claim a bit, exactly one wins");
    return tests_done();
}

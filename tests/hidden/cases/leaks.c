/* Leaks that are hard to pin on a site, and must be contained all the same. Nothing is hidden. */
#include "../../programs/support/system.h"
#include "../records.h"

static uint64_t seed = 0x2545f4914f6cdd1d;

static size_t leak_total(void)
{
    return ROUNDS * round_bytes();
}

CASE(from_one_place)
{
    read_while_leaking(&in_the_open);
}

/* clang-format off */
#define TEN(each, n) \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) \
    each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define HUNDRED(each, n) \
    TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4) \
    TEN(each, n##5) TEN(each, n##6) TEN(each, n##7) TEN(each, n##8) TEN(each, n##9)
#define EACH_LOSER(each) HUNDRED(each, 1) HUNDRED(each, 2) HUNDRED(each, 3)
/* clang-format on */

/* Each has a number of its own, or the compiler would fold them into one. */
#define DEFINE_LOSER(number)                            \
    NAMED static void lose_##number(void)               \
    {                                                   \
        struct record *record = malloc(sizeof *record); \
        CHECK(record);                                  \
        record_fill(record, number);                    \
    }
#define NAME_LOSER(number) lose_##number,

EACH_LOSER(DEFINE_LOSER)
static void (*const losers[])(void) = {EACH_LOSER(NAME_LOSER)};

CASE(from_300_functions_in_turn)
{
    const size_t count = leak_total() / sizeof(struct record);
    for (size_t i = 0; i < count; i++)
        losers[i % COUNT_OF(losers)]();
    conclude(BOUND_MIB);
}

/* Each loses 1.3 MiB, and is never called again. */
CASE(from_300_functions_one_after_another)
{
    const size_t count = leak_total() / sizeof(struct record);
    for (size_t i = 0; i < count; i++)
        losers[i * COUNT_OF(losers) / count]();
    conclude(BOUND_MIB);
}

/* Each level is another site. NOLINTNEXTLINE(misc-no-recursion) */
NAMED static void descend(size_t levels)
{
    struct record *record = xmalloc(sizeof *record);
    record_fill(record, levels);
    if (levels > 1)
        descend(levels - 1);
    CHECK(record_intact(record, levels));
}

CASE(from_recursive_code)
{
    for (size_t done = 0, total = leak_total(); done < total;) {
        const size_t levels = 1 + next_random(&seed) % 500;
        descend(levels);
        done += levels * sizeof(struct record);
    }
    conclude(BOUND_MIB);
}

/* All the heads together come to 100 KiB, which is within any allowance. */
CASE(small_heads_that_hold_large_buffers)
{
    for (size_t left = leak_total() / LARGE_BYTES; left; left--) {
        void *volatile *head = xmalloc(16);
        *head = large_block();
    }
    conclude(BOUND_MIB);
}

static struct record *volatile front, *volatile back;

NOINLINE static void pass_through_queue(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        struct record *node = xmalloc(sizeof *node);
        record_fill(node, i);
        if (back)
            back->slot[0] = node;
        else
            front = node;
        back = node;
        if (i >= FEW) {
            CHECK(record_intact(front, i - FEW));
            front = front->slot[0];
        }
    }
}

/* The oldest lost node leads to every later one, so to keep it whole is to keep them all. A stale
 * word on the stack would do the same under any options, hence the scrubbing. */
CASE(a_queue_whose_old_nodes_link_to_the_next)
{
    const size_t count = leak_total() / sizeof(struct record);
    for (size_t i = 0; i < count; i += FEW) {
        pass_through_queue(i, i + FEW);
        scrub_stack();
    }
    conclude(BOUND_MIB);
}

/* Blocks of many sizes are written for a while, and then dropped. One site has both kinds. */
CASE(a_program_that_never_frees)
{
    static struct record *table[FEW];
    for (size_t done = 0, total = leak_total(); done < total;) {
        const size_t index = next_random(&seed) % FEW, busy = next_random(&seed) % FEW;
        const size_t bytes = sizeof(struct record) + next_random(&seed) % 4000;
        CHECK(!table[index] || record_intact(table[index], index));
        table[index] = memset(xmalloc(bytes), 0xee, bytes);
        record_fill(table[index], index);
        if (table[busy])
            table[busy]->stamp[0]++;
        done += bytes;
    }
    conclude(BOUND_MIB);
}

enum { THREADS = 4 };

static void *leak_a_share(void *unused)
{
    for (int round = 0; round < ROUNDS / THREADS; round++)
        leak_round(NULL);
    return unused;
}

CASE(from_several_threads)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = thread_start(leak_a_share, NULL);
    for (size_t i = 0; i < THREADS; i++)
        thread_join(threads[i]);
    conclude(BOUND_MIB);
}

CASE(from_one_thread_after_another)
{
    for (size_t i = 0; i < THREADS; i++)
        thread_join(thread_start(leak_a_share, NULL));
    conclude(BOUND_MIB);
}

static void note_the_first(struct record *record)
{
    if (!hidden_count)
        xored.put(hidden_count++, record);
}

/* The block is one of the site's oldest, and so still there. The program never follows the word. */
CASE(one_stale_word_turns_up)
{
    static struct record *volatile stale;
    for (int round = 0; round < ROUNDS; round++) {
        leak_round(note_the_first);
        if (round == ROUNDS / 4)
            stale = xored.get(0);
    }
    CHECK(stale);
    conclude(BOUND_MIB);
}

/* As old pointers look once a short number has been stored over their low bytes. */
CASE(round_stale_words_turn_up)
{
    enum { WORDS = 8, BYTES = 120 };
    static struct record *volatile stale[WORDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t done = 0; done < round_bytes(); done += BYTES) {
            struct record *block = xmalloc(BYTES);
            block->serial = done;
            if (hidden_count < WORDS && (uintptr_t)block % PAGE == 0)
                xored.put(hidden_count++, block);
        }
        for (size_t i = 0; round == ROUNDS / 4 && i < hidden_count; i++)
            stale[i] = xored.get(i);
    }
    CHECK(stale[WORDS - 1]);
    conclude(BOUND_MIB);
}

/* Seeded random numbers: the high half of a 128-bit multiplicative congruential generator. */
#ifndef GLEANER_TESTS_RANDOM_H
#define GLEANER_TESTS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct random {
    unsigned __int128 state;
};

static inline uint64_t random_word(struct random *random)
{
    random->state *= UINT64_C(0xda942042e4dd58b5);
    return (uint64_t)(random->state >> 64);
}

static inline struct random random_seeded(uint64_t seed)
{
    struct random random = {2 * seed + 1};
    random_word(&random); /* a small seed has not reached the high half yet */
    return random;
}

static inline size_t random_below(struct random *random, size_t bound)
{
    return random_word(random) % bound;
}

#endif

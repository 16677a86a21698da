/* A quick hash of words, for tables and for noticing a change. It withstands no adversary. */
#ifndef GLEANER_BASE_HASH_H
#define GLEANER_BASE_HASH_H

#include <stdint.h>
#include <string.h>

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* For any one word, this maps hashes one to one. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * HASH_MULTIPLIER;
    return hash ^ hash >> 32;
}

static inline uint64_t hash_words(uint64_t hash, const void *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
        hash = hash_word(hash, word);
    }
    return hash;
}

#endif

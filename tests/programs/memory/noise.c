/* Compressed data and measurements hold words that look like tagged pointers into large blocks. */
#include "../support/leak.h"
#include "../support/system.h"

enum { NOISE_MIB = 64, WORDS_PER_MIB = MIB / sizeof(uint64_t) };
#define TAG ((uintptr_t)0x1234 << 48)

static uint64_t state = 88172645463325252;

static uint64_t random_bits(void)
{
    return next_random(&state);
}

/* The bits of a double from 1 to 2. */
static uint64_t measurement(void)
{
    return (uint64_t)0x3ff << 52 | next_random(&state) >> 12;
}

static NOINLINE uint64_t *block_of(size_t mib, uint64_t (*next_word)(void))
{
    uint64_t *block = malloc(mib * MIB);
    CHECK(block);
    for (size_t i = 0; i < mib * WORDS_PER_MIB; i++)
        block[i] = next_word();
    return block;
}

static void lose_blocks(size_t count, size_t mib, uint64_t (*next_word)(void))
{
    while (count-- && memory_verdict() == 0)
        block_of(mib, next_word);
}

static uint64_t *volatile noise;

CASE(random_bits_beside_large_leaks)
{
    noise = block_of(NOISE_MIB, random_bits);
    bound_mib = 400;
    lose_blocks(256, 16, random_bits);
}

CASE(measurements_beside_large_leaks)
{
    noise = block_of(NOISE_MIB, measurement);
    bound_mib = 400;
    lose_blocks(64, 16, measurement);
}

/* The oldest block has its only pointer in the midst of the noise, and looks like any accident. */
CASE(pointer_amid_the_noise)
{
    const uintptr_t disguise = TAG + 3 * MIB;
    noise = block_of(NOISE_MIB, random_bits);
    noise[12345] = (uintptr_t)memset(malloc(4 * MIB), 7, 4 * MIB) + disguise;
    scrub_stack();
    bound_mib = 400;
    lose_blocks(64, 16, random_bits);
    CHECK(is_filled((void *)(noise[12345] - disguise), 7, 4 * MIB));
}

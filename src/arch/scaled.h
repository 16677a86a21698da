/* Searches eight words at once for the numbers of a narrow range, shifted left by any of eight
 * amounts. Converted to float, the shifts of a number differ in the exponent alone. */
#ifndef GLEANER_ARCH_SCALED_H
#define GLEANER_ARCH_SCALED_H

#include <float.h>

#include "arch/peek.h"

enum { SCALED_SHIFTS = 8 };

/* Its origin is fixed, while its size may differ from one search to the next. */
struct scaled_range {
    __m128i origin; /* the float of its upper half, in each lane */
    uintptr_t lost; /* with its lower half */
    unsigned step;  /* a mantissa counts in units of 2 to this power */
};

struct scaled_search {
    __m128i origin, steps;
};

/* The range must begin at 2^32 or above, and end by the next power of two and by 2^49. */
static inline struct scaled_range scaled_range_from(uintptr_t start)
{
    const __m128 origin = _mm_cvtepi32_ps(_mm_set1_epi32((int)(start >> 32)));
    return (struct scaled_range){_mm_castps_si128(origin), (uint32_t)start,
                                 (unsigned)(64 - __builtin_clzl(start) - FLT_MANT_DIG)};
}

static inline struct scaled_search scaled_search_in(const struct scaled_range *range, size_t size)
{
    const int steps = (int)((range->lost + size) >> range->step) + 1;
    return (struct scaled_search){range->origin, _mm_set1_epi32(steps)};
}

/* The top byte is dropped to keep the conversion exact. This also runs on the program's threads,
 * where an inexact one would set a flag that the program can see, or trap. */
static inline __m128i scaled_compare(__m128i one, __m128i other, struct scaled_search search)
{
    const __m128 halves =
        _mm_shuffle_ps(_mm_castsi128_ps(one), _mm_castsi128_ps(other), _MM_SHUFFLE(3, 1, 3, 1));
    const __m128i exact = _mm_castps_si128(halves) & _mm_set1_epi32((1 << FLT_MANT_DIG) - 1);
    const __m128i distance = _mm_sub_epi32(_mm_castps_si128(_mm_cvtepi32_ps(exact)), search.origin);
    const int all_but_shift = INT32_MAX & ~((SCALED_SHIFTS - 1) << (FLT_MANT_DIG - 1));
    return _mm_cmpgt_epi32(search.steps, distance & _mm_set1_epi32(all_but_shift));
}

/* Sets bit 2i + 1 if word i may be a number in the range, shifted left by 0 to 7 bits with anything
 * shifted in. It judges by bits 32 to 55 alone. The even bits repeat the odd ones. */
static inline unsigned scaled_matches(const struct line *line, struct scaled_search search)
{
    return (unsigned)_mm_movemask_epi8(
        _mm_packs_epi32(scaled_compare(line->parts[0], line->parts[1], search),
                        scaled_compare(line->parts[2], line->parts[3], search)));
}

#endif

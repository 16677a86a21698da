/* Finds the words in a range of memory that might point into the heap.
 *
 * An aligned word may carry a tag in its top 17 bits. An unaligned one counts only if all 64 bits
 * match: both liberties at once would let random data pin the heap. Either kind has the heap's
 * signature in byte 5, so one vector search for that byte finds both. The same pass looks for the
 * words that glibc has mangled (mark/mangled.h), and may look for those that a runtime has encoded
 * (mark/encoded.h). */
#ifndef GLEANER_MARK_SCAN_H
#define GLEANER_MARK_SCAN_H

#include "arch/peek.h"
#include "base/compiler.h"
#include "heap/sightings.h"
#include "mark/encoded.h"
#include "mark/mangled.h"
#include "mark/noise.h"

enum { SCAN_LINE = PEEK_LINE, SCAN_OVERLAP = PEEK_OVERLAP };

/* The bytes of a word that follow its signature. */
enum { SCAN_TAIL = sizeof(uintptr_t) - 1 - SIGNATURE_BYTE };

/* How a tagged or unaligned word that points deep into a large block is read. */
enum reading {
    READING_GENEROUS, /* as a pointer, unless it is in doubt (mark/noise.h) */
    READING_STRICT, /* as an accident past the first MiB, since it would hide the worst of leaks */
    READING_THOROUGH, /* generously; and pointers in integers count too (mark/encoded.h) */
};

/* For start-up, after heap_init. */
void scan_init(enum reading reading);

/* Changes the reading. Only while nothing is being scanned, and between cycles. */
void scan_choose(enum reading reading);

/* Whether a tagged or unaligned word that points into a large block counts. */
bool scan_believes(uintptr_t place, uintptr_t word);

/* Visits the words whose signature bytes are at `vector` plus the set bits of `matches`. */
static inline __attribute__((always_inline)) void scan_matches(uintptr_t vector, uint64_t matches,
                                                               candidate_visitor visit, void *data)
{
    for (; matches; matches &= matches - 1) {
        uintptr_t place = vector + lowest_bit(matches) - SIGNATURE_BYTE, word;
        if (!peek_word(place, &word))
            continue;
        sightings_note(word);
        const bool is_aligned = place % sizeof word == 0;
        const uintptr_t address = LIKELY(is_aligned) ? without_tag(word) : word;
        if (UNLIKELY(!heap_contains(address))) {
            if (UNLIKELY(heap_offset(address) < HEAP_CAPACITY))
                noise_count_accident();
        } else if (LIKELY(is_aligned && address == word) || unit_at(address).class != CLASS_LARGE ||
                   scan_believes(place, word)) {
            visit((struct candidate){address}, data);
        }
    }
}

/* Of the line at `vector`, the signature bytes of the words that lie wholly inside the range. */
static inline uint64_t scan_mask(struct range range, uintptr_t vector)
{
    const uintptr_t first = range.start + SIGNATURE_BYTE;
    const uintptr_t end = range.end - SCAN_TAIL;
    uint64_t mask = end <= vector ? 0 : ~(uint64_t)0;
    if (first > vector)
        mask = first - vector < SCAN_LINE ? mask << (first - vector) : 0;
    if (end > vector && end - vector < SCAN_LINE)
        mask &= bit_in_word(end - vector) - 1;
    return mask;
}

static inline uint8_t scan_signature(void)
{
    return (uint8_t)(heap.base >> (8 * SIGNATURE_BYTE));
}

/* Visits the candidates that lie wholly inside `range`, from `from` on. Returns the address in the
 * first page that could not be read, or else one at or past the end. */
static inline __attribute__((always_inline)) uintptr_t
scan_until_fault(struct range range, uintptr_t from, candidate_visitor visit, void *data)
{
    const struct line_search search = {scan_signature(), mangled_signature()};
    const bool is_thorough = encoded.is_wanted;
    const struct scaled_search integers = encoded_search();
    uintptr_t line = align_down(from, SCAN_LINE);
    for (; line < range.end; line += SCAN_LINE) {
        struct line_findings found;
        if (UNLIKELY(!peek_line(line, line > from, search, &found)))
            break;
        const unsigned suspects = is_thorough ? scaled_matches(&found.read, integers) : 0;
        if (UNLIKELY(suspects))
            encoded_scan(range, line, suspects, visit, data);
        if (UNLIKELY(found.has_pair))
            mangled_scan(range, range_at(line - 1, SCAN_LINE), visit, data);
        if (!found.matches)
            continue;
        if (line < range.start + SIGNATURE_BYTE || line + SCAN_LINE + SCAN_TAIL > range.end)
            found.matches &= scan_mask(range, line);
        scan_matches(line, found.matches, visit, data);
    }
    return line;
}

/* The same as libgc reads memory, which is all that guests need: only whole, aligned addresses
 * count. Since most of their words are such, it looks at each and does without the search. */
static inline __attribute__((always_inline)) uintptr_t
scan_words_until_fault(struct range range, uintptr_t from, candidate_visitor visit, void *data)
{
    const struct range all = heap_range();
    uintptr_t word;
    for (uintptr_t place = align_up(max_size(from, range.start), sizeof word);
         place + sizeof word <= range.end; place += sizeof word) {
        if (UNLIKELY(!peek_word(place, &word)))
            return place;
        if (word - all.start >= HEAP_CAPACITY)
            continue;
        sightings_note(word);
        if (LIKELY(word < all.end))
            visit((struct candidate){word}, data);
    }
    return range.end;
}

/* And with the search, for a range that may be long. */
static inline __attribute__((always_inline)) uintptr_t
scan_aligned_until_fault(struct range range, uintptr_t from, candidate_visitor visit, void *data)
{
    const uint64_t of_aligned_words = UINT64_MAX / UINT8_MAX << SIGNATURE_BYTE;
    uintptr_t line = min_size(align_up(max_size(from, range.start), SCAN_LINE), range.end);
    const uintptr_t stop =
        scan_words_until_fault((struct range){range.start, line}, from, visit, data);
    if (UNLIKELY(stop < line))
        return stop;
    for (; line + SCAN_LINE <= range.end; line += SCAN_LINE) {
        uint64_t matches;
        struct line read;
        if (UNLIKELY(!peek_matches(line, SCAN_LINE, scan_signature(), &matches, &read)))
            return line;
        if (matches & of_aligned_words)
            scan_words_until_fault(range_at(line, SCAN_LINE), line, visit, data);
    }
    return scan_words_until_fault(range, line, visit, data);
}

/* As scan_until_fault, for a slot of at most a line, which is too short for the registers that
 * setjmp saves. Returns false, having visited none, if it cannot. */
static inline __attribute__((always_inline)) bool
scan_short_slot(struct range slot, candidate_visitor visit, void *data)
{
    uint64_t matches;
    struct line read;
    if (!peek_matches(slot.start, range_size(slot), scan_signature(), &matches, &read))
        return false;
    const unsigned suspects = encoded.is_wanted ? scaled_matches(&read, encoded_search()) : 0;
    if (UNLIKELY(suspects))
        encoded_scan(slot, slot.start, suspects, visit, data);
    const size_t end = range_size(slot) - SCAN_TAIL;
    scan_matches(slot.start, matches & (bit_in_word(end) - bit_in_word(SIGNATURE_BYTE)), visit,
                 data);
    return true;
}

/* The same but for mangled and encoded words, in the first part of a slot that is sure to be
 * readable. */
static inline __attribute__((always_inline)) void
scan_plain_pointers(struct range part, candidate_visitor visit, void *data)
{
    enum { STEP = 2 * sizeof(__m128i) };
    for (uintptr_t place = part.start; place < part.end; place += STEP) {
        const __m128i *vectors = (const __m128i *)place;
        uint64_t matches = peek_compare(vectors[0], scan_signature());
        if (place + sizeof *vectors < part.end)
            matches |= peek_compare(vectors[1], scan_signature()) << sizeof *vectors;
        if (matches)
            scan_matches(place, matches & scan_mask(part, place), visit, data);
    }
}

/* In a block this big, it pays to skip pages that were never touched. */
#define SPARSE_BYTES MIB

/* For work other than marking, by the marker or a busy thread: visits the candidates in a block's
 * readable pages. */
void scan_block(struct range block, candidate_visitor visit, void *data);

#endif

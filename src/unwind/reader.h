/* Reads the numbers of DWARF's formats from memory that may be damaged or gone. After the first
 * failure every read gives 0, so a caller checks once, at the end. The rules of peek.h apply. */
#ifndef GLEANER_UNWIND_READER_H
#define GLEANER_UNWIND_READER_H

#include "base/range.h"

struct reader {
    struct range rest;
    bool failed;
};

static inline bool reader_has_more(const struct reader *reader)
{
    return !reader->failed && !range_is_empty(reader->rest);
}

/* Passes over some bytes, and returns them. */
struct range reader_take(struct reader *reader, uint64_t bytes);

/* Little-endian numbers of one to eight bytes. */
uint64_t reader_unsigned(struct reader *reader, size_t bytes);
int64_t reader_signed(struct reader *reader, size_t bytes);

/* Numbers of any length, with seven bits to the byte. */
uint64_t reader_uleb128(struct reader *reader);
int64_t reader_sleb128(struct reader *reader);

/* A number in the form that the low four bits of one of the DW_EH_PE encodings name. */
uintptr_t reader_encoded(struct reader *reader, uint64_t encoding);

#endif

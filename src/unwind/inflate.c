#include "unwind/inflate.h"

#include <string.h>

#include "base/compiler.h"

enum { LONGEST_CODE = 15, END_OF_BLOCK = 256, LITERAL_SYMBOLS = 288, DISTANCE_SYMBOLS = 32 };
enum { BLOCK_STORED, BLOCK_FIXED, BLOCK_DYNAMIC };

struct stream {
    const uint8_t *input;
    uint8_t *output;
    size_t bits_read, input_bits, written, output_bytes;
    bool failed;
};

/* A canonical Huffman code: those of one length are consecutive, in the order of their symbols. */
struct code {
    uint16_t count_of_length[LONGEST_CODE + 1];
    uint16_t symbols[LITERAL_SYMBOLS]; /* in the order of their codes */
};

static bool require(struct stream *stream, bool condition)
{
    stream->failed = stream->failed || !condition;
    return !stream->failed;
}

static size_t read_bits(struct stream *stream, size_t count)
{
    size_t value = 0;
    if (require(stream, count <= stream->input_bits - stream->bits_read))
        for (size_t i = 0; i < count; i++, stream->bits_read++)
            value |= (size_t)(stream->input[stream->bits_read / 8] >> stream->bits_read % 8 & 1)
                     << i;
    return value;
}

static void write_byte(struct stream *stream, size_t byte)
{
    if (require(stream, stream->written < stream->output_bytes))
        stream->output[stream->written++] = (uint8_t)byte;
}

static void build_code(struct code *code, const uint8_t *lengths, size_t count)
{
    *code = (struct code){0};
    for (size_t length = 1, used = 0; length <= LONGEST_CODE; length++)
        for (size_t symbol = 0; symbol < count; symbol++)
            if (lengths[symbol] == length) {
                code->count_of_length[length]++;
                code->symbols[used++] = (uint16_t)symbol;
            }
}

/* `rank` is the place of the bits so far among all of their length that no shorter code begins. */
static size_t read_symbol(struct stream *stream, const struct code *code)
{
    for (size_t length = 1, rank = 0, shorter = 0; length <= LONGEST_CODE; length++) {
        const size_t count = code->count_of_length[length];
        rank = 2 * rank + read_bits(stream, 1);
        if (rank < count)
            return code->symbols[shorter + rank];
        rank -= count;
        shorter += count;
    }
    stream->failed = true;
    return 0;
}

/* The symbols for lengths and for distances count up in groups, each with one more extra bit than
 * the last. The first two groups have none. */
static size_t read_quantity(struct stream *stream, size_t symbol, size_t group)
{
    if (symbol < group)
        return symbol;
    const size_t extra_bits = symbol / group - 1;
    return ((group + symbol % group) << extra_bits) + read_bits(stream, extra_bits);
}

static void repeat_output(struct stream *stream, size_t symbol, const struct code *distances)
{
    enum { SHORTEST = 3, LONGEST = 258, SYMBOL_OF_LONGEST = 285 };
    size_t length = symbol == SYMBOL_OF_LONGEST
                        ? LONGEST
                        : SHORTEST + read_quantity(stream, symbol - (END_OF_BLOCK + 1), 4);
    const size_t distance = 1 + read_quantity(stream, read_symbol(stream, distances), 2);
    while (length-- && require(stream, distance <= stream->written))
        write_byte(stream, stream->output[stream->written - distance]);
}

/* `lengths` has those of the code for literals, and then those of the code for distances. */
static void expand_block(struct stream *stream, const uint8_t *lengths, size_t literal_count,
                         size_t distance_count)
{
    struct code literals, distances;
    build_code(&literals, lengths, literal_count);
    build_code(&distances, lengths + literal_count, distance_count);
    for (size_t symbol;
         !stream->failed && (symbol = read_symbol(stream, &literals)) != END_OF_BLOCK;)
        if (symbol < END_OF_BLOCK)
            write_byte(stream, symbol);
        else
            repeat_output(stream, symbol, &distances);
}

static void expand_fixed_block(struct stream *stream)
{
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    memset(lengths, 8, LITERAL_SYMBOLS);
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    memset(lengths + LITERAL_SYMBOLS, 5, DISTANCE_SYMBOLS);
    expand_block(stream, lengths, LITERAL_SYMBOLS, DISTANCE_SYMBOLS);
}

/* The lengths are themselves in a code, whose last three symbols stand for runs. */
static void read_lengths(struct stream *stream, uint8_t *lengths, size_t count)
{
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    enum { RUN_OF_LAST = 16, SHORT_RUN_OF_ZEROS, LONG_RUN_OF_ZEROS };
    uint8_t own_lengths[COUNT_OF(order)] = {0};
    for (size_t i = 0, given = 4 + read_bits(stream, 4); i < given; i++)
        own_lengths[order[i]] = (uint8_t)read_bits(stream, 3);
    struct code code;
    build_code(&code, own_lengths, COUNT_OF(own_lengths));

    for (size_t done = 0, run; done < count; done += run) {
        const size_t symbol = read_symbol(stream, &code);
        size_t length = symbol < RUN_OF_LAST ? symbol : 0;
        if (symbol == RUN_OF_LAST && require(stream, done > 0))
            length = lengths[done - 1];
        run = symbol == LONG_RUN_OF_ZEROS    ? 11 + read_bits(stream, 7)
              : symbol == SHORT_RUN_OF_ZEROS ? 3 + read_bits(stream, 3)
              : symbol == RUN_OF_LAST        ? 3 + read_bits(stream, 2)
                                             : 1;
        if (!require(stream, run <= count - done))
            return;
        memset(lengths + done, (int)length, run);
    }
}

static void expand_dynamic_block(struct stream *stream)
{
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    const size_t literal_count = 257 + read_bits(stream, 5);
    const size_t distance_count = 1 + read_bits(stream, 5);
    read_lengths(stream, lengths, literal_count + distance_count);
    expand_block(stream, lengths, literal_count, distance_count);
}

static void copy_stored_block(struct stream *stream)
{
    stream->bits_read = align_up(stream->bits_read, 8);
    size_t length = read_bits(stream, 16);
    require(stream, (length ^ read_bits(stream, 16)) == UINT16_MAX);
    while (length-- && !stream->failed)
        write_byte(stream, read_bits(stream, 8));
}

/* The checksum at the end is not read: whoever uses a debug section must distrust it anyway. */
bool inflate_zlib(struct range input, struct range output)
{
    enum { METHOD_DEFLATE = 8, NEEDS_DICTIONARY = 0x20 };
    struct stream stream = {.input = (const uint8_t *)input.start,
                            .output = (uint8_t *)output.start,
                            .input_bits = 8 * range_size(input),
                            .output_bytes = range_size(output)};
    require(&stream, (read_bits(&stream, 8) & 0x0f) == METHOD_DEFLATE);
    require(&stream, !(read_bits(&stream, 8) & NEEDS_DICTIONARY));
    for (bool is_last = false; !is_last && !stream.failed;) {
        is_last = read_bits(&stream, 1);
        const size_t kind = read_bits(&stream, 2);
        if (kind == BLOCK_STORED)
            copy_stored_block(&stream);
        else if (kind == BLOCK_FIXED)
            expand_fixed_block(&stream);
        else if (require(&stream, kind == BLOCK_DYNAMIC))
            expand_dynamic_block(&stream);
    }
    return !stream.failed && stream.written == stream.output_bytes;
}

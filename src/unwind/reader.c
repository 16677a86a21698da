#include "unwind/reader.h"

#include <dwarf.h>

#include "arch/peek.h"

struct range reader_take(struct reader *reader, uint64_t bytes)
{
    struct range *rest = &reader->rest;
    if (reader->failed || rest->start > rest->end || bytes > range_size(*rest)) {
        reader->failed = true;
        return (struct range){0};
    }
    rest->start += bytes;
    return (struct range){rest->start - bytes, rest->start};
}

/* The aligned word around a byte lies in the same page. */
static uint64_t next_byte(struct reader *reader)
{
    const uintptr_t address = reader_take(reader, 1).start;
    uintptr_t word = 0;
    reader->failed = reader->failed || !peek_word(align_down(address, sizeof word), &word);
    return reader->failed ? 0 : (word >> (address % sizeof word * 8)) & 0xff;
}

static int64_t extend_sign(uint64_t value, size_t bits)
{
    return bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

uint64_t reader_unsigned(struct reader *reader, size_t bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value |= next_byte(reader) << (8 * i);
    return reader->failed ? 0 : value;
}

int64_t reader_signed(struct reader *reader, size_t bytes)
{
    return extend_sign(reader_unsigned(reader, bytes), 8 * bytes);
}

static uint64_t read_leb128(struct reader *reader, size_t *bits)
{
    uint64_t value = 0, byte;
    do {
        byte = next_byte(reader);
        value |= *bits < 64 ? (byte & 0x7f) << *bits : 0;
        *bits += 7;
    } while (byte & 0x80);
    return reader->failed ? 0 : value;
}

uint64_t reader_uleb128(struct reader *reader)
{
    return read_leb128(reader, &(size_t){0});
}

int64_t reader_sleb128(struct reader *reader)
{
    size_t bits = 0;
    const uint64_t value = read_leb128(reader, &bits);
    return extend_sign(value, bits);
}

uintptr_t reader_encoded(struct reader *reader, uint64_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
        return reader_uleb128(reader);
    case DW_EH_PE_sleb128:
        return (uintptr_t)reader_sleb128(reader);
    case DW_EH_PE_udata2:
        return reader_unsigned(reader, 2);
    case DW_EH_PE_sdata2:
        return (uintptr_t)reader_signed(reader, 2);
    case DW_EH_PE_udata4:
        return reader_unsigned(reader, 4);
    case DW_EH_PE_sdata4:
        return (uintptr_t)reader_signed(reader, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return reader_unsigned(reader, 8);
    default:
        reader->failed = true;
        return 0;
    }
}

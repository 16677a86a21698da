/* Finds and parses entries. cfi_program.c runs the instructions in them. */
#include "unwind/cfi.h"

#include <dwarf.h>

#include "unwind/cfi_program.h"

/* What both kinds of entry begin with. A function's entry (FDE) refers to a common one (CIE). */
struct header {
    struct reader body;
    size_t next, common; /* offsets in the section */
    bool is_common;
};

static struct header read_header(const struct cfi_section *section, size_t entry)
{
    struct reader reader = {.rest = section->bytes};
    reader_take(&reader, entry);
    uint64_t length = reader_unsigned(&reader, 4);
    const bool is_wide = length == UINT32_MAX;
    if (is_wide)
        length = reader_unsigned(&reader, 8);

    struct header header = {.body.rest = reader_take(&reader, length)};
    header.next = reader.rest.start - section->bytes.start;
    if (section->is_debug_frame) {
        header.common = reader_unsigned(&header.body, is_wide ? 8 : 4);
        header.is_common = header.common == (is_wide ? UINT64_MAX : UINT32_MAX);
    } else {
        const size_t distance = reader_unsigned(&header.body, 4);
        header.common = header.next - length - distance;
        header.is_common = distance == 0;
    }
    return header;
}

/* Each letter stands for some of the data. Their total length lets us stop at an unknown one. */
static bool read_augmentation(struct reader letters, struct reader data, struct cfi_entry *entry)
{
    for (;;) {
        switch (reader_unsigned(&letters, 1)) {
        case 'R':
            entry->encoding = reader_unsigned(&data, 1);
            break;
        case 'P': /* the personality routine */
            reader_encoded(&data, reader_unsigned(&data, 1));
            break;
        case 'L': /* the encoding of that routine's data */
            reader_take(&data, 1);
            break;
        case 'S':
            entry->is_signal_frame = true;
            break;
        default:
            return !data.failed;
        }
    }
}

static bool read_common_entry(const struct cfi_section *section, size_t offset,
                              struct cfi_entry *entry)
{
    struct header header = read_header(section, offset);
    struct reader *body = &header.body;
    const uint64_t version = reader_unsigned(body, 1);
    struct reader letters = *body;
    while (reader_unsigned(body, 1))
        continue;
    if (version == 4)
        reader_take(body, 2); /* the sizes of an address and of a segment selector */
    entry->code_factor = reader_uleb128(body);
    entry->data_factor = (uint64_t)reader_sleb128(body);
    const uint64_t return_column = version == 1 ? reader_unsigned(body, 1) : reader_uleb128(body);

    struct reader data = {0};
    entry->is_augmented = reader_unsigned(&(struct reader){.rest = letters.rest}, 1) == 'z';
    if (entry->is_augmented) {
        reader_take(&letters, 1);
        data.rest = reader_take(body, reader_uleb128(body));
    }
    entry->initial_instructions = body->rest;
    return !body->failed && header.is_common && version <= 4 &&
           return_column == CFI_RETURN_ADDRESS && read_augmentation(letters, data, entry);
}

static bool read_function_entry(const struct cfi_section *section, struct header header,
                                struct cfi_entry *entry)
{
    struct reader *body = &header.body;
    *entry = (struct cfi_entry){.section = section, .encoding = DW_EH_PE_absptr};
    if (body->failed || header.is_common || !read_common_entry(section, header.common, entry))
        return false;
    entry->code.start = cfi_read_address(entry, body);
    entry->code.end = entry->code.start + reader_encoded(body, entry->encoding);
    if (entry->is_augmented)
        reader_take(body, reader_uleb128(body));
    entry->instructions = body->rest;
    return !body->failed;
}

void cfi_visit(const struct cfi_section *section, cfi_visitor visit, void *data)
{
    for (size_t offset = 0;;) {
        const struct header header = read_header(section, offset);
        struct cfi_entry entry;
        if (header.body.failed)
            return;
        if (read_function_entry(section, header, &entry))
            visit(entry.code, offset, data);
        offset = header.next;
    }
}

bool cfi_read_row(const struct cfi_section *section, size_t entry, uintptr_t address,
                  struct cfi_row *row)
{
    struct cfi_entry parsed;
    return read_function_entry(section, read_header(section, entry), &parsed) &&
           range_contains(parsed.code, address) && cfi_run_program(&parsed, address, row);
}

/* The index is a sorted table of pairs, each a function and its entry, as distances from the
 * start of the index. */
enum { FUNCTION_COLUMN, ENTRY_COLUMN, COLUMNS, CELL_BYTES = 4 };

static uintptr_t read_cell(struct reader table, uintptr_t index, size_t pair, size_t column)
{
    reader_take(&table, (pair * COLUMNS + column) * CELL_BYTES);
    return index + (uintptr_t)reader_signed(&table, CELL_BYTES);
}

bool cfi_find_row(uintptr_t index, uintptr_t address, struct cfi_row *row)
{
    /* Nothing that is loaded says where .eh_frame ends, so its section is all of memory. */
    static const struct cfi_section memory = {.bytes = {0, (uintptr_t)1 << ADDRESS_BITS}};
    struct reader reader = {.rest = {index, memory.bytes.end}};
    const uint64_t version = reader_unsigned(&reader, 1);
    const uint64_t frames_encoding = reader_unsigned(&reader, 1);
    const uint64_t count_encoding = reader_unsigned(&reader, 1);
    const uint64_t cell_encoding = reader_unsigned(&reader, 1);
    reader_encoded(&reader, frames_encoding);
    size_t low = 0, high = reader_encoded(&reader, count_encoding);
    if (version != 1 || cell_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || !high)
        return false;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (read_cell(reader, index, middle, FUNCTION_COLUMN) <= address)
            low = middle;
        else
            high = middle;
    }
    return cfi_read_row(&memory, read_cell(reader, index, low, ENTRY_COLUMN), address, row);
}

#include "unwind/cfi_program.h"

#include <dwarf.h>

#include "base/compiler.h"

/* Compilers remember one row at a time, around an epilogue. */
enum { MOST_REMEMBERED_ROWS = 4 };

struct machine {
    const struct cfi_entry *entry;
    struct reader code;
    uintptr_t location; /* the first address that `row` holds for */
    struct cfi_row row, initial, remembered[MOST_REMEMBERED_ROWS];
    size_t depth;
};

/* On x86-64 it is either absolute, or relative to its own place. */
uintptr_t cfi_read_address(const struct cfi_entry *entry, struct reader *reader)
{
    const struct cfi_section *section = entry->section;
    const uintptr_t place = section->address + (reader->rest.start - section->bytes.start);
    const uint64_t relation = entry->encoding & 0xf0;
    reader->failed = reader->failed || (relation && relation != DW_EH_PE_pcrel);
    return reader_encoded(reader, entry->encoding) + (relation ? place : 0);
}

static int64_t unsigned_offset(struct machine *machine)
{
    return (int64_t)(reader_uleb128(&machine->code) * machine->entry->data_factor);
}

static int64_t signed_offset(struct machine *machine)
{
    return (int64_t)((uint64_t)reader_sleb128(&machine->code) * machine->entry->data_factor);
}

static struct range expression(struct machine *machine)
{
    return reader_take(&machine->code, reader_uleb128(&machine->code));
}

/* Reads the rest of an instruction that gives the register `number` a rule. */
static struct cfi_rule read_rule(struct machine *machine, uint64_t opcode, uint64_t number)
{
    switch (opcode) {
    case DW_CFA_same_value:
        return (struct cfi_rule){.kind = CFI_UNCHANGED};
    case DW_CFA_undefined:
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    case DW_CFA_offset_extended:
        return (struct cfi_rule){CFI_AT_OFFSET, .offset = unsigned_offset(machine)};
    case DW_CFA_offset_extended_sf:
        return (struct cfi_rule){CFI_AT_OFFSET, .offset = signed_offset(machine)};
    case DW_CFA_val_offset:
        return (struct cfi_rule){CFI_IS_OFFSET, .offset = unsigned_offset(machine)};
    case DW_CFA_val_offset_sf:
        return (struct cfi_rule){CFI_IS_OFFSET, .offset = signed_offset(machine)};
    case DW_CFA_register:
        return (struct cfi_rule){CFI_IS_REGISTER, .base = reader_uleb128(&machine->code)};
    case DW_CFA_expression:
        return (struct cfi_rule){CFI_AT_EXPRESSION, .expression = expression(machine)};
    case DW_CFA_val_expression:
        return (struct cfi_rule){CFI_IS_EXPRESSION, .expression = expression(machine)};
    case DW_CFA_restore_extended:
        return machine->initial.of[min_size(number, CFI_RETURN_ADDRESS)];
    default:
        machine->code.failed = true;
        return (struct cfi_rule){0};
    }
}

/* No frame is found through a vector register, so their rules are dropped. */
static void set_rule(struct machine *machine, uint64_t opcode, uint64_t number)
{
    const struct cfi_rule rule = read_rule(machine, opcode, number);
    if (number < CFI_REGISTERS)
        machine->row.of[number] = rule;
}

static void advance(struct machine *machine, uint64_t distance)
{
    machine->location += distance * machine->entry->code_factor;
}

static void base_cfa_on_register(struct machine *machine)
{
    machine->row.cfa.kind = CFI_IS_REGISTER;
    machine->row.cfa.base = reader_uleb128(&machine->code);
}

static void execute(struct machine *machine, uint64_t opcode)
{
    struct reader *code = &machine->code;
    struct cfi_rule *cfa = &machine->row.cfa;
    switch (opcode) {
    case DW_CFA_nop:
        break;
    case DW_CFA_GNU_args_size:
        reader_uleb128(code);
        break;
    case DW_CFA_set_loc:
        machine->location = cfi_read_address(machine->entry, code);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, reader_unsigned(code, (size_t)1 << (opcode - DW_CFA_advance_loc1)));
        break;
    case DW_CFA_def_cfa:
        base_cfa_on_register(machine);
        cfa->offset = (int64_t)reader_uleb128(code);
        break;
    case DW_CFA_def_cfa_sf:
        base_cfa_on_register(machine);
        cfa->offset = signed_offset(machine);
        break;
    case DW_CFA_def_cfa_register:
        base_cfa_on_register(machine);
        break;
    case DW_CFA_def_cfa_offset:
        cfa->offset = (int64_t)reader_uleb128(code);
        break;
    case DW_CFA_def_cfa_offset_sf:
        cfa->offset = signed_offset(machine);
        break;
    case DW_CFA_def_cfa_expression:
        cfa->kind = CFI_IS_EXPRESSION;
        cfa->expression = expression(machine);
        break;
    case DW_CFA_remember_state:
        code->failed = machine->depth == COUNT_OF(machine->remembered);
        if (!code->failed)
            machine->remembered[machine->depth++] = machine->row;
        break;
    case DW_CFA_restore_state:
        code->failed = machine->depth == 0;
        if (!code->failed)
            machine->row = machine->remembered[--machine->depth];
        break;
    default:
        set_rule(machine, opcode, reader_uleb128(code));
    }
}

/* The three commonest instructions have their first operand in the low bits of the opcode. */
static bool run(struct machine *machine, struct range instructions, uintptr_t address)
{
    machine->code = (struct reader){.rest = instructions};
    while (machine->location <= address && reader_has_more(&machine->code)) {
        const uint64_t byte = reader_unsigned(&machine->code, 1), operand = byte & 0x3f;
        if (byte - operand == DW_CFA_advance_loc)
            advance(machine, operand);
        else if (byte - operand == DW_CFA_offset)
            set_rule(machine, DW_CFA_offset_extended, operand);
        else if (byte - operand == DW_CFA_restore)
            set_rule(machine, DW_CFA_restore_extended, operand);
        else
            execute(machine, byte);
    }
    return !machine->code.failed;
}

bool cfi_run_program(const struct cfi_entry *entry, uintptr_t address, struct cfi_row *row)
{
    struct machine machine = {
        .entry = entry,
        .location = entry->code.start,
        .row = {.function = entry->code.start, .is_signal_frame = entry->is_signal_frame}};
    if (!run(&machine, entry->initial_instructions, address))
        return false;
    machine.initial = machine.row;
    if (!run(&machine, entry->instructions, address))
        return false;
    *row = machine.row;
    return true;
}

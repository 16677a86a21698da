#include "callee.h"

#include <gelf.h>
#include <string.h>

#include "common/words.h"
#include "findings/stack.h"

#define SYSTEM_CALL "\x0f\x05"

/* Each is followed by a distance of 32 bits from the instruction's end. */
#define CALL "\xe8"
#define CALL_THROUGH "\xff\x15"
#define JUMP_THROUGH "\xff\x25"

/* Returns NULL if the file lacks those bytes. */
static const char *code_at(Dwfl_Module *module, Dwarf_Addr start, size_t length)
{
    Dwarf_Addr bias;
    Elf_Scn *section = dwfl_module_address_section(module, &start, &bias);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf && start + length <= data->d_size ? (const char *)data->d_buf + start
                                                                 : NULL;
}

/* A call through a pointer is 0xff, a byte with 2 in its middle bits, and up to five more. */
static bool is_interruption(Dwfl_Module *module, Dwarf_Addr address)
{
    enum { LONGEST_CALL = 7, MIDDLE_BITS = 070, CALL_BITS = 020 };
    const char *code = code_at(module, address - LONGEST_CALL, LONGEST_CALL);
    if (!code)
        return false;
    const char *end = code + LONGEST_CALL;
    bool may_be_call = *(end - sizeof(int32_t) - 1) == *CALL;
    for (; code + 1 < end; code++)
        may_be_call |= *code == *CALL_THROUGH && (code[1] & MIDDLE_BITS) == CALL_BITS;
    return !may_be_call || memcmp(end - strlen(SYSTEM_CALL), SYSTEM_CALL, strlen(SYSTEM_CALL)) == 0;
}

/* Returns the address that the instruction at `start` refers to, or 0 if it is not that one. */
static Dwarf_Addr operand_of(Dwfl_Module *module, Dwarf_Addr start, const char *opcode)
{
    int32_t distance;
    const size_t length = strlen(opcode) + sizeof distance;
    const char *code = code_at(module, start, length);
    if (!code)
        return 0;
    memcpy(&distance, code + strlen(opcode), sizeof distance);
    return memcmp(code, opcode, strlen(opcode)) == 0 ? start + length + (Dwarf_Addr)distance : 0;
}

static const char *symbol_numbered(Elf *elf, size_t table, size_t number)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *section = elf_getscn(elf, table);
    return gelf_getshdr(section, &header) &&
                   gelf_getsym(elf_getdata(section, NULL), (int)number, &symbol)
               ? elf_strptr(elf, header.sh_link, symbol.st_name)
               : NULL;
}

/* The function whose address the loader puts in that slot. */
static const char *import_at(Dwfl_Module *module, Dwarf_Addr slot)
{
    Dwarf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(module, &bias);
    for (Elf_Scn *section = NULL; slot && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Rela entry;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *entries = elf_getdata(section, NULL);
        for (int i = 0; gelf_getrela(entries, i, &entry); i++)
            if (entry.r_offset == slot - bias && (GELF_R_TYPE(entry.r_info) == R_X86_64_JUMP_SLOT ||
                                                  GELF_R_TYPE(entry.r_info) == R_X86_64_GLOB_DAT))
                return symbol_numbered(elf, header.sh_link, GELF_R_SYM(entry.r_info));
    }
    return NULL;
}

/* An entry of the PLT may begin with endbr64, and its jump may have the prefix bnd. */
static Dwarf_Addr slot_of_stub(Dwfl_Module *module, Dwarf_Addr stub)
{
    static const char *const forms[] = {JUMP_THROUGH, "\xf3\x0f\x1e\xfa" JUMP_THROUGH,
                                        "\xf3\x0f\x1e\xfa\xf2" JUMP_THROUGH};
    Dwarf_Addr slot = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(forms) && !slot; i++)
        slot = operand_of(module, stub, forms[i]);
    return slot;
}

static const char *find_callee(Dwfl_Module *module, GArray *functions, Dwarf_Addr return_address)
{
    const Dwarf_Addr distance = return_address - sizeof(int32_t);
    const Dwarf_Addr target = operand_of(module, distance - strlen(CALL), CALL);
    if (!target)
        return import_at(module, operand_of(module, distance - strlen(CALL_THROUGH), CALL_THROUGH));
    const struct extent *function = extents_find(functions, target);
    return function && function->start == target ? function->symbol
                                                 : import_at(module, slot_of_stub(module, target));
}

const char *callee_before(Dwfl_Module *module, GArray *functions, Dwarf_Addr return_address)
{
    const char *symbol = find_callee(module, functions, return_address);
    if (!symbol && is_interruption(module, return_address))
        symbol = SIGNAL_RETURN;
    return symbol && *symbol ? words_take(g_strndup(symbol, strcspn(symbol, "@"))) : NULL;
}

/* What unwinding reads: the list of modules, call frame information and compressed sections. The
 * last two come from files that may be damaged, so they are also tried with bytes changed. */
#include <dwarf.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "../support/random.h"
#include "../support/tap.h"

#include "glibc/module.h"
#include "signals/actions.h"
#include "start/startup.h"
#include "unwind/expression.h"
#include "unwind/image.h"
#include "unwind/inflate.h"

#define RANGE_OF(array) range_at((uintptr_t)(array), sizeof(array))

static void survive_faults(void)
{
    CHECK(library_enter());
    actions_claim(SIGSEGV);
    actions_claim(SIGBUS);
}

static int check_module(struct dl_phdr_info *expected, size_t size, void *count)
{
    (void)size;
    for (size_t i = 0; i < expected->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &expected->dlpi_phdr[i];
        const uintptr_t start = expected->dlpi_addr + segment->p_vaddr;
        struct module first, last;
        if (segment->p_type != PT_LOAD && segment->p_type != PT_GNU_EH_FRAME)
            continue;
        CHECK(module_find(start, &first) && module_find(start + segment->p_memsz - 1, &last));
        CHECK(first.name == expected->dlpi_name && last.name == expected->dlpi_name);
        CHECK_EQUAL(first.bias, expected->dlpi_addr);
        CHECK(segment->p_type == PT_LOAD || first.unwind_table == start);
    }
    ++*(size_t *)count;
    return 0;
}

/* Nothing has handed over glibc's finder, so this is the search that glibc 2.34 needs. */
static void finds_every_module(void)
{
    size_t count = 0;
    struct module module;
    dl_iterate_phdr(check_module, &count);
    CHECK(count >= 3);
    CHECK(!module_find((uintptr_t)&count, &module) && !module_find(0, &module));
}

static void damage(struct random *random, uint8_t *bytes, size_t size)
{
    for (size_t count = 1 + random_below(random, 8); count--;)
        bytes[random_below(random, size)] = (uint8_t)random_below(random, 256);
}

struct tour {
    struct cfi_section section;
    size_t rows;
};

static void step_out_of(struct range code, size_t entry, void *data)
{
    struct tour *tour = data;
    struct cfi_row row;
    if (!cfi_read_row(&tour->section, entry, code.start + range_size(code) / 2, &row))
        return;
    CHECK_EQUAL(row.function, code.start);
    CHECK(unwinder_simplify(&row).bytes < 1 << RULE_SIZE_BITS);
    unwinder_step(&row, &(struct frame){code.end, (uintptr_t)&row, (uintptr_t)&row});
    tour->rows++;
}

static void survives_damaged_frames(void)
{
    static uint8_t copy[2048];
    struct image image;
    struct random random = random_seeded(1);
    survive_faults();
    CHECK(image_open(&image, "/proc/self/exe"));
    const struct range frames = image_contents(&image, image_section_named(&image, ".eh_frame"));
    CHECK(range_size(frames) >= sizeof copy);
    for (size_t round = 0; round < 2000; round++) {
        struct tour tour = {.section.bytes = RANGE_OF(copy), .section.address = GIB};
        memcpy(copy, (const void *)frames.start, sizeof copy);
        if (round)
            damage(&random, copy, sizeof copy);
        cfi_visit(&tour.section, step_out_of, &tour);
        CHECK(round || tour.rows >= 10);
    }
}

static bool evaluates(struct range code, uintptr_t instruction, uintptr_t *result)
{
    const struct registers registers = {
        {[CFI_STACK_POINTER] = 1000, [CFI_RETURN_ADDRESS] = instruction},
        1 << CFI_STACK_POINTER | 1 << CFI_RETURN_ADDRESS};
    return expression_evaluate(code, &registers, 0, result);
}

/* The first is what linkers write for a stub of the PLT, which pushes a word 11 bytes in. */
static void evaluates_expressions(void)
{
    static const uint8_t stub[] = {DW_OP_breg7, 8,         DW_OP_breg16, 0,
                                   DW_OP_lit15, DW_OP_and, DW_OP_lit11,  DW_OP_ge,
                                   DW_OP_lit3,  DW_OP_shl, DW_OP_plus};
    static const uint8_t aligned[] = {
        DW_OP_breg7, 0x7f, DW_OP_const1s, 0xc0, DW_OP_and, DW_OP_plus_uconst, 0x80, 1};
    static const uint8_t unknown[] = {DW_OP_breg3, 0}, unreadable[] = {DW_OP_lit8, DW_OP_deref};
    uintptr_t result;
    survive_faults();
    CHECK(evaluates(RANGE_OF(stub), 0x40a, &result) && result == 1008);
    CHECK(evaluates(RANGE_OF(stub), 0x40b, &result) && result == 1016);
    CHECK(evaluates(RANGE_OF(aligned), 0, &result) && result == 960 + 128);
    CHECK(!evaluates(RANGE_OF(unknown), 0, &result) &&
          !evaluates(RANGE_OF(unreadable), 0, &result));

    struct random random = random_seeded(2);
    for (size_t round = 0; round < 20000; round++) {
        uint8_t copy[sizeof stub];
        damage(&random, memcpy(copy, stub, sizeof copy), sizeof copy);
        evaluates(RANGE_OF(copy), 0, &result);
    }
}

/* zlib made this of the text below, in stored blocks, a fixed one and a dynamic one. */
static const uint8_t stream[] = {
    0x78, 0x9c, 0x00, 0x0a, 0x00, 0xf5, 0xff, 0x30, 0x20, 0x31, 0x20, 0x34, 0x20, 0x39, 0x20, 0x31,
    0x36, 0x00, 0x00, 0x00, 0xff, 0xff, 0x52, 0x30, 0x32, 0x55, 0x30, 0x36, 0x53, 0x30, 0xb1, 0x54,
    0x30, 0x33, 0x51, 0xb0, 0x30, 0x54, 0x30, 0x56, 0x30, 0x32, 0x51, 0x30, 0x31, 0x57, 0x30, 0x37,
    0x52, 0x30, 0x52, 0x30, 0x06, 0x00, 0x00, 0x00, 0xff, 0xff, 0xed, 0x90, 0xeb, 0x11, 0x84, 0x20,
    0x0c, 0x06, 0x5b, 0xd9, 0x0a, 0x6e, 0x0c, 0x81, 0x00, 0xfd, 0x37, 0x76, 0x0b, 0x3d, 0xdc, 0xfd,
    0x92, 0x71, 0x44, 0xc3, 0xf7, 0x58, 0x0d, 0xaa, 0xb1, 0x07, 0x99, 0xcc, 0x87, 0x68, 0x8c, 0x64,
    0x17, 0xbd, 0xb3, 0x83, 0xee, 0x73, 0x67, 0x3c, 0x2c, 0x6a, 0xd0, 0x26, 0x6b, 0x31, 0x3a, 0xad,
    0xb1, 0x36, 0x15, 0xe4, 0x20, 0x82, 0x55, 0x94, 0x8e, 0x45, 0x36, 0x42, 0x25, 0x3b, 0x59, 0x83,
    0xb9, 0x99, 0xde, 0xf3, 0x5e, 0xf7, 0xd5, 0xa1, 0x47, 0x75, 0x44, 0x4a, 0x35, 0x68, 0xd3, 0x1c,
    0x37, 0xc8, 0x38, 0x43, 0x8d, 0xb6, 0xc0, 0x1a, 0xcb, 0xac, 0x5c, 0xa7, 0x5c, 0x84, 0x03, 0x12,
    0x17, 0xaa, 0x0e, 0xa0, 0x98, 0xc2, 0x8a, 0x2c, 0xb8, 0xf8, 0x19, 0x38, 0x30, 0x71, 0xd2, 0x3a,
    0x96, 0x07, 0xa5, 0x67, 0x93, 0x45, 0x13, 0x51, 0x22, 0x3a, 0x81, 0xdf, 0xe7, 0xbe, 0xcf, 0xc0,
    0xb1, 0x87, 0x4a, 0x14, 0x2a, 0xcf, 0x63, 0xd4, 0x6e, 0xc8, 0x8d, 0xfb, 0xeb, 0x3f, 0xf9, 0xbc,
    0xeb, 0x5d, 0x3f, 0x58, 0x5f, 0x9d, 0xed, 0xb7, 0xa0};

static size_t write_text(char text[2048])
{
    size_t length = 0;
    for (int i = 0; i < 150; i++)
        length += (size_t)sprintf(text + length, "%d ", i * i % 97);
    memset(text + length, '.', 600);
    return length + 600;
}

static void inflates(void)
{
    char expected[2048], found[2048] = "";
    const size_t length = write_text(expected);
    const struct range output = range_at((uintptr_t)found, length);
    CHECK(inflate_zlib(RANGE_OF(stream), output) && memcmp(found, expected, length) == 0);
    CHECK(!inflate_zlib(RANGE_OF(stream), range_at(output.start, length - 1)));
    CHECK(!inflate_zlib(range_at((uintptr_t)stream, sizeof stream - 8), output));

    struct random random = random_seeded(3);
    for (size_t round = 0; round < 5000; round++) {
        uint8_t copy[sizeof stream];
        damage(&random, memcpy(copy, stream, sizeof copy), sizeof copy);
        inflate_zlib(RANGE_OF(copy), output);
        CHECK_EQUAL(found[length], 0);
    }
}

int main(void)
{
    test(finds_every_module, "every module is found in the loader's list");
    test(survives_damaged_frames, "call frame information, whole and damaged");
    test(evaluates_expressions, "expressions, whole and damaged");
    test(inflates, "a zlib stream, whole and damaged");
    return tests_done();
}

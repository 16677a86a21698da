/* 100 MiB that are kept only in a runtime's integers. They are only read, and so give no sign of
 * life: the encoding itself must be understood. */
#include "../records.h"

enum { POPULATION = 100 * MIB / sizeof(struct record), DIGIT_BITS = 30 };

/* The heap may grow to twice what is live. Under glibc the peak is 500 MiB. */
enum { LARGE_BOUND_MIB = 340 };

/* It grows over many cycles, as a leak would. */
static void grow_while_leaking(const struct hideout *hideout)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (round < ROUNDS / 2)
            make_hidden(hideout, POPULATION / (ROUNDS / 2));
        leak_round(NULL);
        if (round % 16 == 15)
            read_hidden(hideout);
    }
    conclude(LARGE_BOUND_MIB);
}

static uintptr_t *words, tag;
static unsigned shift;

static void put_tagged(size_t index, struct record *record)
{
    words[index] = (uintptr_t)record << shift | tag;
}

static struct record *get_tagged(size_t index)
{
    return (struct record *)(words[index] >> shift);
}

static void keep_tagged(unsigned bits, uintptr_t low_bits)
{
    shift = bits;
    tag = low_bits;
    CHECK(words = calloc(POPULATION, sizeof *words));
    grow_while_leaking(&(struct hideout){put_tagged, get_tagged});
}

CASE(shifted_by_1)
{
    keep_tagged(1, 1);
}

CASE(shifted_by_2)
{
    keep_tagged(2, 2);
}

CASE(shifted_by_3)
{
    keep_tagged(3, 1);
}

CASE(shifted_by_4)
{
    keep_tagged(4, 15);
}

/* As CPython 3.11 lays it out. */
static struct integer {
    size_t references;
    const void *type;
    size_t length;
    uint32_t digit[2];
} * integers;

static void put_digits(size_t index, struct record *record)
{
    const uintptr_t value = (uintptr_t)record;
    integers[index] = (struct integer){
        .references = 1,
        .type = &integers,
        .length = 2,
        .digit = {value & ((1U << DIGIT_BITS) - 1), (uint32_t)(value >> DIGIT_BITS)},
    };
}

static struct record *get_digits(size_t index)
{
    const uint32_t *digit = integers[index].digit;
    return (struct record *)((uintptr_t)digit[1] << DIGIT_BITS | digit[0]);
}

CASE(digits_of_cpython)
{
    CHECK(integers = calloc(POPULATION, sizeof *integers));
    grow_while_leaking(&(struct hideout){put_digits, get_digits});
}

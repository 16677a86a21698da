#include "records.h"

size_t hidden_count;

static volatile uintptr_t codes[MOST_HIDDEN];
static const uintptr_t key = 0xc3a5c85c97cb3127;

static void put_openly(size_t index, struct record *record)
{
    codes[index] = (uintptr_t)record;
}

static struct record *get_openly(size_t index)
{
    return (struct record *)codes[index];
}

static void put_xored(size_t index, struct record *record)
{
    codes[index] = (uintptr_t)record ^ key;
}

static struct record *get_xored(size_t index)
{
    return (struct record *)(codes[index] ^ key);
}

const struct hideout in_the_open = {put_openly, get_openly}, xored = {put_xored, get_xored};

NAMED void *xmalloc(size_t bytes)
{
    void *block = malloc(bytes);
    CHECK(block);
    return block;
}

void record_fill(struct record *record, uint64_t serial)
{
    *record = (struct record){.serial = serial};
    memset(record->filling, (int)(serial % 127 + 1), sizeof record->filling);
}

bool record_intact(const struct record *record, uint64_t serial)
{
    return record->serial == serial && record->filling[0] == serial % 127 + 1 &&
           memcmp(record->filling, record->filling + 1, sizeof record->filling - 1) == 0;
}

NAMED void make_hidden(const struct hideout *hideout, size_t count)
{
    /* Only the height of the stack tells this site from the leak's. No compiler may level them. */
    char height[KIB];
    explicit_bzero(height, sizeof height);

    for (; count; count--, hidden_count++) {
        struct record *record = xmalloc(sizeof *record);
        record_fill(record, hidden_count);
        hideout->put(hidden_count, record);
    }
}

NAMED void read_hidden(const struct hideout *hideout)
{
    for (size_t i = 0; i < hidden_count; i++)
        CHECK(record_intact(hideout->get(i), i));
}

NAMED void write_hidden(const struct hideout *hideout, size_t count, unsigned round)
{
    for (size_t i = 0; i < count; i++) {
        struct record *record = hideout->get(i);
        record->stamp[round % 2] = round + 1;
        atomic_signal_fence(memory_order_seq_cst);
        CHECK(record->stamp[(round + 1) % 2] == round && record_intact(record, i));
    }
}

size_t round_bytes(void)
{
    return (arguments[2] ? strtoul(arguments[2], NULL, 10) : LEAK_MIB) * MIB / ROUNDS;
}

NAMED void leak_round(void (*offer)(struct record *record))
{
    scrub_stack();
    for (size_t left = round_bytes() / sizeof(struct record); left; left--) {
        struct record *record = memset(xmalloc(sizeof *record), 0xee, sizeof *record);
        if (offer && left % 64 == 0)
            offer(record);
    }
}

void read_while_leaking(const struct hideout *hideout)
{
    make_hidden(hideout, FEW);
    for (int round = 0; round < ROUNDS; round++) {
        leak_round(NULL);
        read_hidden(hideout);
    }
    conclude(BOUND_MIB);
}

void conclude(size_t peak_mib)
{
    bound_mib = arguments[2] ? SIZE_MAX : peak_mib;
    CHECK(puts("intact") >= 0 && fflush(stdout) == 0);
}

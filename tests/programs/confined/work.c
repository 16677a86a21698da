#include "work.h"

#include "../support/system.h"

enum { HOLDERS = 2000 };

static struct holder {
    struct parcel *parcel;
    uint64_t tag;
} * holders[HOLDERS];

static FILE *zero;

void work_begin(void)
{
    CHECK(zero = fopen("/dev/zero", "r"));
    CHECK(setvbuf(zero, malloc(PAGE), _IOFBF, PAGE) == 0);
    for (size_t i = 0; i < HOLDERS; i++) {
        CHECK(holders[i] = malloc(1000));
        *holders[i] = (struct holder){parcel_new(i), i};
    }
    work(48);
}

void work(size_t leak_mib)
{
    static uint64_t random = 1;
    for (size_t done = 0; done < leak_mib * MIB; done += 64 * KIB) {
        leak_bytes(64 * KIB);
        struct holder *a = holders[next_random(&random) % HOLDERS], held = *a;
        struct holder *b = holders[next_random(&random) % HOLDERS];
        *a = *b;
        *b = held;
        CHECK(fread(cold_buffer(), 1, COLD_BYTES, zero) == COLD_BYTES);
    }
    for (size_t i = 0; i < HOLDERS; i++)
        CHECK(parcel_intact(holders[i]->parcel, holders[i]->tag));
}

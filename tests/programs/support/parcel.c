#include "parcel.h"

#include "leak.h"

enum { LINKS = 4 };

NOINLINE struct parcel *parcel_new(uint64_t tag)
{
    struct parcel *head = NULL;
    for (int link = 0; link < LINKS; link++) {
        struct parcel *parcel = malloc(sizeof *parcel);
        CHECK(parcel);
        parcel->next = head;
        for (size_t i = 0; i < COUNT_OF(parcel->word); i++)
            parcel->word[i] = tag * 8 + i + 1;
        head = parcel;
    }
    return head;
}

NOINLINE bool parcel_intact(const struct parcel *parcel, uint64_t tag)
{
    int links = 0;
    for (; parcel && links <= LINKS; parcel = parcel->next, links++)
        for (size_t i = 0; i < COUNT_OF(parcel->word); i++)
            if (parcel->word[i] != tag * 8 + i + 1)
                return false;
    return links == LINKS;
}

NOINLINE void parcels_fill(parcel_slot *slots)
{
    for (size_t i = 0; i < PARCELS; i++)
        slots[i] = parcel_new(i);
}

NOINLINE void parcels_verify(parcel_slot *slots)
{
    for (size_t i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(slots[i], i));
}

void parcels_survive_in(parcel_slot *slots)
{
    parcels_fill(slots);
    leak();
    parcels_verify(slots);
}

NOINLINE void parcels_hand_over(void (*give)(void *parcel))
{
    for (int i = 0; i < PARCELS; i++)
        give(parcel_new(HANDED_TAG));
}

bool is_filled(const void *block, int byte, size_t bytes)
{
    const unsigned char *first = block;
    return bytes == 0 || (*first == byte && memcmp(first, first + 1, bytes - 1) == 0);
}

/* Live data with known contents, so that a block that was reclaimed too early shows. */
#ifndef GLEANER_TESTS_PARCEL_H
#define GLEANER_TESTS_PARCEL_H

#include "case.h"

/* Enough that a few stale copies of pointers cannot save them all. */
enum { PARCELS = 32 };

/* A parcel is a short list of these. */
struct parcel {
    struct parcel *next;
    uint64_t word[5];
};

typedef struct parcel *volatile parcel_slot;

struct parcel *parcel_new(uint64_t tag);
bool parcel_intact(const struct parcel *parcel, uint64_t tag);

/* For PARCELS slots, each with the parcel whose tag is its index. */
void parcels_fill(parcel_slot *slots);
void parcels_verify(parcel_slot *slots);

/* Fills, leaks and verifies. */
void parcels_survive_in(parcel_slot *slots);

/* Gives PARCELS away, each with HANDED_TAG, and leaves no pointer in the caller's frame. */
enum { HANDED_TAG = 3 };
void parcels_hand_over(void (*give)(void *parcel));

/* Plain bytes instead of a parcel. */
bool is_filled(const void *block, int byte, size_t bytes);

#endif

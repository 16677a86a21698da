/* Blocks that are kept by hidden pointers, and a leak of the same size through the same wrapper.
 *
 * A second argument to the program is the size of the leak in MiB. Its peak is then not judged. */
#ifndef GLEANER_TESTS_RECORDS_H
#define GLEANER_TESTS_RECORDS_H

#include "../programs/support/leak.h"

/* The scripts look for these functions by name, in the stacks of a trial. */
#if __has_attribute(noclone)
#define NAMED __attribute__((noinline, noclone))
#else
#define NAMED NOINLINE
#endif

enum { ROUNDS = 48, FEW = 2048, MOST_HIDDEN = 128 * 1024, SLOTS = 4, BOUND_MIB = 100 };

struct record {
    uint64_t serial;
    uint64_t stamp[2];
    uintptr_t link;
    struct record *slot[SLOTS];
    unsigned char filling[136];
};

/* A place for pointers. Indices are used in order, from 0. */
struct hideout {
    void (*put)(size_t index, struct record *record);
    struct record *(*get)(size_t index);
};

extern const struct hideout in_the_open, xored;

/* How many records make_hidden has made. */
extern size_t hidden_count;

void *xmalloc(size_t bytes);

void record_fill(struct record *record, uint64_t serial);
bool record_intact(const struct record *record, uint64_t serial);

/* Adds `count` records, whose serials are their indices. */
void make_hidden(const struct hideout *hideout, size_t count);

/* Checks every record, and stores to none. */
void read_hidden(const struct hideout *hideout);

/* Stores to the first `count` records before it reads them. Call it in every round. */
void write_hidden(const struct hideout *hideout, size_t count, unsigned round);

/* One of the ROUNDS parts of the leak. */
size_t round_bytes(void);

/* Leaks that much. `offer`, if there is one, is shown one block in 64, and may keep it. */
void leak_round(void (*offer)(struct record *record));

/* Makes FEW records, and reads them after each round of the leak. */
void read_while_leaking(const struct hideout *hideout);

/* Ends a case: sets the bound on its peak, and prints "intact". */
void conclude(size_t peak_mib);

#endif

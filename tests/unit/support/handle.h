/* Addresses that the collector cannot see. Every stack is a root from end to end, so a test keeps
 * only handles in its own frame, and leaves real addresses to functions whose frames are wiped. */
#ifndef GLEANER_TESTS_HANDLE_H
#define GLEANER_TESTS_HANDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NOINLINE __attribute__((noinline))

/* The complement of an address, inside the heap or not. */
struct handle {
    uintptr_t complement;
};

#define NOTHING ((struct handle){UINTPTR_MAX})

struct handle hide(volatile void *address);

/* Only for a NOINLINE function that returns before the next phase. */
void *reveal(struct handle handle);

struct handle offset_by(struct handle handle, ptrdiff_t bytes);
bool same(struct handle one, struct handle other);

struct handle new_block(size_t size);
void free_block(struct handle block);
bool is_allocated(struct handle block);

/* One store of all 64 bits, at any alignment. */
void store(struct handle place, struct handle value);

/* Wipes the dead frames below the caller's, and the registers that calls may change. */
void scrub(void);

#endif

/* The load that makes a collector work while a case runs: a leak, and live data to mark. */
#ifndef GLEANER_TESTS_LEAK_H
#define GLEANER_TESTS_LEAK_H

#include "parcel.h"

enum { LEAK_MIB = 384, COLD_BYTES = 12000, LARGE_BYTES = 64 * KIB };

/* Wipes dead frames, whose stale pointers would hide a missed root. */
void scrub_stack(void);

/* The leaked blocks are filled, so memory that is reused too early is overwritten. */
void leak_bytes(size_t bytes);

/* One filled block of LARGE_BYTES, for a case that loses it in a way of its own. */
void *large_block(void);

/* Scrubs the stack, and leaks LEAK_MIB. */
void leak(void);

/* The same on a second thread, which takes none of the program's signals. */
void start_leaking(void);
bool still_leaking(void);
extern atomic_bool leak_finished;

#define WHILE_LEAKING for (start_leaking(); still_leaking();)

/* Leaks on a second thread, and waits for it. */
void leak_elsewhere(void);

/* Calls each function over and over on a thread of its own, for as long as the leak lasts. */
#define REPEAT_WHILE_LEAKING(...) repeat_while_leaking((void (*const[])(void)){__VA_ARGS__, NULL})
void repeat_while_leaking(void (*const *functions)(void));

/* A list that gives the marker work, so that cycles overlap the case. */
extern struct parcel *volatile ballast;
void add_ballast(size_t bytes);

/* Stores into the next thousand blocks of the ballast. */
void write_to_ballast(void);

/* A long-lived block of COLD_BYTES that the program has not written lately. */
void *cold_buffer(void);

#endif

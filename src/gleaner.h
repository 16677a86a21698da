/* Gleaner's C API, for programs that can be recompiled: cc main.c $(pkg-config --cflags --libs
 * gleaner)
 *
 * Linking makes Gleaner the program's malloc, as preloading does. Any thread may call these, but no
 * signal handler. */
#ifndef GLEANER_H
#define GLEANER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns after a whole cycle that began after the call; or at once if nothing is being reclaimed.
 */
void gleaner_collect(void);

/* For idle time: marks about `bytes` at most, and never waits. It starts a cycle if none is running
 * and the heap has grown since the last. Returns nonzero while a cycle is in progress. */
int gleaner_step(size_t bytes);

/* As the keys of the same names in the statistics file. */
struct gleaner_stats {
    uint64_t cycles, cycles_given_up;
    uint64_t reclaimed_bytes, reclaimed_blocks, live_bytes, heap_bytes;
    uint64_t barrier_faults;
    uint64_t pauses, pause_total_us, pause_max_us, pause_p50_us, pause_p99_us;
    uint64_t marked_bytes_concurrent, marked_bytes_paused;
    const char *barrier;
    uint64_t reserved[17];
};

void gleaner_get_stats(struct gleaner_stats *stats);

/* With leaks=1: reports the leaks so far, and returns nonzero if any is not suppressed. */
int gleaner_check_leaks(void);

/* The block around this address, and all that it reaches, is never reclaimed or reported. */
void gleaner_keep(const void *address);

/* These two are like malloc, and free takes their blocks. One that realloc moves becomes ordinary.
 */

/* A block that is never scanned: a pointer in it keeps nothing alive. */
void *gleaner_malloc_leaf(size_t size);

/* A block that is never write-protected. Every pointer that is put in it, the first ones too, must
 * be reported in one of the two ways below. Both accept other memory as well. */
void *gleaner_malloc_tracked(size_t size);

/* Dijkstra's barrier: stores `value` in the pointer at `place`, and shades its target. */
void gleaner_store(void *place, const void *value);

/* Steele's barrier: the block around `holder` will be scanned again. It must follow the stores,
 * with no call between that allocates, frees, enters the kernel or is another of those above. */
void gleaner_touch(const void *holder);

#ifdef __cplusplus
}
#endif

#endif

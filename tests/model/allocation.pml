/* Two threads rewire blocks through cycle after cycle, and the first ALLOCATORS of them allocate
 * and free: src/spans/cache.[ch], small.c and src/heap/marks.c. Each slot has a page and a span to itself,
 * and a cache holds one slot. */
#ifndef ALLOCATORS
#define ALLOCATORS 1
#endif
#define SLOTS 2
#define ALL_PAGES 3
#define page_of(slot) (1 << ((slot) - 1))

#include "parts/hazards.pml"
#include "parts/barrier.pml"
#include "parts/heap.pml"

byte spanned, pooled, unswept;

byte entry[THREADS]; /* the bin's one place, which keeps its last value when the bin is empty */
bool cached[THREADS];

#define has_room(thread) (thread < ALLOCATORS && !cached[thread])

/* cache_mark */
#ifdef CACHE_NOT_MARKED
#define waiting(thread) (cached[thread] -> 0 : only(entry[thread]) & ~allocated)
#elif defined(TOP_NOT_MARKED)
#define waiting(thread) (cached[thread] -> only(entry[thread]) : 0)
#else
#define waiting(thread) (only(entry[thread]) & (cached[thread] -> ALL_SLOTS : ~allocated))
#endif

inline condemn_white_blocks()
{
    marked = marked | ((waiting(0) | waiting(1)) & ALL_SLOTS);
    unswept = spanned
}

#include "parts/cycle.pml"

inline sweep(slot)
{
    d_step {
        if
        :: unswept & allocated & ~marked & only(slot) ->
            forbid(reachable_block_swept, reachable & only(slot));
            allocated = allocated & ~only(slot);
            pooled = pooled | only(slot)
        :: else
        fi;
        unswept = unswept & ~only(slot)
    }
}

inline write_zero(slot)
{
    atomic {
        if
        :: writable & page_of(slot)
        :: !(writable & page_of(slot)) && !locked -> open_locked(page_of(slot))
        fi;
        word[slot] = 0
    }
}

/* bin_allocate, which may be stopped between any two steps. */
inline allocate(self)
{
    atomic { cached[self] -> cached[self] = false }
    d_step { root[self] = entry[self]; find_reachable() }
    write_zero(root[self]);
    d_step { allocated = allocated | only(root[self]); find_reachable() }
}

/* bin_free, likewise. Once the address is in the bin, no register need hold it. */
inline free(self)
{
    d_step {
        has_room(self) && allocated & only(root[self]) ->
        allocated = allocated & ~only(root[self]);
        find_reachable()
    }
    d_step { entry[self] = root[self]; root[self] = 0; find_reachable() }
    cached[self] = true
}

/* small_take, from a span that has a free slot */
inline refill(self, slot)
{
    atomic {
        choose(slot, (has_room(self) -> pooled : 0));
#ifndef SUPPLY_BEFORE_SWEEP
        sweep(slot);
#endif
        pooled = pooled & ~only(slot);
        entry[self] = slot;
        cached[self] = true;
        slot = 0
    }
}

/* small_take, through make_span and marks_note_span */
inline refill_from_new_span(self, slot)
{
    atomic {
        choose(slot, (has_room(self) -> ALL_SLOTS & ~spanned : 0));
        busy++;
        unswept = unswept & ~only(slot);
        spanned = spanned | only(slot)
    }
    d_step {
#ifndef NEW_SPAN_NOT_NOTED
        black_pages = black_pages | (marked & only(slot) -> page_of(slot) : 0);
#endif
        entry[self] = slot;
        cached[self] = true;
        slot = 0;
        busy--
    }
}

/* small_return, which may give up the span that it has emptied */
inline flush(self)
{
    atomic {
        cached[self] -> cached[self] = false;
        if
        :: pooled = pooled | only(entry[self])
        :: spanned = spanned & ~only(entry[self])
        fi
    }
}

proctype mutator(byte self)
{
    byte slot;
end:
    do
    :: load(self)
    :: store(slot)
    :: fault(slot)
    :: allocate(self)
    :: free(self)
    :: refill(self, slot)
    :: refill_from_new_span(self, slot)
    :: flush(self)
    od
}

init
{
    byte window, slot;
    bool done;
    atomic {
        d_step { find_reachable() }
        run mutator(0);
        run mutator(1)
    }
    do
    :: mark(window, slot, done);
        stop_barrier();
        sweep(1);
        sweep(2)
    od
}

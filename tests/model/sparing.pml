/* One thread rewires three blocks while the marker runs a cycle under reclaim=proven:
 * src/collector/pause.c and src/policy/proven.c. The thread hides, uses, frees and makes again the
 * block in slot SHY, whose site is always spared. One of the other two may be spared too.
 * malloc and free are one step each, which allocation.pml takes apart. */
#define SLOTS 3
#define SHY 1
#define ALL_PAGES 3
#define page_of(slot) ((slot) == SHY -> 1 : 2)
#define spanned ALL_SLOTS

byte disguised;
#define HIDDEN disguised

#include "parts/hazards.pml"
#include "parts/barrier.pml"
#include "parts/heap.pml"

bool cached;       /* SHY is free and in the thread's cache; if free and not there, in its span */
bool births_black; /* from the first pause on */
bool has_spared;

/* The block that will be born here is never grey, so only a rescan of its page finds what the
 * program stores in it. */
inline mark_for_birth(condition)
{
#ifndef BIRTH_PAGE_NOT_BLACKENED
    black_pages = black_pages | (condition -> page_of(SHY) : 0);
#endif
    marked = marked | (condition -> only(SHY) : 0)
}

inline sweep()
{
    forbid(reachable_block_swept, LIVE_BLOCKS & ~marked)
}

/* The first pause sweeps nothing. */
inline condemn_white_blocks()
{
    if
    :: has_spared -> sweep()
    :: else ->
#ifndef CACHE_NOT_MARKED
        mark_for_birth(cached);
#endif
        births_black = true
    fi
}

#include "parts/cycle.pml"

inline hide()
{
    d_step { !disguised && reachable & only(SHY) -> disguised = SHY }
}

inline forget()
{
    d_step { disguised -> disguised = 0; find_reachable() }
}

/* The fast path, which marks nothing. The address is hidden at once, and may be loaded later. */
inline allocate()
{
    d_step {
        cached && !locked -> cached = false;
        open_locked(page_of(SHY)); /* zeroing the block */
        allocated = allocated | only(SHY);
        disguised = SHY;
        find_reachable()
    }
}

inline free()
{
    d_step {
        LIVE_BLOCKS & only(SHY) -> allocated = allocated & ~only(SHY);
#ifndef FREED_SLOT_NOT_MARKED
        mark_for_birth(births_black);
#endif
        word[SHY] = 0; /* nothing reads it before it is zeroed */
        cached = true;
        find_reachable()
    }
}

inline refill()
{
    d_step {
        !cached && !(allocated & only(SHY)) -> cached = true;
#ifndef REFILL_NOT_MARKED
        mark_for_birth(births_black)
#endif
    }
}

inline flush()
{
    d_step { cached -> cached = false }
}

proctype mutator()
{
    byte block;
end:
    do
    :: load(1)
    :: store(block)
    :: fault(block)
    :: hide()
    :: forget()
    :: allocate()
    :: free()
    :: refill()
    :: flush()
    od
}

/* The census and the shading are apart, and the program runs between them. */
inline spare(block, slot)
{
    slot = (allocated & ~marked & only(block) -> block : 0);
#ifdef SPARED_NOT_TRACED
    d_step { marked = marked | (only(slot) & ALL_SLOTS); slot = 0 }
#else
    atomic { shade(slot); slot = 0 }
#endif
}

init
{
    byte window, slot;
    bool done;
    atomic {
        allocated = ALL_SLOTS;
        disguised = SHY; word[SHY] = 2; root[1] = 3;
        d_step { find_reachable() }
        run mutator()
    }
    cycle_begin(window);
    do
    :: converge_and_finish(window, slot, done);
        if
        :: has_spared -> break
        :: else
        fi;
        spare(SHY, slot);
        if
        :: spare(2, slot)
        :: spare(3, slot)
        :: skip
        fi;
        drain(slot);
#ifdef NO_SECOND_PAUSE
        sweep();
        break;
#endif
        has_spared = true
    od
}

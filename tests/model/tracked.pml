/* One thread rewires three tracked blocks with gleaner_store and gleaner_touch, while the marker
 * runs one cycle after another. root[0] is a global, and root[1] the thread's register. */
#define SLOTS 3
#define page_of(slot) only(slot)

#include "parts/hazards.pml"
#include "parts/heap.pml"

byte marked, grey, touched;
bool marking;
bool mid_stride; /* between a store and its touch */

#define shade(address) \
    d_step { \
        grey = grey | (only(address) & ALL_SLOTS & ~marked); \
        marked = marked | (only(address) & ALL_SLOTS) \
    }

#define write(block) d_step { word[block] = root[1]; find_reachable() }

/* tracked_shade, inside which the thread is busy. */
#define shade_register atomic { shade((marking -> root[1] : 0)) }

inline dijkstra(block)
{
#ifdef SHADE_BEFORE_STORE
    shade_register;
#endif
    atomic { choose(block, LIVE_BLOCKS); write(block); block = 0 }
#if !defined SHADE_BEFORE_STORE && !defined STORE_WITHOUT_SHADE
    shade_register
#endif
}

/* The register may be used again before the touch. */
inline steele(block)
{
    atomic { choose(block, LIVE_BLOCKS); write(block); mid_stride = true }
    d_step { root[1] = 0; find_reachable() }
    d_step {
#ifndef STORE_WITHOUT_TOUCH
        touched = touched | (marked & only(block));
#endif
        mid_stride = false;
        block = 0
    }
}

proctype mutator()
{
    byte block;
end:
    do
    :: load(1)
    :: dijkstra(block)
    :: steele(block)
    :: atomic { choose(block, LIVE_BLOCKS); d_step { word[block] = 0; block = 0; find_reachable() } }
    od
}

inline drain(slot)
{
    do
    :: atomic { choose(slot, grey); grey = grey & ~only(slot) }
        atomic { shade(word[slot]); slot = 0 }
    :: !grey -> break
    od
}

/* clean_tracked_pages */
inline preclean(slot)
{
    atomic {
        choose(slot, touched);
#ifndef SCAN_BEFORE_CLEANING
        touched = touched & ~only(slot)
#endif
    }
    shade(word[slot]);
    d_step {
#ifdef SCAN_BEFORE_CLEANING
        touched = touched & ~only(slot);
#endif
        slot = 0
    }
}

inline finish(slot)
{
    atomic {
#ifndef MID_STRIDE_IGNORED
        touched = (mid_stride -> marked : touched);
#endif
        shade(root[1]);
        grey = grey | touched;
        drain(slot);
        forbid(reachable_block_swept, LIVE_BLOCKS & ~marked);
        marking = false;
        marked = 0;
        touched = 0
    }
}

init
{
    byte slot;
    atomic {
        allocated = ALL_SLOTS;
        root[0] = 1; word[1] = 2; word[2] = 3;
        d_step { find_reachable() }
        run mutator()
    }
    do
    :: marking = true;
        shade(root[0]);
        do
        :: drain(slot)
        :: preclean(slot)
        :: finish(slot); break
        od
    od
}

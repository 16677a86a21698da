/* Two threads rewire three blocks on two pages, and assist, while the marker runs a cycle. */
#define SLOTS 3
#define ALL_PAGES 3
#define page_of(slot) ((slot) == 3 -> 2 : 1)
#define spanned ALL_SLOTS

#include "parts/hazards.pml"
#include "parts/barrier.pml"
#include "parts/heap.pml"

inline condemn_white_blocks()
{
    forbid(reachable_block_swept, LIVE_BLOCKS & ~marked)
}

#include "parts/cycle.pml"

/* crew_assist */
inline assist(slot)
{
    atomic {
        take_grey(slot);
#ifndef STOP_INSIDE_ASSIST
        busy++
#endif
    }
    blacken(slot);
#ifndef STOP_INSIDE_ASSIST
    busy--
#endif
}

/* A store does the same whoever makes it, so one thread makes them all while the other assists. */
proctype assistant()
{
    byte slot;
end:
    do
    :: load(0)
    :: assist(slot)
    od
}

proctype mutator()
{
    byte block;
end:
    do
    :: load(1)
    :: store(block)
    :: fault(block)
    od
}

init
{
    byte window, slot;
    bool done;
    atomic {
        allocated = ALL_SLOTS;
        root[0] = 1; word[1] = 2; root[1] = 3;
        d_step { find_reachable() }
        run assistant();
        run mutator()
    }
    mark(window, slot, done)
}

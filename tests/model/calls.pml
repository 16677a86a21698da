/* Two threads store to one page and hand it to the kernel, through cycle after cycle: regions and
 * the trap (src/threads/region.c, src/syscalls/request.c) against pins, lapses and faults. Each change
 * of the state word is one step, which handshake.pml justifies. */
#define PAGE 1
#define ALL_PAGES PAGE

#include "parts/hazards.pml"
#include "parts/barrier.pml"

bool safe[THREADS], asked[THREADS], held[THREADS];
bool parking[THREADS];     /* the handshake's handler has the thread */
byte unstoppable[THREADS]; /* depth of busy stretches, and of handlers that block the signal */
bool trap_wanted, trap_on[THREADS];
bool lapsed = true;        /* false while the count of lapses is the one that arm() has read */
bool unscanned;            /* the page was written after its last scan */

/* No fence follows the store that publishes a call, so the marker may miss it until the thread's
 * next locked instruction. */
bool published[THREADS], buffered[THREADS];

inline kernel_writes()
{
    d_step { forbid(call_meets_protection, !writable); unscanned = true }
}

inline become_safe()
{
    d_step { safe[self] = true; asked[self] = false; buffered[self] = false }
}

inline become_running()
{
    atomic { !held[self] -> safe[self] = false }
#ifndef TRAP_NOT_FOLLOWED
    if
    :: trap_on[self] != trap_wanted -> trap_on[self] = trap_wanted
    :: else
    fi
#endif
}

#ifdef STOP_INSIDE_PIN
#define BUSY 0
#else
#define BUSY 1
#endif

inline pin()
{
    d_step { lock(); unstoppable[self] = unstoppable[self] + BUSY; buffered[self] = false }
    d_step {
        pinned = PAGE;
        open_locked(PAGE);
        unlock();
        unstoppable[self] = unstoppable[self] - BUSY
    }
}

inline publish()
{
#ifndef PUBLISH_AFTER_LOOKING
    d_step { published[self] = true; buffered[self] = true }
#endif
    if
#ifndef CALLER_DOES_NOT_PIN
    :: trap_wanted -> pin()
#endif
    :: else
    fi;
#ifdef PUBLISH_AFTER_LOOKING
    d_step { published[self] = true; buffered[self] = true }
#endif
}

inline region_run()
{
    publish();
    become_safe();
    kernel_writes();
    become_running();
    published[self] = false
}

/* leave_in_place */
inline lapse()
{
#ifndef NO_LAPSE
    d_step { !locked -> armed = false; lapsed = true; open_locked(PAGE) }
#endif
    trap_on[self] = false
}

proctype mutator(byte self) provided (!parking[self])
{
    do
    :: break
    :: d_step { writable -> unscanned = true }
    :: d_step { !writable -> unstoppable[self]++ }
        take_fault(self, PAGE);
        unstoppable[self]--
    :: region_run()

    /* A call that no wrapper sees. If the signal finds it blocked it starts again, so no handshake
     * comes between the test of the trap and the write. */
    :: atomic { !trap_on[self] -> kernel_writes() }
    :: d_step { trap_on[self] -> unstoppable[self]++ }
        if
        :: trap_wanted ->
            if
            :: region_run()
            :: lapse()
            fi
        :: else -> trap_on[self] = false
        fi;
        unstoppable[self]--
    od
}

/* region_park */
proctype handler(byte self)
{
end:
    do
    :: atomic { asked[self] && !unstoppable[self] -> parking[self] = true; become_safe() }
        become_running();
        parking[self] = false
    od
}

inline reach_every_thread(stop)
{
    d_step { held[0] = stop; asked[0] = !safe[0] }
    d_step { held[1] = stop; asked[1] = !safe[1] }
    !asked[0] && !asked[1]
}

inline arm()
{
    lapsed = false;
#ifndef ARM_WITHOUT_HANDSHAKE
    reach_every_thread(false);
#endif
#ifdef LAPSES_NOT_COUNTED
    atomic { !locked -> armed = true }
#else
    atomic { !locked -> armed = !lapsed; lapsed = true }
#endif
}

inline pin_for(thread)
{
    if
#ifndef MARKER_DOES_NOT_PIN
    :: d_step { published[thread] -> pinned = PAGE; open_locked(PAGE) }
    :: !published[thread] || buffered[thread]
#else
    :: skip
#endif
    fi
}

inline refresh()
{
    atomic { lock(); pinned = 0 }
    pin_for(0);
    pin_for(1);
    unlock()
}

/* Both protect_pages_in_use and cycle_preclean. */
inline protect_and_scan()
{
    refresh();
    window = PAGE;
    protect(window);
    d_step { unscanned = unscanned && !window; window = 0 }
}

inline pause()
{
    reach_every_thread(true);
    armed || !locked; /* without the barrier there is a survey, which may take the lock */
    forbid(write_missed, unscanned && clean);
    d_step { held[0] = false; held[1] = false }
}

init
{
    byte window;
    atomic { run mutator(0); run handler(0); run mutator(1); run handler(1) }
    do
    :: break
    :: trap_wanted = true;
        arm();
        do
        :: protect_and_scan()
        :: !armed -> arm()
        :: pause()
        :: break
        od;
#ifdef TRAP_OFF_FIRST
        trap_wanted = false;
        stop_barrier();
#else
        stop_barrier();
        trap_wanted = false;
#endif
        if
        :: reach_every_thread(false)
        :: skip /* the cycle was given up */
        fi
    od
}

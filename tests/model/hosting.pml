/* The allocation lock, and the pause that a thread of the program hosts under it. Two threads
 * allocate, ask for collections, run finalizers, read a disappearing link to the only block, and may
 * end. The stopped world is one step, which handshake.pml justifies and finalizers.pml fills in. */
#include "parts/hazards.pml"

bool locked;     /* the allocation lock */
byte busy;       /* counts the threads that a pause must wait for */
bool collecting; /* a cycle is due, or under way */
bool asking;     /* the marker wants a host */
bool hosted;     /* a host holds the lock, and waits for the pause */
byte waiting;    /* the threads in GC_gcollect whose cycle has yet to end */

bool linked = true;      /* the link has not been cleared */
bool swept;
bool held[THREADS];      /* the block's address is in the thread's roots */
bool disguised[THREADS]; /* or it is there in a form that keeps nothing */

#define me (1 << self)

/* A thread waits for the lock in a safe region. */
inline lock()
{
#ifdef LOCK_AWAITED_BUSY
    busy++;
    d_step { !locked -> locked = true; busy-- }
#else
    d_step { !locked -> locked = true }
#endif
}

inline unlock() { locked = false }

/* Another thread may have served the request while this one waited for the lock. */
inline host()
{
    lock();
    if
#ifdef REQUEST_NOT_RECHECKED
    :: true ->
#else
    :: !asking
    :: asking ->
#endif
        asking = false; /* the program's callbacks run here */
        hosted = true;
        !hosted         /* in a safe region */
    fi;
    unlock()
}

inline allocate()
{
    busy++;
    if
    :: collecting = true
    :: skip
    fi;
    busy--;
    if
    :: asking -> host()
    :: else
    fi
}

/* GC_gcollect. No other thread need ever allocate again. */
inline collect()
{
    d_step { collecting = true; waiting = waiting | me }
    do
#ifndef COLLECT_DOES_NOT_HOST
    :: asking -> host()
#endif
    :: !(waiting & me) -> break
    od
}

/* GC_call_with_alloc_lock */
inline read_link_locked()
{
    lock();
    disguised[self] = linked;
    d_step { held[self] = disguised[self]; disguised[self] = false }
    unlock()
}

/* Taking a finalizer off the queue needs the lock, and so may the finalizer. */
inline finalize()
{
    lock();
#ifndef FINALIZER_UNDER_LOCK
    unlock();
#endif
    read_link_locked()
}

proctype thread(byte self)
{
    do
    :: allocate()
    :: collect()
    :: finalize()
    :: read_link_locked()
    :: held[self] = linked /* an undisguised link, in one load */
    :: d_step { held[self] -> forbid(reachable_block_swept, swept); held[self] = false }
    :: atomic { !held[self] -> break }
    od
}

/* A pause that runs out of time condemns nothing. */
inline pause(done)
{
    atomic {
        !busy;
        if
        :: done = true;
            swept = swept || !held[0] && !held[1];
#ifndef CLEARED_AFTER_RESUMING
            linked = !swept
#endif
        :: skip
        fi
    }
#ifdef CLEARED_AFTER_RESUMING
    linked = !swept
#endif
}

init
{
    bool done;
    atomic { run thread(0); run thread(1) }
end_idle:
    do
    :: collecting ->
        do
        :: !done ->
#ifdef PAUSE_WITHOUT_LOCK
            pause(done)
#else
            asking = true;
end_unhosted: /* the cycle stays open if no thread allocates or collects again */
            hosted;
            pause(done);
            hosted = false
#endif
        :: done -> break
        od;
        atomic { done = false; collecting = false; waiting = 0 }
    od
}

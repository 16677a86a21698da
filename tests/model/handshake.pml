/* The state word, one load or compare-and-swap at a time: src/threads/handshake.c, region.c and
 * answer_handshake in delivery.c. The marker makes a handshake and stops the world, while two
 * threads compute, become busy, and make wrapped and trapped calls. */
#include "parts/hazards.pml"

#define SAFE 1
#define HELD 2
#define ASKED 4
#define SENDING 8
#ifdef NO_TICK
#define TICK 0
#else
#define TICK 16
#endif

byte state[THREADS];
byte pending[THREADS]; /* signals that were sent and not yet delivered */
bool masked[THREADS];  /* inside a handler of ours, which blocks the signal */
bool parking[THREADS]; /* the handshake's handler has the thread */
bool busy[THREADS], interrupted[THREADS];
byte resumptions;
bool paused;

/* A futex sleeps for as long as its word has the value that was seen. */
#define futex_wait(word, seen) (word != seen)

/* Only a thread that was asked does this. Nested in another handler, the signal's does nothing. */
inline take_handshake_signal()
{
    if
    :: !(seen & ASKED)
    :: d_step { seen & ASKED && masked[self] -> pending[self] = 0 }
    :: seen & ASKED && !masked[self] && !pending[self]
    fi
}

inline become_safe()
{
    do
#ifdef ENTER_WHILE_SENDING
    :: seen = state[self];
#else
    :: d_step { !(state[self] & SENDING) -> seen = state[self] }
#endif
#ifndef SIGNAL_NOT_TAKEN
        take_handshake_signal();
#endif
        atomic {
            if
            :: state[self] == seen -> state[self] = seen & ~ASKED | SAFE; seen = 0; break
            :: else -> seen = 0
            fi
        }
    od
}

inline become_running()
{
    do
    ::
#ifdef STATE_READ_FIRST
        seen = state[self];
        seen_resumptions = resumptions;
#else
        seen_resumptions = resumptions;
        seen = state[self];
#endif
        atomic {
            if
#ifndef HELD_IGNORED
            :: seen & HELD -> seen = 0; futex_wait(resumptions, seen_resumptions)
#endif
            :: else ->
                seen_resumptions = 0;
                if
                :: state[self] == seen -> state[self] = seen - SAFE; seen = 0; break
                :: else -> seen = 0
                fi
            fi;
            seen_resumptions = 0
        }
    od
}

/* A thread that leaves its loop computes for ever, or waits for ever in its call. So the marker
 * cannot count on it to come by a region. */
proctype mutator(byte self) provided (!parking[self])
{
    byte seen, seen_resumptions;
    do
    :: forbid(thread_runs_in_pause, paused)
    :: break
    :: busy[self] = true;
        d_step { forbid(thread_runs_in_pause, paused); busy[self] = false }
        if
#ifndef INTERRUPTION_FORGOTTEN
        :: atomic { interrupted[self] -> interrupted[self] = false; pending[self]++ }
            !pending[self]
#endif
        :: else
        fi
    :: if
        :: masked[self] = false /* a wrapper */
        :: masked[self] = true  /* the trap's handler, which unmasks for the call itself */
        fi;
        become_safe();
        if
        :: forbid(signal_reaches_call, pending[self])
        :: break
        fi;
        become_running();
        masked[self] = false
    od
}

/* A signal is delivered between any two steps of its thread, at any time after it was sent. */
proctype handler(byte self)
{
    byte seen, seen_resumptions;
end:
    do
    :: atomic {
            pending[self] && !masked[self] -> pending[self]--;
            if
            :: busy[self] -> interrupted[self] = true; goto end
            :: state[self] & SAFE -> goto end
            :: else -> parking[self] = true; masked[self] = true
            fi
        }
        become_safe();
        become_running();
        atomic { parking[self] = false; masked[self] = false }
    od
}

inline ask(thread, hold)
{
    if
    :: atomic { state[thread] & SAFE -> state[thread] = state[thread] | hold }
#ifdef CHECK_THEN_SIGNAL
    :: !(state[thread] & SAFE) ->
        state[thread] = (state[thread] | hold | ASKED | SENDING) + TICK;
#else
    :: atomic {
            !(state[thread] & SAFE) ->
            state[thread] = (state[thread] | hold | ASKED | SENDING) + TICK
        }
#endif
        pending[thread]++;
        state[thread] = state[thread] & ~SENDING
    fi
}

inline await_answers()
{
    !(state[0] & ASKED);
    !(state[1] & ASKED)
}

inline resume()
{
    state[0] = state[0] & ~HELD;
    state[1] = state[1] & ~HELD;
    resumptions++
}

/* The first stop may time out, and leave its signals on their way. The second has no timeout, so
 * that a thread which would never answer shows as a deadlock. */
init
{
    atomic { run mutator(0); run handler(0); run mutator(1); run handler(1) }
    if
    :: ask(0, 0); ask(1, 0); await_answers()
    :: ask(0, HELD); ask(1, HELD); resume()
    fi;
    ask(0, HELD);
    ask(1, HELD);
    if
    :: state[0] & ASKED -> ask(0, HELD) /* PASS_RESEND */
    :: skip
    fi;
    await_answers();
    paused = true;
    paused = false;
    resume()
}

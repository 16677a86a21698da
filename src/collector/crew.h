/* Those who mark: the marker, the further threads of markers=N, and threads of the program that
 * assist. Each has a tracer, and they share work through the grey list. */
#ifndef GLEANER_COLLECTOR_CREW_H
#define GLEANER_COLLECTOR_CREW_H

#include "mark/tracer.h"

enum { MOST_MARKERS = 16 };

/* Returns false when there is no memory for the tracers. */
bool crew_init(unsigned markers);

/* For the marker. */

struct tracer *crew_own_tracer(void);
void crew_begin_round(void);

/* Ends the count of crew_marked_bytes. */
size_t crew_take_marked_bytes(void);

/* Assists may begin while this is set. One that has begun keeps its thread busy, and so has ended
 * once the world is stopped. */
void crew_accept_help(bool accepts);

/* Keeps the grey list for the marker, though blocks may still be shaded. Set with the world
 * stopped. */
void crew_work_alone(bool is_alone);

/* Blackens about `budget` bytes. Returns whether grey blocks may be left. */
bool crew_mark(size_t budget);

/* Returns when nobody has a grey block. The further threads live only inside this, and so no
 * handshake ever meets them. `between_steps` may be NULL. */
void crew_drain(void (*between_steps)(void));

/* For a busy thread of the program, at any time. Returns false if there was nothing to mark. */
bool crew_assist(size_t budget);

/* For any thread. */
size_t crew_marked_bytes(void);
bool crew_accepts_help(void);

/* In the child of a fork. */
void crew_reset(void);

#endif

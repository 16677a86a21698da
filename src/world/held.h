/* Pointers that the program has handed to the kernel and may get back: epoll data, signal values,
 * and messages in pipes and local sockets. They are roots. A busy thread may call these. */
#ifndef GLEANER_WORLD_HELD_H
#define GLEANER_WORLD_HELD_H

#include "os/lock.h"
#include "os/memory.h"

/* Where the kernel keeps one word until it is given another: a timer, or an epoll entry. */
uint64_t held_timer_key(int timer);
uint64_t held_epoll_key(int epoll, int descriptor);
void held_set(uint64_t key, uintptr_t word);

/* A message is held until it is received, or until MESSAGES_HELD newer ones are unaccounted for:
 * it may have gone to another process, or have been read where no wrapper sees it. */
enum { MESSAGES_HELD = 65536 };
void held_send(uintptr_t pointer);
void held_receive(uintptr_t pointer);
bool held_any_messages(void);

/* For the marker. Returns false if a pointer was ever lost for want of memory. */
bool held_visit(range_visitor visit, void *data);

void held_at_fork(enum fork_stage stage);

#endif

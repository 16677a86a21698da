/* Finds the pointers in bytes that pass through the kernel, which may hold their only copy.
 * Any task that shares our memory may call these. */
#ifndef GLEANER_SYSCALLS_MESSAGES_H
#define GLEANER_SYSCALLS_MESSAGES_H

#include "buffers/data.h"

/* entrusted_send or entrusted_receive. */
typedef void (*pointer_note)(uintptr_t pointer);

/* For readable bytes. What goes to a file, or comes from one, is left out. */
enum { NO_DESCRIPTOR = -1 };
void messages_note_pointers(struct range bytes, int descriptor, pointer_note note);

/* Holds the pointers in data that are about to be written, and that may be unreadable. */
void messages_keep_pointers(struct call_data data, int descriptor);

#endif

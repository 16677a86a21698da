/* Receives the records of a process tree, on the sockets that docs/record.md describes. */
#ifndef GLEANER_SUPERVISION_LISTENER_H
#define GLEANER_SUPERVISION_LISTENER_H

#include <glib.h>
#include <stdbool.h>

struct listener;

/* Handles one record, which has the right token but may be truncated. `sender` is a pid of this
 * namespace. The result is sent back to it as the answer. */
typedef bool listener_handler(int sender, const GString *text, void *context);

/* Ends the command on failure. No descriptor outlives an exec. */
struct listener *listener_open(listener_handler *handle, void *context);

/* The value for the option `reporter`. */
const char *listener_address(const struct listener *listener);

/* Sleeps until there is something to serve, `other` is readable, or the time is over. */
void listener_wait(struct listener *listener, int other, int milliseconds);

/* Handles the records that have arrived, those of each sender in order. Waits for none. */
void listener_serve(struct listener *listener);

/* Removes the socket. */
void listener_close(struct listener *listener);

#endif

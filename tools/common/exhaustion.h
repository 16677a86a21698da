/* GLib ends a process with a signal when malloc fails. This makes that a failure like any other. */
#ifndef GLEANER_COMMON_EXHAUSTION_H
#define GLEANER_COMMON_EXHAUSTION_H

/* For the start of main. */
void exhaustion_init(void);

#endif

/* What the ways to fork and the ways to end need of each other. */
#ifndef GLEANER_PRELOAD_PROCESS_H
#define GLEANER_PRELOAD_PROCESS_H

/* Registers our fork handlers, unless the program's first have done so. */
void process_watch_forks(void);

/* For an end that runs no destructors. Returns the status to end with. */
int process_end_abruptly(int status);

#endif

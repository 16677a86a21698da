/* The processes in which meters run, as the command sees them, and the signals that it awaits. */
#ifndef GLEANER_COMPARE_WATCHER_H
#define GLEANER_COMPARE_WATCHER_H

#include "comparison.h"

struct watcher {
    pid_t pid; /* 0 once it has ended */
};

/* Watchers may exist only between these two calls. Meanwhile a signal that would end the command
 * sets the comparison's `interruption` instead. */
void watchers_begin(struct comparison *comparison);
void watchers_end(void);

/* Says whose run the line of progress is to show from now on. */
void watchers_announce(const struct result *result);

/* Runs the job under the contender, or with nothing preloaded if that is NULL. */
struct watcher watcher_start(struct job job, const struct contender *contender,
                             struct measurement *measurement);

/* Exits if the watcher itself has failed. */
bool watcher_has_ended(struct watcher *watcher);

/* Sleeps for at most so long. It wakes when any watcher ends, or at an interruption. */
void watchers_doze(double seconds);

/* Sends the meter a signal that it knows, unless it has ended. */
void watcher_signal(const struct watcher *watcher, int signal);

/* Waits for the watcher's end, and passes an interruption on to it. */
void watcher_await(struct watcher *watcher);

#endif

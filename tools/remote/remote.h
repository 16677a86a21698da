/* Asks a running process, over the socket that docs/record.md describes. */
#ifndef GLEANER_REMOTE_REMOTE_H
#define GLEANER_REMOTE_REMOTE_H

#include <glib.h>
#include <jansson.h>
#include <sys/types.h>

enum remote_failure {
    REMOTE_ANSWERED,
    REMOTE_GONE,
    REMOTE_NOT_LOADED,
    REMOTE_NO_CONTROL,
    REMOTE_FAILED,
};

struct remote_problem {
    enum remote_failure failure;
    const char *message; /* a sentence that names the process */
};

/* How long an answer may take; 0 is for ever. */
extern int remote_timeout_seconds;

/* Each returns NULL, and fills the problem in, if there is no answer. The caller frees one. The
 * second is for the requests that the statistics answer. */
GString *remote_ask(pid_t pid, const char *request, struct remote_problem *problem);
json_t *remote_ask_for_statistics(pid_t pid, const char *request, struct remote_problem *problem);

#endif

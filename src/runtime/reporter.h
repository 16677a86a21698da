/* Gets records to the gleaner command: the one that is listening, or one that is started for the
 * purpose. Any thread or signal handler may call these, and the child of a vfork. */
#ifndef GLEANER_RUNTIME_REPORTER_H
#define GLEANER_RUNTIME_REPORTER_H

#include "leak/record.h"
#include "runtime/options.h"

struct delivery {
    struct record record;
    int child; /* which is waiting for a command that we started; or 0 */
};

void reporter_init(struct options *options);
bool reporter_is_listening(void);

/* Begins a record with the lines that all have. `command` is NULL for the process's own. */
void reporter_describe(struct record *record, const char *event, char *const *command);

/* Finds a reporter, and begins a record so. */
bool reporter_open(struct delivery *delivery, const char *event, char *const *command);

enum verdict { VERDICT_CLEAN, VERDICT_LEAKS, VERDICT_UNKNOWN };

/* Ends the record. Unless it `waits`, the verdict is not known. */
enum verdict reporter_close(struct delivery *delivery, bool waits);

#endif

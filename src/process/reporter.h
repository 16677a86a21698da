/* Gets records to the gleaner command: the one that is listening, or one that is started for the
 * purpose. Any thread or signal handler may call these, and the child of a vfork. */
#ifndef GLEANER_PROCESS_REPORTER_H
#define GLEANER_PROCESS_REPORTER_H

#include "leaks/record.h"

struct delivery {
    struct record record;
    int child; /* which is waiting for a command that we started; or 0 */
};

void reporter_init(void);
bool reporter_is_listening(void);

/* Begins a record with the lines that all have. `command` is NULL for the process's own. */
void reporter_describe(struct record *record, const char *event, char *const *command);

/* Finds a reporter, and begins a record so. */
bool reporter_open(struct delivery *delivery, const char *event, char *const *command);

/* The same with a command that is started to write that file. */
bool reporter_open_file(struct delivery *delivery, const char *event, const char *path);

enum judgement {
    NOT_JUDGED,
    JUDGED_CLEAN,
    JUDGED_UNCHECKED,
    JUDGED_LEAKY,
    JUDGED_FAULTY, /* it has misused the heap */
};

struct verdict {
    enum judgement judgement;
    bool has_status; /* that the program's LSAN_OPTIONS asks for */
    uint8_t status;
};

/* Ends the record. Unless it `waits`, the judgement may not be known. */
struct verdict reporter_close(struct delivery *delivery, bool waits);

#endif

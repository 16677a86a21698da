/* Reads the raw record that the library sends. docs/record.md defines it. */
#ifndef GLEANER_FINDINGS_RECORD_H
#define GLEANER_FINDINGS_RECORD_H

#include "model.h"

#define RECORD_FIRST_LINE "gleaner-record 1\n"

enum { RECORD_MOST_MEBIBYTES = 256 };

enum event {
    EVENT_NONE,
    EVENT_START,
    EVENT_FORK,
    EVENT_EXEC,
    EVENT_EXEC_FAILED,
    EVENT_SPAWN,
    EVENT_CHECK,
    EVENT_EXIT,
    EVENT_ERRORS,
    EVENT_TRIAL,
    EVENT_PROFILE,
};

/* The strings hold the program's own bytes, and last until the command exits. */
struct module {
    const char *build_id, *path, *name;
};

struct namer {
    /* Adds the frames that a return address stands for, innermost first. */
    void (*frames)(const struct module *module, uint64_t offset, GPtrArray *frames);
    /* The variable at that offset in the module, or in its TLS; or NULL. */
    const char *(*variable)(const struct module *module, uint64_t offset, bool is_thread_local);
};

struct record {
    enum event event;
    struct process *process; /* the caller's to free */
    int child;
    const char *path;
    const char *file; /* that it runs, which may be a script */
    bool is_final;    /* whether a trial's record is the last word of its process */
};

/* Returns NULL, or what is wrong with the text. */
const char *record_parse(struct record *record, const char *text, size_t length,
                         const struct namer *namer);

#endif

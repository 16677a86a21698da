/* The data of a leak report: processes, their leaks, and the suppressions that were used. All
 * strings come from words_keep. */
#ifndef GLEANER_FINDINGS_MODEL_H
#define GLEANER_FINDINGS_MODEL_H

#include "stack.h"

struct amount {
    uint64_t bytes, blocks;
};

/* Blocks that come from one stack. */
struct part {
    const struct stack *stack;
    struct amount amount;
};

enum leak_kind { LEAK_DIRECT, LEAK_CYCLE };

struct leak {
    enum leak_kind kind;
    const struct stack *stack, *lost_at;
    struct amount own, indirect;
    GArray *holds; /* of struct part: where the indirect blocks come from */
    GArray *ring;  /* of struct part: the first blocks of one ring, one in each */
    uint64_t ring_length;
    bool known; /* whether the baseline has it */

    /* Only a raw record sets these. `origin` is the identity of the process that allocated the
     * blocks. Together they identify the same blocks on both sides of a fork. */
    uint64_t origin, stack_id;
};

struct process {
    int pid, parent;
    uint64_t identity; /* what a leak's `origin` refers to */
    const char *command;
    const char *unchecked;            /* why it was not checked, or NULL */
    int signal;                       /* that ended it, or 0 */
    const char *suppressions;         /* the program's own, or NULL */
    const char *adopted_suppressions; /* the file that its LSAN_OPTIONS names, or NULL */
    GPtrArray *notes;                 /* of strings */
    GPtrArray *leaks;                 /* of struct leak, which it owns */
};

/* What one suppression has hidden. */
struct use {
    const char *name, *source;
    uint64_t count;
    struct amount amount;
};

struct report {
    GPtrArray *processes;
    GArray *uses; /* of struct use */
    struct amount suppressed;
};

struct totals {
    struct amount leaked, known;
    size_t leaking, unchecked; /* processes */
};

/* Adds to `sum`, but never beyond the largest number that JSON readers accept. */
void amount_add(struct amount *sum, struct amount more);

/* As in "400 bytes in 10 blocks". */
const char *amount_words(struct amount amount);

struct leak *leak_new(void);
void leak_free(void *leak);
struct amount leak_total(const struct leak *leak);
const char *leak_kind_name(enum leak_kind kind);
bool leak_kind_parse(const char *name, enum leak_kind *kind);

struct process *process_new(void);
void process_free(void *process);
void process_note(struct process *process, const char *note);

/* The first word of its command, without quotes. */
const char *process_program(const struct process *process);

/* Frees the leaks for which `is_unwanted` holds, and keeps the order of the others. */
void process_drop_leaks(struct process *process, bool (*is_unwanted)(struct leak *, void *),
                        void *context);

struct report *report_new(void);
void report_free(struct report *report);

/* Adds to the entry with this name and source. */
void report_add_use(struct report *report, const struct use *use);
struct totals report_totals(const struct report *report);

#endif

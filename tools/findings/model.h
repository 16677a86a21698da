/* The data of a leak report: processes, their leaks, and the suppressions that were used. All
 * strings come from words_keep. */
#ifndef GLEANER_FINDINGS_MODEL_H
#define GLEANER_FINDINGS_MODEL_H

#include "errors.h"

struct amount {
    uint64_t bytes, blocks;
};

/* Blocks that come from one stack. */
struct part {
    const struct stack *stack;
    struct amount amount;
};

/* The last is a leak only to those who have asked to see such blocks. */
enum leak_kind { LEAK_DIRECT, LEAK_CYCLE, LEAK_REACHABLE, LEAK_KINDS };

struct leak {
    enum leak_kind kind;
    const struct stack *stack, *lost_at;
    struct amount own, indirect;
    GArray *holds; /* of struct part: where the indirect blocks come from */
    GArray *ring;  /* of struct part: the first blocks of one ring, one in each */
    uint64_t ring_length;
    const char *keeper; /* the root of reachable blocks; or NULL */
    bool known;         /* whether the baseline has it */

    /* Only a raw record sets these. `origin` is the identity of the process that allocated the
     * blocks. Together they identify the same blocks on both sides of a fork. */
    uint64_t origin, stack_id;
};

/* An allocation site, as the library tells one from another. The strings hold the program's own
 * bytes, and come from words_intern. */
struct site_key {
    const char *path, *build; /* of the module; the path is "" for generated code */
    uint64_t offset, height, slot;
};

/* How a block was used after it had been judged lost. */
enum touch { TOUCH_NONE, TOUCH_READ, TOUCH_WRITTEN, TOUCH_FREED, TOUCH_KERNEL };

/* The blocks from one site and one stack that a trial judged lost. */
struct loss {
    struct site_key site;
    const struct stack *stack;
    struct amount amount;
    uint64_t watched; /* the bytes of those that were put to the test */
    enum touch touch;
    const struct stack *used_at; /* empty if it is unknown, or there was no use */
};

/* A block that stands for `weight` blocks of its size. */
struct sample {
    const struct stack *stack;
    uint64_t bytes;
    double weight;
    uint64_t serial;    /* of the process's first profile that had it */
    const char *keeper; /* the root that it was reached from, or NULL if it is lost */
};

/* When and how a process's samples were taken. */
struct sampling {
    uint64_t serial;
    uint64_t mean; /* the option `sample` */
    uint64_t time; /* in milliseconds since 1970 */
};

/* What a program asks for through LeakSanitizer's interface. A string that it lacks is NULL. */
struct wishes {
    const char *suppressions, *options; /* compiled in */
    const char *adopted_suppressions;   /* the text of the file that its options name */
    const char *log_path;
    bool has_status;
    int status;
};

struct process {
    int pid, parent;
    uint64_t identity; /* what a leak's `origin` refers to */
    const char *command;
    const char *executable; /* its path, or "" */
    const char *left_out;   /* by which option, or NULL if its leaks count */
    const char *unchecked;  /* why it was not checked, or NULL */
    int signal;             /* that ended it, or 0 */
    struct wishes wishes;
    GPtrArray *notes;        /* of strings */
    GHashTable *known_notes; /* the same, once there are any */
    GPtrArray *leaks;        /* of struct leak, which it owns */
    GArray *errors;          /* of struct error */
    GArray *losses;          /* of struct loss, in a trial */
    uint64_t cycles;         /* that ran, in a trial */

    bool may_reclaim; /* and so has not kept all its leaks for the check to find */
    struct amount reclaimed;

    /* In a profile: */
    struct sampling sampling;
    GArray *samples; /* of struct sample */
    GArray *swept;   /* of struct part: what has been reclaimed */
};

/* What one suppression has hidden. */
struct use {
    const char *name, *source;
    uint64_t count;
    struct amount amount;
};

/* How a command that `gleaner leaks` was given has ended. */
struct ending {
    const char *command;
    int status, signal;
};

struct report {
    GPtrArray *processes;
    GArray *runs;    /* of struct ending */
    GPtrArray *gaps; /* of strings: what was asked about, and never ran */
    GArray *uses;    /* of struct use */
    GHashTable *use_numbers;
    struct amount suppressed;
    uint64_t suppressed_errors;
    bool allows_unchecked;
    unsigned allowed_kinds; /* a bit for each kind of leak that passes, though it is shown */
};

struct totals {
    struct amount leaked, known, reclaimed;
    uint64_t errors;
    size_t leaking, unchecked, left_out, reclaiming; /* processes */
};

/* These add, but never beyond the largest number that JSON readers accept. */
uint64_t limited_sum(uint64_t one, uint64_t other);
void amount_add(struct amount *sum, struct amount more);

/* As in "400 bytes in 10 blocks". */
const char *amount_words(struct amount amount);

struct leak *leak_new(void);
void leak_free(void *leak);
struct amount leak_total(const struct leak *leak);
const char *leak_kind_name(enum leak_kind kind);
bool leak_kind_parse(const char *name, enum leak_kind *kind);

/* The word that records and JSON have for a use. */
const char *touch_name(enum touch touch);

/* Gives `loss` this use, unless it has one already that tells as much. */
void loss_add_use(struct loss *loss, enum touch touch, const struct stack *used_at);

struct process *process_new(void);
void process_free(void *process);
void process_note(struct process *process, const char *note);

/* The first word of its command, without quotes. */
const char *process_program(const struct process *process);

/* Its last part, without the "lt-" that Libtool may put before it. */
const char *process_name(const struct process *process);

/* Frees the leaks for which `is_unwanted` holds, and keeps the order of the others. */
void process_drop_leaks(struct process *process, bool (*is_unwanted)(struct leak *, void *),
                        void *context);

struct report *report_new(void);
void report_free(struct report *report);

/* Adds to the entry with this name and source. */
void report_add_use(struct report *report, const struct use *use);
struct totals report_totals(const struct report *report);

#endif

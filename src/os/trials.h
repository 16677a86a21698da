/* Every system call that the library makes for its own ends, each in a form that does nothing.
 *
 * A seccomp filter that the process inherited cannot be read, so under one a call is refused until
 * its row has been tried. A call with no row is thus never made there, and a test looks for such
 * calls in the source. Any thread or signal handler may use this. */
#ifndef GLEANER_OS_TRIALS_H
#define GLEANER_OS_TRIALS_H

#include "arch/call.h"

enum trust {
    TRUST_NONE,
    /* Start-up, signals and locks need it before a trial is worth its risk and its cost. */
    TRUST_UNTIL_TRIED,
    /* The loader has made it already, or the program cannot end without it. It is never tried. */
    TRUST_PROVEN,
};

/* What cannot work without a call. */
enum need {
    NEED_NOTHING, /* the caller copes when it fails */
    NEED_REPORTS, /* likewise, and only reports, `gleaner ctl` and the outputs make it */
    NEED_BARRIER,
    NEED_CYCLES,
    NEED_SIGNALS, /* neither cycles nor the routing of the program's signals */
};

struct trial {
    struct system_call call;
    enum need need;
    enum trust trust;
};

enum { MAX_TRIALS = 128 };
extern const struct trial trials[];
extern const size_t trial_count;

/* The row with the same number and, for calls such as ioctl, the same operation; or NULL. */
const struct trial *trial_for(const struct system_call *call);

#endif

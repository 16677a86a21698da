/* Whether preloading can work for a program, in words that say what to do. */
#ifndef GLEANER_LAUNCH_DIAGNOSIS_H
#define GLEANER_LAUNCH_DIAGNOSIS_H

#include "libgc.h"

/* From best to worst. */
enum outlook {
    OUTLOOK_GOOD,
    OUTLOOK_DOUBTFUL,  /* it may be collected, or partly */
    OUTLOOK_NO_EFFECT, /* it will not be collected, though the programs that it starts may be */
    OUTLOOK_CONFLICT,  /* it would not even start with the library preloaded */
};

struct concern {
    const char *problem; /* a sentence without its full stop, which names the file */
    const char *advice;
};

enum { MOST_CONCERNS = 16 };

struct diagnosis {
    const char *executable; /* the program itself, or the interpreter of a script */
    enum outlook outlook;   /* the worst of the concerns */
    struct concern concerns[MOST_CONCERNS + 1]; /* up to the first without a problem */
    struct libgc_use libgc;
};

/* `path` is a regular file. None of its code is run. */
struct diagnosis diagnose(const char *path);

#endif

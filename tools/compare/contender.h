/* The allocators that can be compared, and the environment that puts a program under each. */
#ifndef GLEANER_COMPARE_CONTENDER_H
#define GLEANER_COMPARE_CONTENDER_H

#include "common/settings.h"

enum { MOST_CONTENDERS = 12 };

/* What the program wants of a collector. */
enum ground {
    GROUND_MALLOC,
    GROUND_LIBGC,       /* it is written for libgc, and Gleaner can stand in for that */
    GROUND_FIXED_LIBGC, /* it is written for a libgc that cannot be replaced */
};

enum family { FAMILY_GLIBC, FAMILY_BOEHM, FAMILY_GLEANER, FAMILY_OTHER };

struct contender {
    const char *name;    /* as given to --with */
    const char *label;   /* for people: short, and safe to print */
    const char *library; /* absolute; NULL if nothing is preloaded */
    enum family family;
    bool replaces_libgc;
    bool incremental;    /* for Boehm */
    const char *barrier; /* for Gleaner, in place of the option's; or NULL */
};

/* Whether the row has a collector, and so cycles and pauses. */
static inline bool contender_collects(const struct contender *contender)
{
    return contender->family == FAMILY_BOEHM || contender->family == FAMILY_GLEANER;
}

/* Reads the value of --with, or NULL for the default. Returns how many it names, or exits. */
size_t contenders_parse(const char *list, enum ground ground,
                        struct contender contenders[MOST_CONTENDERS]);

/* Changes this process's environment. A collector will leave its figures in the scratch directory.
 */
void contender_enter(const struct contender *contender, struct settings *settings);

/* Changes this process's environment so that nothing is preloaded. */
void contenders_leave(void);

#endif

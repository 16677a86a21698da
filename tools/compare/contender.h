/* The allocators that can be compared, and the environment that puts a program under each. */
#ifndef GLEANER_COMPARE_CONTENDER_H
#define GLEANER_COMPARE_CONTENDER_H

#include "common/settings.h"

enum { MOST_CONTENDERS = 12 };

enum family { FAMILY_GLIBC, FAMILY_BOEHM, FAMILY_GLEANER, FAMILY_OTHER };

struct contender {
    const char *name;    /* as given to --with */
    const char *label;   /* for people: short, and safe to print */
    const char *library; /* absolute; NULL for glibc */
    enum family family;
    bool incremental;    /* for Boehm */
    const char *barrier; /* for Gleaner, in place of the option's; or NULL */
};

/* Reads the value of --with, or NULL for the default. Returns how many it names, or exits. */
size_t contenders_parse(const char *list, struct contender contenders[MOST_CONTENDERS]);

/* Changes this process's environment. A collector will leave its figures in `directory`. */
void contender_enter(const struct contender *contender, struct settings *settings,
                     const char *directory);

#endif

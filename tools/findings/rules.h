/* Reads suppressions: LeakSanitizer's lines and Valgrind's entries, which one file may mix. */
#ifndef GLEANER_FINDINGS_RULES_H
#define GLEANER_FINDINGS_RULES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum step_type { STEP_FUNCTION, STEP_OBJECT, STEP_SOURCE, STEP_ANY_FRAMES };

/* One line of a Valgrind entry's stack. */
struct step {
    enum step_type type;
    const char *pattern; /* for fnmatch */
    uint32_t line;       /* of a source, or 0 for any */
};

/* What a rule can hide: three of Valgrind's kinds of leak, a bad free, and a stray write. */
enum target {
    TARGET_DEFINITE,
    TARGET_INDIRECT,
    TARGET_REACHABLE,
    TARGET_FREE,
    TARGET_WRITE,
    TARGETS
};
enum { ALL_LEAKS = 1 << TARGET_DEFINITE | 1 << TARGET_INDIRECT | 1 << TARGET_REACHABLE };

struct rule {
    const char *name, *source; /* the source is FILE:LINE */
    unsigned targets;          /* a bit for each */
    const char *pattern;       /* LeakSanitizer's, for fnmatch; or NULL */
    GArray *steps;             /* Valgrind's, of struct step; or NULL */
};

/* Reads a list such as "definite,indirect". */
bool rules_parse_kinds(const char *list, unsigned *targets);

/* An array of struct rule. */
GArray *rules_new(void);

/* Adds the rules that have a target here. Returns NULL, or the first mistake with its file and
 * line. */
const char *rules_parse(GArray *rules, const char *text, size_t length, const char *file);

#endif

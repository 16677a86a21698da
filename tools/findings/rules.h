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

/* Valgrind's other two kinds are blocks that a pointer still reaches, which are no leaks here. */
enum { KIND_DEFINITE = 1, KIND_INDIRECT = 2 };

struct rule {
    const char *name, *source; /* the source is FILE:LINE */
    unsigned kinds;
    const char *pattern; /* LeakSanitizer's, for fnmatch; or NULL */
    GArray *steps;       /* Valgrind's, of struct step; or NULL */
};

/* An array of struct rule. */
GArray *rules_new(void);

/* Adds the rules for leaks. Returns NULL, or the first mistake with its file and line. */
const char *rules_parse(GArray *rules, const char *text, size_t length, const char *file);

#endif

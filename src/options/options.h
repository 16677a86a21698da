/* The library's options: one table that drives the parser and the command's --help.
 * Nothing here allocates or keeps state. */
#ifndef GLEANER_OPTIONS_OPTIONS_H
#define GLEANER_OPTIONS_OPTIONS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

#define OPTIONS_VARIABLE "GLEANER_OPTIONS"
#define LOG_TO_STANDARD_ERROR "stderr"
#define LOG_NOWHERE "off"

/* The exit status of Gleaner's own failures, in the command and in the library. */
enum { EXIT_GLEANER_FAILED = 125 };
enum { EXIT_LEAKS = 23 }; /* unless the user has chosen another */

/* A choice is stored as its position in the option's list of values, whose first is the default. */
enum { OPTION_BARRIER_AUTO, OPTION_BARRIER_MPROTECT, OPTION_BARRIER_UFFD, OPTION_BARRIER_NONE };
enum { OPTION_RECLAIM_PROVEN, OPTION_RECLAIM_ON, OPTION_RECLAIM_CAUTIOUS, OPTION_RECLAIM_OFF };
enum { OPTION_FREE_NOW, OPTION_FREE_DEFER };

#define OPTION_AUTO UINT64_MAX

struct options {
    uint64_t barrier;
    uint64_t reclaim;
    uint64_t free;
    uint64_t growth; /* percent, or 0 */
    uint64_t limit;  /* bytes, 0 or OPTION_AUTO */
    uint64_t pause;  /* microseconds */
    uint64_t sample; /* bytes, or 0 */
    uint64_t markers;
    uint64_t stress;
    uint64_t verify;
    uint64_t leaks;
    uint64_t reachable;
    uint64_t trial;
    uint64_t control;
    uint64_t frames;
    uint64_t exit_code;
    char plan[PATH_MAX]; /* every process looks at it, so it shares a page with the numbers */
    char stats[PATH_MAX];
    char log[PATH_MAX];
    char profile[PATH_MAX];
    char suppressions[PATH_MAX];
    char reporter[PATH_MAX];
};

enum option_type {
    OPTION_CHOICE,
    OPTION_FLAG, /* 0 or 1; the bare name means 1 */
    OPTION_NUMBER,
    OPTION_SIZE, /* a number that may have a fraction and a unit */
    OPTION_PATH,
};

struct option_spec {
    const char *name;
    enum option_type type;
    size_t offset;       /* in struct options */
    const char *values;  /* "a|b" for a choice or a flag, otherwise a placeholder such as "SIZE" */
    const char *initial; /* the default, as a user would write it; NULL when it is unset */
    uint64_t minimum, maximum;
    bool is_adjustable; /* by gleaner ctl, while the process runs */
    const char *help;
};

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;

/* For options that are all zero, which is the default of all but the numbers. */
void options_set_defaults(struct options *options);

/* Applies `name=value` settings separated by colons, commas or white space; a later one wins.
 * Single or double quotes around any part of a value keep separators in it. Returns false at the
 * first bad setting, with a message that names it in `error`. */
bool options_parse(struct options *options, const char *settings, struct text *error);

/* The same, for those that can change in a running process. */
bool options_adjust(struct options *options, const char *settings, struct text *error);

/* Says that the option of that name is not one of those. */
void options_describe_adjustable(const char *refused, struct text *error);

/* For an option that is not a path: adds the word that stands for this value, if there is one. */
bool options_find_word(const struct option_spec *spec, uint64_t value, struct text *word);

#endif

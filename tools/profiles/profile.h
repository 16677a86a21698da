/* A heap profile: for each stack, what is live and what keeps it, and what was lost. It may also be
 * the difference of two, whose figures may be negative. All figures are estimates from samples. */
#ifndef GLEANER_PROFILES_PROFILE_H
#define GLEANER_PROFILES_PROFILE_H

#include "findings/model.h"

enum { PROFILE_VERSION = 1 };

/* A process at the moment of its profile. */
struct source {
    int pid;
    const char *command;
    const char *identity; /* new after each fork and exec */
    struct sampling sampling;
};

struct holding {
    const char *root;
    int64_t bytes;
};

/* The live samples that first appeared in one profile of a process. Two profiles have some in
 * common, whose error then cancels. */
struct cohort {
    guint source;
    uint64_t serial;
    double variance; /* of the bytes that they stand for */
};

enum figure { LIVE_BYTES, LIVE_BLOCKS, LOST_BYTES, RECLAIMED_BYTES, RECLAIMED_BLOCKS, FIGURES };

/* The names that JSON has for those. */
extern const char *const figure_keys[FIGURES];

struct site {
    const struct stack *stack;
    int64_t figures[FIGURES];
    double variance; /* of the live bytes */
    GArray *kept_by; /* of struct holding */
    GArray *cohorts; /* of struct cohort; none in a difference */
};

struct profile {
    GArray *sources;  /* of struct source */
    GPtrArray *sites; /* of struct site */
    GHashTable *by_place;
    GPtrArray *notes;

    bool is_difference;
    size_t steady_sites; /* which a difference leaves out, since chance can explain their change */
    int64_t steady_bytes;
    double steady_variance;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* Finds the site, or adds it. */
struct site *profile_site(struct profile *profile, const struct stack *stack);

/* This stops at the ends of the type's range. */
void profile_add_to(int64_t *sum, int64_t more);

void profile_note(struct profile *profile, const char *note);
void profile_add_process(struct profile *profile, const struct process *process);

/* Merges what is listed twice, and puts the largest first. It comes before a profile is shown. */
void profile_tidy(struct profile *profile);

/* What was lost, whether or not it has been reclaimed yet. */
int64_t site_leaked_bytes(const struct site *site);
int64_t profile_total(const struct profile *profile, enum figure figure);

#endif

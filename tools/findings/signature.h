/* What a baseline knows of a leak: enough to tell it again after an edit or a rebuild. */
#ifndef GLEANER_FINDINGS_SIGNATURE_H
#define GLEANER_FINDINGS_SIGNATURE_H

#include "model.h"

/* The strings come from words_keep. */
struct call {
    const char *name;
    const char *vanished; /* as in a frame, but readable */
};

/* The calls of a stack without files, lines or addresses. Each is kept once, until the end. */
struct shape {
    const char *key;   /* equal for equal names */
    const char *whole; /* and this if what has vanished is equal too */
    size_t count;
    struct call calls[]; /* innermost first. The last is named "", and stands for all beyond. */
};

struct signature {
    const char *program;
    const char *source; /* the file that has its main, or "" */
    const struct shape *shape;
    const char *lines; /* or offsets; NULL if they are not known */
    uint64_t block_bytes;
};

const struct shape *shape_keep(const GArray *calls);
struct signature signature_of(const struct process *process, const struct leak *leak);

/* Equal for the leaks of one place in one program. */
const char *signature_key(const struct signature *signature);

/* Whether the two may differ only in what tail calls have taken from either. */
bool shapes_agree(const struct shape *one, const struct shape *other);

#endif

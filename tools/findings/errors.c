#include "errors.h"

#include <inttypes.h>
#include <string.h>

#include "common/words.h"

const char *const moment_keys[MOMENTS] = {
    [MOMENT_FOUND] = "found_at", [MOMENT_FREED] = "freed_at", [MOMENT_ALLOCATED] = "stack"};

const char *error_kind_name(enum error_kind kind)
{
    static const char *const names[ERROR_KINDS] = {[ERROR_DOUBLE_FREE] = "double-free",
                                                   [ERROR_INTERIOR_FREE] = "interior-free",
                                                   [ERROR_WILD_FREE] = "wild-free",
                                                   [ERROR_OVERFLOW] = "overflow",
                                                   [ERROR_WRITE_AFTER_FREE] = "write-after-free"};
    return names[kind];
}

bool error_kind_parse(const char *name, enum error_kind *kind)
{
    for (enum error_kind each = 0; each < ERROR_KINDS; each++)
        if (strcmp(name, error_kind_name(each)) == 0) {
            *kind = each;
            return true;
        }
    return false;
}

bool error_is_bad_free(const struct error *error)
{
    return error->kind <= ERROR_WILD_FREE;
}

const char *error_title(const struct error *error)
{
    const bool is_known = error->bytes || error->at[MOMENT_ALLOCATED]->count;
    const char *block =
        is_known ? words_format("a block of %s", words_count(error->bytes, "byte")) : "a block";
    const char *offset = is_known ? words_format(", at offset %" PRIu64, error->offset) : "";
    switch (error->kind) {
    case ERROR_DOUBLE_FREE:
        return words_format("double free of %s", block);
    case ERROR_INTERIOR_FREE:
        return words_format("free of a pointer into %s%s", block, offset);
    case ERROR_OVERFLOW:
        return words_format("write past the end of %s%s", block, offset);
    case ERROR_WRITE_AFTER_FREE:
        return words_format("write to %s after it was freed", block);
    default:
        return "free of a pointer that did not come from malloc";
    }
}

const char *error_caption(const struct error *error, enum moment moment)
{
    const bool is_double = error->kind == ERROR_DOUBLE_FREE;
    if (moment == MOMENT_ALLOCATED)
        return "allocated at";
    if (moment == MOMENT_FREED)
        return error_is_bad_free(error) ? "first freed at" : "freed at";
    return is_double ? "freed again at" : error_is_bad_free(error) ? "freed at" : "found at";
}

const struct stack *error_stack(const struct error *error)
{
    return error->at[error_is_bad_free(error) ? MOMENT_FOUND : MOMENT_ALLOCATED];
}

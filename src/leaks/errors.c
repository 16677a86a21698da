#include "leaks/errors.h"

#include <stdatomic.h>

#include "base/compiler.h"
#include "leaks/definitions.h"

enum { MOST_DISTINCT = 1024 };

struct tally {
    struct error example;
    _Atomic size_t count; /* 0 until the example has been written */
};

/* Two threads may add the same error at once, and the command merges those. */
static struct {
    _Atomic size_t taken;
    _Atomic size_t beyond[ERROR_KINDS]; /* those that found no room, and so lose their stacks */
    struct tally tallies[MOST_DISTINCT];
} errors;

static size_t count_tallies(void)
{
    return min_size(errors.taken, MOST_DISTINCT);
}

static bool are_alike(const struct error *one, const struct error *other)
{
    return one->kind == other->kind && one->allocated_at == other->allocated_at &&
           one->freed_at == other->freed_at && one->found_at == other->found_at;
}

bool errors_add(struct error error)
{
    for (struct tally *tally = errors.tallies; tally < errors.tallies + count_tallies(); tally++)
        if (tally->count && are_alike(&tally->example, &error)) {
            tally->count++;
            return false;
        }
    const size_t index = errors.taken++;
    if (index >= MOST_DISTINCT) {
        errors.beyond[error.kind]++;
        return false;
    }
    errors.tallies[index].example = error;
    errors.tallies[index].count = 1;
    return true;
}

bool errors_any(void)
{
    return errors.taken;
}

static void write_error(struct record *record, const struct error *error, size_t count)
{
    static const char *const names[ERROR_KINDS] = {[ERROR_DOUBLE_FREE] = "double-free",
                                                   [ERROR_INTERIOR_FREE] = "interior-free",
                                                   [ERROR_WILD_FREE] = "wild-free",
                                                   [ERROR_OVERFLOW] = "overflow",
                                                   [ERROR_WRITE_AFTER_FREE] = "write-after-free"};
    if (!count)
        return;
    const stack_id stacks[] = {error->allocated_at, error->freed_at, error->found_at};
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        definitions_add_stack(record, stacks[i]);
    record_line(record, "error");
    record_word(record, names[error->kind]);
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        record_number(record, stacks[i]);
    record_number(record, error->bytes);
    record_number(record, error->offset);
    record_number(record, count);
}

void errors_write(struct record *record)
{
    for (size_t i = 0; i < count_tallies(); i++)
        write_error(record, &errors.tallies[i].example, errors.tallies[i].count);
    for (enum error_kind kind = 0; kind < ERROR_KINDS; kind++)
        write_error(record, &(struct error){.kind = kind}, errors.beyond[kind]);
}

void errors_forget(void)
{
    for (size_t i = 0; i < count_tallies(); i++)
        errors.tallies[i].count = 0;
    for (size_t kind = 0; errors.taken && kind < ERROR_KINDS; kind++)
        errors.beyond[kind] = 0;
    errors.taken = 0;
}

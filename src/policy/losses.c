#include "policy/losses.h"

#include "containers/map.h"
#include "leaks/definitions.h"
#include "leaks/ledger.h"
#include "sites/build.h"

enum { MOST_LOSSES = 1 << 20 };

struct site_notes {
    _Atomic enum use use;
    _Atomic stack_id used_at;
    atomic_bool is_claimed; /* by the thread that describes it */
    uintptr_t offset;       /* 0 until the build is spelt, and for generated code */
    char build[BUILD_ID_TEXT_BYTES];
};

struct loss {
    site_number site;
    stack_id stack;
    size_t bytes, blocks, watched_bytes;
};

static struct site_notes *notes;
static struct table losses;
static struct map numbers; /* from 1 */
static _Atomic size_t count, uses;

bool losses_init(void)
{
    static struct table table = {.capacity = MOST_SITES * sizeof *notes};
    notes = table_grow(&table, table.capacity) ? table.base : NULL;
    return notes;
}

void losses_describe_site(site_number site)
{
    struct site_notes *own = &notes[site];
    struct module module;
    if (own->is_claimed || atomic_exchange(&own->is_claimed, true) || !sites.all[site].height ||
        !module_find(sites.all[site].caller, &module))
        return;
    module_spell_build(&module, &(struct text){own->build, sizeof own->build, 0});
    own->offset = sites.all[site].caller - module.bias;
}

static struct loss *loss_at(size_t index)
{
    return (struct loss *)losses.base + index;
}

static struct loss *loss_of(uintptr_t block)
{
    const struct loss fresh = {.site = site_of(block), .stack = entry_of(block)->stack};
    uintptr_t *number =
        map_insert(&numbers, ((uint64_t)fresh.site << STACK_ID_BITS | fresh.stack) + 1);
    if (number && !*number &&
        table_reserve(&losses, (count + 1) * sizeof fresh, MOST_LOSSES * sizeof fresh)) {
        *loss_at(count) = fresh;
        *number = ++count;
    }
    return number && *number ? loss_at(*number - 1) : NULL;
}

bool losses_add(uintptr_t block)
{
    struct loss *loss = loss_of(block);
    if (!loss)
        return false;
    loss->bytes += requested_size(block);
    loss->blocks++;
    return true;
}

/* The child of a fork may watch what its parent lost. */
void losses_add_watched(uintptr_t block)
{
    struct loss *loss = loss_of(block);
    if (loss)
        loss->watched_bytes = min_size(loss->watched_bytes + requested_size(block), loss->bytes);
}

bool losses_know_of_use(site_number site)
{
    return notes[site].use != USE_NONE;
}

void losses_note_use(site_number site, enum use use, stack_id stack)
{
    enum use none = USE_NONE;
    if (!atomic_compare_exchange_strong(&notes[site].use, &none, use))
        return;
    notes[site].used_at = stack;
    uses++;
}

size_t losses_count_uses(void)
{
    return uses;
}

bool losses_exist(void)
{
    return count;
}

static const char *path_of(stack_id id)
{
    const struct depot_stack stack = id ? depot_stack(id) : (struct depot_stack){0};
    return stack.count && stack.frames->module ? depot_module(stack.frames->module)->path : "";
}

static void write_loss(struct record *record, struct loss loss)
{
    static const char *const names[] = {[USE_READ] = "read",
                                        [USE_WRITTEN] = "written",
                                        [USE_FREED] = "freed",
                                        [USE_KERNEL] = "kernel"};
    const struct site *site = &sites.all[loss.site];
    const struct site_notes *own = &notes[loss.site];
    const enum use use = own->use;
    const stack_id used_at = own->used_at;
    if (!loss.blocks && !use)
        return;
    definitions_add_stack(record, loss.stack);
    definitions_add_stack(record, used_at);
    record_line(record, "site");
    record_number(record, loss.stack);
    record_string(record, own->offset ? path_of(loss.stack) : "", SIZE_MAX);
    record_word(record, own->offset ? own->build : "none");
    record_number(record, own->offset);
    record_number(record, site->height);
    record_number(record, size_classes[site->class].slot_bytes);
    record_number(record, loss.bytes);
    record_number(record, loss.blocks);
    record_number(record, min_size(loss.watched_bytes, loss.bytes));
    if (!use)
        return;
    record_line(record, "used");
    record_word(record, names[use]);
    record_number(record, used_at);
}

void losses_write(struct record *record)
{
    definitions_begin();
    for (size_t index = 0; index < count; index++)
        write_loss(record, *loss_at(index));
}

void losses_reset(void)
{
    for (size_t index = 0; index < count; index++)
        *loss_at(index) =
            (struct loss){.site = loss_at(index)->site, .stack = loss_at(index)->stack};
}

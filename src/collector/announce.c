#include "collector/announce.h"

#include <limits.h>
#include <string.h>

#include "collector/throttle.h"
#include "options/current.h"
#include "os/clock.h"
#include "os/proc.h"
#include "os/task.h"
#include "output/log.h"
#include "policy/verdicts.h"
#include "threads/scribe.h"

static uint64_t announced_limit;

/* The kernel is asked, and not the loader, which may be unloading the module. */
struct search {
    uintptr_t address;
    uintptr_t start; /* of the first mapping of the file */
    struct text name;
    bool is_over;
};

static void consider(const struct mapping *mapping, void *data)
{
    struct search *search = data;
    const char *slash = strrchr(mapping->path, '/');
    if (search->is_over || !slash || mapping->range.start > search->address)
        return;
    if (strcmp(slash + 1, search->name.bytes) != 0) {
        search->start = mapping->range.start;
        search->name.length = 0;
        text_add(&search->name, slash + 1);
    }
    search->is_over = range_contains(mapping->range, search->address);
}

static void add_place(struct text *line, uintptr_t address)
{
    struct search search = {.address = address, .name = TEXT(NAME_MAX + 1)};
    proc_visit_mappings(consider, &search);
    text_add(line, search.is_over ? search.name.bytes : "?");
    text_add(line, "+0x");
    text_add_hexadecimal(line, address - (search.is_over ? search.start : 0));
}

static void add_field(struct text *line, const char *name, uint64_t value)
{
    text_add(line, " ");
    text_add(line, name);
    text_add(line, "=");
    text_add_decimal(line, value);
}

static void announce_site(const struct site *site, const struct dossier *dossier)
{
    struct text line = TEXT(SCRIBE_BYTES);
    text_add(&line, "gleaner: site ");
    add_place(&line, site->caller);
    add_field(&line, "pid", (uint64_t)os_pid());
    add_field(&line, "height", site->height);
    add_field(&line, "slot", size_classes[site->class].slot_bytes);
    log_stamp(&line);
    if (dossier->verdict == SITE_HIDING) {
        text_add(&line, " hides pointers: a lost block was ");
        text_add(&line, dossier->evidence);
    } else {
        text_add(&line, " is proven to leak");
    }
    text_add(&line, "\n");
    log_write(&line);
}

static void announce_figures(const struct cycle_record *record)
{
    struct text line = TEXT(SCRIBE_BYTES);
    text_add(&line, "gleaner: cycle ");
    text_add_decimal(&line, stats_count_cycles());
    add_field(&line, "pid", (uint64_t)os_pid());
    text_add(&line, " barrier=");
    text_add(&line, barrier_name(record->barrier));
    if (record->realm == REALM_GUEST)
        text_add(&line, " for=libgc");
    add_field(&line, "heap_before_kib", record->heap_before / KIB);
    add_field(&line, "heap_after_kib", record->heap_after / KIB);
    add_field(&line, "reclaimed_kib", record->reclaimed_bytes / KIB);
    add_field(&line, "live_kib", (record->marked_concurrent + record->marked_paused) / KIB);
    add_field(&line, "roots_kib", record->root_bytes / KIB);
    add_field(&line, "faults", record->faults);
    add_field(&line, "precleanings", record->precleanings);
    add_field(&line, "pauses", record->pauses);
    add_field(&line, "pause_max_us", record->longest_pause / MICROSECOND);
    add_field(&line, "took_us", record->nanoseconds / MICROSECOND);
    add_field(&line, "spared_kib", verdict_totals.spared_bytes / KIB);
    if (log_count_lost_lines())
        add_field(&line, "lines_lost", log_count_lost_lines());
    log_stamp(&line);
    if (record->given_up) {
        text_add(&line, " given up: ");
        text_add(&line, record->given_up);
    }
    text_add(&line, "\n");
    log_write(&line);
}

static bool has_own_limit(void)
{
    return options.limit && options.limit != OPTION_AUTO;
}

/* Once for each value of the option. Standard error hears only of a limit that the user has set. */
static void announce_limit(const struct cycle_record *record)
{
    const struct limit_in_force limit = throttle_limit();
    if (!limit.is_too_near || announced_limit == options.limit || !(log_is_on() || has_own_limit()))
        return;
    announced_limit = options.limit;
    struct text line = TEXT(SCRIBE_BYTES);
    text_add(&line, "gleaner: limit");
    add_field(&line, "pid", (uint64_t)os_pid());
    add_field(&line, "limit_kib", limit.bytes / KIB);
    add_field(&line, "live_kib", (record->marked_concurrent + record->marked_paused) / KIB);
    log_stamp(&line);
    text_add(&line, " is too near the live data: ");
    text_add(&line, has_own_limit()
                        ? "the heap may pass it, to cap the collector's share of the CPU"
                        : "to stay inside the cgroup's, cycles take much of the CPU");
    text_add(&line, "\n");
    log_warn(&line);
}

void announce_verdicts(void)
{
    if (log_is_on())
        verdicts_announce(announce_site);
}

void announce_cycle(const struct cycle_record *record)
{
    announce_verdicts();
    if (log_is_on())
        announce_figures(record);
    announce_limit(record);
}

bool announce_needs_scribe(void)
{
    return log_needs_scribe() || (has_own_limit() && !log_is_on());
}

void announce_reset(void)
{
    announced_limit = 0;
    log_reset();
}

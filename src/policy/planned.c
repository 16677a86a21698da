/* plan=FILE: as reclaim=proven, but the sites that the plan lists need no proof, and no other is
 * ever proven. A site is looked up as it is made, when its module is sure to be loaded. */
#include "arch/peek.h"
#include "barrier/facilities.h"
#include "options/current.h"
#include "os/report.h"
#include "policy/evidence.h"
#include "policy/plan.h"
#include "policy/proven.h"
#include "policy/verdicts.h"
#include "sites/build.h"
#include "spans/sweep.h"

enum { MOST_SEAL_BYTES = 1024, SEEN_MODULES = 509 };

/* A site is known by its address, where dlclose and dlopen may put another module. So each cycle
 * checks some bytes of a library: its build id, or else its headers. */
struct seal {
    struct range bytes; /* empty for the executable, which stays */
    uint64_t hash;
    bool is_broken;
};

static struct plan plan;
static struct seal *seals; /* one for each site */

static bool hash_if_mapped(struct range bytes, uint64_t *hash)
{
    *hash = 0;
    for (uintptr_t next = bytes.start, word; next < bytes.end; next += sizeof word) {
        word = 0;
        if (!peek_copy(&word, (const void *)next, min_size(sizeof word, bytes.end - next)))
            return false;
        *hash = hash_word(*hash, word);
    }
    return true;
}

static bool seal_site(const struct site *site, const struct module *module)
{
    struct seal *seal = &seals[site - sites.all];
    *seal = (struct seal){0};
    if (*module->name) {
        const struct range id = module_build_id(module);
        seal->bytes = range_is_empty(id) ? range_at(module->range.start, MOST_SEAL_BYTES) : id;
    }
    return hash_if_mapped(seal->bytes, &seal->hash);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool has_build(const char *build)
{
    for (size_t i = 0; i < plan.module_count; i++)
        if (strcmp(plan.modules[i].build, build) == 0)
            return true;
    return false;
}

static void refuse_if_stale(const struct module *module, const char *path)
{
    size_t index = 0;
    while (index < plan.module_count &&
           strcmp(base_name(plan.modules[index].path), base_name(path)) != 0)
        index++;
    if (index == plan.module_count)
        return;
    struct text build = TEXT(BUILD_ID_TEXT_BYTES);
    module_spell_build(module, &build);
    if (has_build(build.bytes) || atomic_exchange(&plan.modules[index].was_refused, true))
        return;
    struct text message = TEXT(512);
    text_add(&message, "the plan is for another build of ");
    text_add(&message, base_name(path));
    text_add(&message, " (this one is ");
    text_add(&message, build.bytes);
    text_add(&message, "), so nothing that it allocates is reclaimed; repeat the trial");
    report(message.bytes);
}

/* Only the message depends on this. The path is too large for the program's stack, so a thread that
 * finds the buffer taken leaves the module for its next site. */
static void look_for_another_build(const struct module *module)
{
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    static char buffer[PATH_MAX];
    static uint64_t seen[SEEN_MODULES];
    if (atomic_flag_test_and_set(&is_taken))
        return;
    uint64_t identity = hash_word(0, module->dynamic);
    for (const char *letter = module->name; *letter; letter++)
        identity = hash_word(identity, (unsigned char)*letter);
    if (seen[identity % SEEN_MODULES] != identity) {
        seen[identity % SEEN_MODULES] = identity;
        struct text path = {.bytes = buffer, .capacity = sizeof buffer};
        module_path(module, &path);
        refuse_if_stale(module, path.bytes);
    }
    atomic_flag_clear(&is_taken);
}

/* The build comes last, since it may take a hash of all the module's code. */
static bool is_listed(const struct site *site)
{
    struct module module;
    if (!module_find(site->caller - 1, &module))
        return false;
    look_for_another_build(&module);

    struct text build = TEXT(BUILD_ID_TEXT_BYTES);
    for (size_t i = 0; i < plan.site_count; i++) {
        const struct plan_site *entry = &plan.sites[i];
        if (entry->offset != site->caller - module.bias || entry->height != site->height ||
            entry->slot_bytes != size_classes[site->class].slot_bytes)
            continue;
        if (!build.length)
            module_spell_build(&module, &build);
        if (strcmp(entry->module->build, build.bytes) == 0)
            return seal_site(site, &module);
    }
    return false;
}

static void init(void)
{
    static struct table table;
    plan = plan_load(options.plan);
    table.capacity = MOST_SITES * sizeof *seals;
    if (!table_grow(&table, table.capacity)) {
        facilities_lose(FACILITY_COLLECTION, "there was no memory for the plan");
    } else if (proven_init()) {
        seals = table.base;
        sites.is_listed = is_listed;
    }
}

static bool seal_is_whole(const struct dossier *dossier)
{
    struct seal *seal = &seals[dossier - dossiers];
    uint64_t hash;
    if (!seal->is_broken)
        seal->is_broken = !hash_if_mapped(seal->bytes, &hash) || hash != seal->hash;
    return !seal->is_broken;
}

/* A site that has lost nothing may still be being made. Evidence of hiding overrules the plan. */
static bool review(void)
{
    FOR_EACH_DOSSIER (dossier)
        if (dossier->verdict == SITE_UNDECIDED && dossier->lost &&
            sites.all[dossier - dossiers].is_listed && seal_is_whole(dossier))
            verdicts_prove(dossier);
    return false;
}

static struct sparing spare(struct tracer *tracer)
{
    FOR_EACH_DOSSIER (dossier) {
        if (dossier->verdict == SITE_PROVEN && !seal_is_whole(dossier)) {
            verdicts_retract(dossier);
            evidence_void_tallies();
        }
    }
    const struct sparing sparing = proven_spare(tracer, review);
    return (struct sparing){.leaves_any = sparing.leaves_any}; /* no later cycle will differ */
}

const struct policy policy_planned = {.init = init,
                                      .reading = READING_THOROUGH,
                                      .on_request = &proven_on_request,
                                      .reclaims = true,
                                      .spare = spare,
                                      .condemn = sweep_begin_white};

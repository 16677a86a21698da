#include "plan.h"

#include <inttypes.h>
#include <string.h>

#include "common/destination.h"
#include "common/message.h"
#include "common/words.h"

/* The library reads no more than this. */
enum { MOST_BYTES = 1 << 20, MOST_SITES = 8192 };

/* What is set aside for the first line and the comments below it. */
enum { HEADING_BYTES = 512 };

/* The sites that go into the plan, the largest first. */
struct selection {
    GPtrArray *sites;
    size_t omitted;
    size_t room; /* the bytes that are left for their comments */
};

static bool is_reclaimable(const struct loss *loss)
{
    return loss->watched && loss->touch == TOUCH_NONE && *loss->site.path && *loss->site.build;
}

/* The line has a blank one before it. The caller frees it. */
static char *module_line(const struct site_key *site)
{
    g_autofree char *path = g_strdup(site->path);
    for (char *byte = path; *byte; byte++)
        if (g_ascii_iscntrl(*byte))
            *byte = '?';
    return g_strdup_printf("\nmodule %s %s\n", site->build, path);
}

/* The line lacks its end, since a comment may follow. The caller frees it. */
static char *site_line(const struct site_key *site)
{
    return g_strdup_printf("site 0x%" PRIx64 " height %" PRIu64 " slot %" PRIu64, site->offset,
                           site->height, site->slot);
}

static struct selection select_sites(const GPtrArray *sites)
{
    struct selection selection = {.sites = g_ptr_array_new(), .room = MOST_BYTES - HEADING_BYTES};
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < sites->len; i++) {
        struct loss *loss = sites->pdata[i];
        if (!is_reclaimable(loss))
            continue;
        g_autofree char *module = module_line(&loss->site);
        g_autofree char *line = site_line(&loss->site);
        const size_t size = strlen(line) + 1 +
                            (g_hash_table_contains(builds, loss->site.build) ? 0 : strlen(module));
        if (selection.omitted || selection.sites->len == MOST_SITES || size > selection.room) {
            selection.omitted++;
            continue;
        }
        selection.room -= size;
        g_hash_table_add(builds, (char *)loss->site.build);
        g_ptr_array_add(selection.sites, loss);
    }
    return selection;
}

/* In a plan that is nearly full, the smaller sites go without a comment. */
static void add_site(GString *section, const struct loss *loss, size_t *room)
{
    g_autofree char *line = site_line(&loss->site);
    g_autofree char *comment =
        g_strdup_printf("    # %s: %s", words_shorten(stack_outline(loss->stack), G_MAXLONG),
                        words_count(loss->amount.bytes, "byte"));
    const bool fits = strlen(comment) <= *room;
    *room -= fits ? strlen(comment) : 0;
    g_string_append_printf(section, "%s%s\n", line, fits ? comment : "");
}

static void add_modules(GString *text, struct selection *selection)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new();
    g_autoptr(GHashTable) by_build = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < selection->sites->len; i++) {
        const struct loss *loss = selection->sites->pdata[i];
        GString *section = g_hash_table_lookup(by_build, loss->site.build);
        if (!section) {
            g_autofree char *line = module_line(&loss->site);
            section = g_string_new(line);
            g_hash_table_insert(by_build, (char *)loss->site.build, section);
            g_ptr_array_add(sections, section);
        }
        add_site(section, loss, &selection->room);
    }
    for (guint i = 0; i < sections->len; i++) {
        g_autoptr(GString) section = sections->pdata[i];
        g_string_append(text, section->str);
    }
}

struct saved_plan plan_save(const char *path, const struct results *results)
{
    struct selection selection = select_sites(results->sites);
    struct saved_plan plan = {path, selection.sites->len, selection.omitted};
    g_autoptr(GString) text = g_string_new("gleaner-plan 1\n");
    g_string_append_printf(
        text,
        "# Only the sites below are reclaimed. Delete a line to spare its blocks.\n"
        "# The trial's verdict: %s.\n",
        verdict_name(results->verdict));
    if (plan.omitted)
        g_string_append_printf(text, "# There was no room for %s.\n",
                               words_count(plan.omitted, "smaller site"));
    g_assert(text->len <= HEADING_BYTES);
    add_modules(text, &selection);
    g_ptr_array_unref(selection.sites);

    const char *problem = destination_replace(path, text->str);
    if (problem) {
        warning("cannot write the plan to '%s': %s", path, problem);
        return (struct saved_plan){0};
    }
    if (plan.omitted)
        warning("the plan is full: it has the largest %s, and leaves out %zu",
                words_count(plan.sites, "site"), plan.omitted);
    return plan;
}

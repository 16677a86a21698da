/* A profile as one page that needs no other file. */
#include "common/words.h"
#include "formats/html_parts.h"
#include "views.h"

enum { OPEN_CARDS = 3, MOST_ROOTS = 20 };

static void add_entry(GArray *entries, struct flame_entry entry, const char *group, int64_t bytes)
{
    entry.group = group;
    entry.bytes = (uint64_t)bytes;
    if (bytes > 0)
        g_array_append_val(entries, entry);
}

/* The cards of the leaking sites are numbered on from those of the kept. */
static void print_flame(FILE *stream, const struct profile *profile, const GPtrArray *kept,
                        const GPtrArray *leaking)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct flame_entry));
    for (guint i = 0; i < kept->len; i++) {
        const struct site *site = kept->pdata[i];
        const struct flame_entry entry = {
            .stack = site->stack, .label = words_format("Live %u", i + 1), .card = i + 1};
        for (guint j = 0; j < site->kept_by->len; j++) {
            const struct holding *holding = &g_array_index(site->kept_by, struct holding, j);
            add_entry(entries, entry, words_take(g_strconcat("kept by ", holding->root, NULL)),
                      holding->bytes);
        }
    }
    for (guint i = 0; i < leaking->len; i++) {
        const struct site *site = leaking->pdata[i];
        const struct flame_entry entry = {.stack = site->stack,
                                          .label = words_format("Lost %u", i + 1),
                                          .card = kept->len + i + 1};
        add_entry(entries, entry, "lost", site_leaked_bytes(site));
    }
    html_flame(stream, profile->is_difference ? "Flame graph of the growth" : "Flame graph",
               "all that is live or was lost", entries);
}

static void print_roots(FILE *stream, const struct profile *profile, const GArray *holdings)
{
    fputs("<h3>Kept by</h3>\n<table class=code>\n", stream);
    for (guint i = 0; i < MIN(holdings->len, MOST_ROOTS); i++) {
        const struct holding *holding = &g_array_index(holdings, struct holding, i);
        html_print(stream, "<tr><td>%s<td class=\"soft amount\">%s\n", html_line(holding->root),
                   view_size(profile, holding->bytes));
    }
    if (holdings->len > MOST_ROOTS)
        html_print(stream, "<tr><td class=soft>and %s\n",
                   words_count(holdings->len - MOST_ROOTS, "more root"));
    fputs("</table>\n", stream);
}

static void print_cards(FILE *stream, const struct profile *profile, const GPtrArray *sites,
                        bool are_kept, guint cards_before)
{
    if (sites->len)
        fputs(are_kept ? "<h2>Live</h2>\n" : "<h2>Lost</h2>\n", stream);
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        html_print(
            stream,
            "<details class=leak id=leak%u%s><summary><b%s>%s %u: %s</b> from <code>%s</code>",
            cards_before + i + 1, i < OPEN_CARDS ? " open" : "", are_kept ? "" : " class=bad",
            are_kept ? "Live" : "Lost", i + 1,
            (are_kept ? view_kept_words : view_leaked_words)(profile, site),
            stack_outline(site->stack));
        fputs("</summary>\n", stream);
        if (are_kept)
            print_roots(stream, profile, site->kept_by);
        fputs("<h3>Allocated at</h3>\n", stream);
        html_stack(stream, site->stack);
        fputs("</details>\n", stream);
    }
}

static void print_sources(FILE *stream, const GArray *sources)
{
    if (!sources->len)
        return;
    fputs("<h2>Processes</h2>\n<table class=code>\n", stream);
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = &g_array_index(sources, struct source, i);
        html_print(
            stream, "<tr><td class=amount>pid %d<td>%s<td class=\"soft amount\">a sample in %s\n",
            source->pid, html_line(source->command), words_size((int64_t)source->sampling.mean));
    }
    fputs("</table>\n", stream);
}

void view_html(const struct page *page, const struct profile *profile)
{
    FILE *stream = page->stream;
    g_autoptr(GPtrArray) kept = view_kept_sites(profile);
    g_autoptr(GPtrArray) leaking = view_leaking_sites(profile);
    html_begin(stream, profile->is_difference ? "Heap growth" : "Heap profile");
    html_print(stream, "<p><b>%s</b></p>\n", view_summary(profile));
    if (view_omissions(profile))
        html_print(stream, "<p class=soft>%s.</p>\n", view_omissions(profile));
    for (guint i = 0; i < profile->notes->len; i++)
        html_print(stream, "<p class=soft>Note: %s</p>\n", html_line(profile->notes->pdata[i]));
    print_flame(stream, profile, kept, leaking);
    print_cards(stream, profile, kept, true, 0);
    print_cards(stream, profile, leaking, false, kept->len);
    print_sources(stream, profile->sources);
    html_end(stream);
}

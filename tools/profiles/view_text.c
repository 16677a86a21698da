/* A profile for a terminal. */
#include "common/words.h"
#include "formats/text.h"
#include "views.h"

/* What is shown without --verbose. */
enum { MOST_SITES = 10, MOST_ROOTS = 3 };

static void print_roots(const struct page *page, const struct profile *profile,
                        const GArray *holdings)
{
    const size_t count = page_how_many(page, holdings->len, MOST_ROOTS);
    for (guint i = 0; i < count; i++) {
        const struct holding *holding = &g_array_index(holdings, struct holding, i);
        fprintf(page->stream, "  kept by %s", page_paint(page, BOLD, holding->root));
        if (holdings->len > 1)
            fprintf(page->stream, " (%s)", view_size(profile, holding->bytes));
        fputc('\n', page->stream);
    }
    if (count < holdings->len)
        fprintf(page->stream, "  and by %s\n", words_count(holdings->len - count, "more root"));
}

static void print_sites(const struct page *page, const struct profile *profile, bool are_kept)
{
    g_autoptr(GPtrArray) sites = are_kept ? view_kept_sites(profile) : view_leaking_sites(profile);
    const size_t count = page_how_many(page, sites->len, MOST_SITES);
    for (guint i = 0; i < count; i++) {
        const struct site *site = sites->pdata[i];
        const char *heading =
            words_format("%s %u: %s", are_kept ? "Live" : "Lost", i + 1,
                         (are_kept ? view_kept_words : view_leaked_words)(profile, site));
        fprintf(page->stream, "%s\n", page_paint(page, are_kept ? YELLOW : RED, heading));
        if (are_kept)
            print_roots(page, profile, site->kept_by);
        page_print_stack(page, "allocated at", site->stack);
        fputc('\n', page->stream);
    }
    if (count < sites->len)
        fprintf(page->stream, "--verbose shows %s.\n\n",
                words_count(sites->len - count, are_kept ? "more live stack" : "more lost stack"));
}

void view_text(const struct page *page, const struct profile *profile)
{
    print_sites(page, profile, true);
    print_sites(page, profile, false);
    for (guint i = 0; i < profile->notes->len; i++)
        fprintf(page->stream, "Note: %s\n", words_shorten(profile->notes->pdata[i], G_MAXLONG));
    if (view_omissions(profile))
        fprintf(page->stream, "%s.\n", view_omissions(profile));
    fprintf(page->stream, "gleaner: %s\n", page_paint(page, BOLD, view_summary(profile)));
}

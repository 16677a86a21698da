/* The formats in which a profile is written, once it is tidy; and what those for people share. */
#ifndef GLEANER_PROFILES_VIEWS_H
#define GLEANER_PROFILES_VIEWS_H

#include "formats/format.h"
#include "profile.h"

#define VIEW_NAMES "text|json|html|pprof"

/* A writer leaves errors in the stream, for the caller to check. */
typedef void view_writer(const struct page *page, const struct profile *profile);
view_writer view_text, view_json, view_html, view_pprof;

/* Returns NULL if no format has the name. */
view_writer *view_find(const char *name);

/* The sites that have live bytes, or that have leaked; the largest first. The caller frees each. */
GPtrArray *view_kept_sites(const struct profile *profile);
GPtrArray *view_leaking_sites(const struct profile *profile);

/* With a sign in a difference. */
const char *view_size(const struct profile *profile, int64_t bytes);

/* As in "40.0 MiB in 163,840 blocks, give or take 11%", and "3.0 MiB reclaimed, 1.0 MiB not
 * reclaimed". */
const char *view_kept_words(const struct profile *profile, const struct site *site);
const char *view_leaked_words(const struct profile *profile, const struct site *site);

/* The totals, and what a difference leaves out (or NULL). */
const char *view_summary(const struct profile *profile);
const char *view_omissions(const struct profile *profile);

#endif

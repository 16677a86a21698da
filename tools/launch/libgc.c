#include "libgc.h"

#include <glib.h>
#include <string.h>

#include "common/message.h"
#include "common/words.h"
#include "linkage.h"

#define ANY_SONAME "libgc.so"
#define SYMBOL_PREFIX "GC_"
#define REFUSED_SECTION "refused"

/* A libgc that is linked in shows by the variables that it reads. Searching for them is slow in a
 * large file, so it is done only in one that can list data segments as libgc does. */
static bool has_libgc_inside(const linkage *file)
{
    static const char *const variables[] = {"DONT_GC", "LARGE_ALLOC_WARN_INTERVAL",
                                            "ALL_INTERIOR_POINTERS"};
    g_autoptr(GArray) listers = linkage_symbols(file, "dl_iterate_phdr");
    bool has_all = listers->len > 0;
    /* The names are put together here, or this command would find them in itself. */
    for (size_t i = 0; has_all && i < G_N_ELEMENTS(variables); i++)
        has_all = linkage_has_constant(file, words_compose(SYMBOL_PREFIX "%s", variables[i]));
    return has_all;
}

void libgc_note_file(struct libgc_use *use, const char *path)
{
    g_autoptr(linkage) file = linkage_read(path);
    if (g_str_has_prefix(linkage_soname(file), ANY_SONAME))
        return;
    use->files = words_compose("%s%s\n", use->files ? use->files : "", path);

    const char *soname = linkage_needed(file, ANY_SONAME);
    enum libgc_kind kind = LIBGC_UNUSED;
    if (soname)
        kind = strcmp(soname, LIBGC_SONAME) == 0 ? LIBGC_SHARED : LIBGC_OTHER_SONAME;
    else if (has_libgc_inside(file))
        kind = LIBGC_STATIC;
    if (kind > use->kind)
        *use = (struct libgc_use){kind, words_intern(path), words_keep(soname), use->files};
}

const char *libgc_obstacle(const struct libgc_use *use)
{
    if (use->kind == LIBGC_STATIC)
        return words_compose("%s has libgc linked in statically", use->file);
    if (use->kind == LIBGC_OTHER_SONAME)
        return words_compose("%s needs %s, and Gleaner offers only " LIBGC_SONAME, use->file,
                             use->soname);
    return NULL;
}

/* The sets hold interned names. */
struct names {
    GHashTable *imported, *exported, *refused;
};

static void gather(const char *path, struct names names)
{
    g_autoptr(linkage) file = linkage_read(path);
    g_autoptr(GArray) symbols = linkage_symbols(file, SYMBOL_PREFIX);
    for (guint i = 0; i < symbols->len; i++) {
        const struct dynamic_symbol *symbol = &g_array_index(symbols, struct dynamic_symbol, i);
        char *name = (char *)words_intern(symbol->name);
        if (symbol->role == SYMBOL_IMPORTED)
            g_hash_table_add(names.imported, name);
        else if (symbol->role == SYMBOL_EXPORTED)
            g_hash_table_add(strcmp(symbol->section, REFUSED_SECTION) == 0 ? names.refused
                                                                           : names.exported,
                             name);
    }
}

static int by_name(const void *first, const void *second)
{
    return strcmp(first, second);
}

static void append(const char **list, const char *name)
{
    *list = words_compose("%s%s%s", *list, **list ? " " : "", name);
}

struct libgc_coverage libgc_cover(const struct libgc_use *use, const char *library)
{
    g_autoptr(GHashTable) imported = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) exported = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) refused = g_hash_table_new(NULL, NULL);
    const struct names names = {imported, exported, refused};
    g_auto(GStrv) files = g_strsplit(use->files ? use->files : "", "\n", 0);
    for (char **path = files; *path; path++)
        gather(*path, names);
    gather(library, names);

    struct libgc_coverage coverage = {g_hash_table_size(imported), "", ""};
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(imported), by_name);
    for (const GList *name = sorted; name; name = name->next) {
        if (g_hash_table_contains(refused, name->data))
            append(&coverage.refused, name->data);
        else if (!g_hash_table_contains(exported, name->data))
            append(&coverage.lacking, name->data);
    }
    return coverage;
}

void libgc_warn_of_lacks(const struct libgc_use *use, const char *library)
{
    const char *lacking = libgc_cover(use, library).lacking;
    if (*lacking)
        warning("Gleaner's libgc lacks %s. The loader will end the program as it starts, or at the "
                "first such call.",
                lacking);
}

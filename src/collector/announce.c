#include "collector/announce.h"

#include <limits.h>
#include <string.h>

#include "os/proc.h"
#include "os/task.h"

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

void announce_site(const struct site *site, const struct dossier *dossier, struct text *line)
{
    text_add(line, "gleaner: site ");
    add_place(line, site->caller);
    text_add(line, " pid=");
    text_add_decimal(line, (uint64_t)os_pid());
    text_add(line, " height=");
    text_add_decimal(line, site->height);
    text_add(line, " slot=");
    text_add_decimal(line, size_classes[site->class].slot_bytes);
    if (dossier->verdict == SITE_HIDING) {
        text_add(line, " hides pointers: a lost block was ");
        text_add(line, dossier->evidence);
    } else {
        text_add(line, " is proven to leak");
    }
    text_add(line, "\n");
}

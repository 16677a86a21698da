#include "extents.h"

#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

static void clear_extent(void *element)
{
    struct extent *extent = element;
    g_clear_pointer(&extent->functions, g_array_unref);
}

static GArray *new_extents(void)
{
    GArray *extents = g_array_new(false, false, sizeof(struct extent));
    g_array_set_clear_func(extents, clear_extent);
    return extents;
}

static size_t obscurity(const char *symbol)
{
    enum { UNDERSCORE_WEIGHT = 1 << 20 };
    return symbol ? strspn(symbol, "_") * UNDERSCORE_WEIGHT + strcspn(symbol, "@") : 0;
}

/* Orders by address. Of extents that start together, the one with the plainest name comes last,
 * because that is the one that extents_find returns. */
static int compare_extents(const void *left, const void *right)
{
    const struct extent *one = left, *other = right;
    if (one->start != other->start)
        return one->start < other->start ? -1 : 1;
    size_t first = obscurity(one->symbol), second = obscurity(other->symbol);
    return (first < second) - (first > second);
}

static GArray *sorted(GArray *extents)
{
    g_array_sort(extents, compare_extents);
    return extents;
}

GArray *extents_of_symbols(Dwfl_Module *module, unsigned type)
{
    GArray *extents = new_extents();
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        struct extent extent = {0};
        extent.symbol =
            dwfl_module_getsym_info(module, i, &symbol, &extent.start, NULL, NULL, NULL);
        if (extent.symbol && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == type) {
            if (type == STT_TLS) /* an offset, which is not to be relocated */
                extent.start = symbol.st_value;
            extent.end = extent.start + symbol.st_size;
            g_array_append_val(extents, extent);
        }
    }
    return sorted(extents);
}

static void add_ranges(GArray *extents, Dwarf_Die *entry)
{
    struct extent extent = {.entry = *entry};
    Dwarf_Addr base = 0;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(entry, next, &base, &extent.start, &extent.end)) > 0)
        /* The linker moves the code that it discards to address 0. */
        if (extent.start != 0 && extent.start < extent.end)
            g_array_append_val(extents, extent);
}

GArray *extents_of_units(Dwarf *dwarf)
{
    GArray *extents = new_extents();
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        add_ranges(extents, &entry);
    return sorted(extents);
}

GArray *extents_of_functions(Dwarf_Die *unit)
{
    /* With -gsplit-dwarf the functions are in a unit of their own. */
    uint8_t type = 0;
    Dwarf_Die split;
    bool is_split = dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.addr;

    GArray *extents = new_extents();
    g_autoptr(GArray) parents = g_array_new(false, false, sizeof(Dwarf_Die));
    g_array_append_vals(parents, is_split ? &split : unit, 1);
    while (parents->len) {
        Dwarf_Die entry = g_array_index(parents, Dwarf_Die, parents->len - 1);
        g_array_set_size(parents, parents->len - 1);
        for (int end = dwarf_child(&entry, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
            if (dwarf_tag(&entry) == DW_TAG_subprogram)
                add_ranges(extents, &entry);
            if (dwarf_haschildren(&entry) > 0)
                g_array_append_val(parents, entry);
        }
    }
    return sorted(extents);
}

struct extent *extents_find(GArray *extents, Dwarf_Addr address)
{
    guint low = 0, high = extents->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(extents, struct extent, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct extent *extent = low ? &g_array_index(extents, struct extent, low - 1) : NULL;
    return extent && address < extent->end ? extent : NULL;
}

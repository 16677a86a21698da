/* Sorted indexes of the code and data in an ELF file. libdw's own look-ups walk a whole table for
 * each address, and miss the units of compilers that write no .debug_aranges. */
#ifndef GLEANER_SYMBOLS_EXTENTS_H
#define GLEANER_SYMBOLS_EXTENTS_H

#include <elfutils/libdwfl.h>
#include <glib.h>

struct extent {
    Dwarf_Addr start, end;
    const char *symbol;
    Dwarf_Die entry;   /* a unit or a function */
    GArray *functions; /* of a unit, once somebody has asked for them */
};

/* Each returns an array of struct extent. Where a symbol has aliases, a search finds the plainest
 * name. */
GArray *extents_of_symbols(Dwfl_Module *module, unsigned type); /* such as STT_FUNC */
GArray *extents_of_units(Dwarf *dwarf);
GArray *extents_of_functions(Dwarf_Die *unit);

/* Returns NULL if none holds the address. */
struct extent *extents_find(GArray *extents, Dwarf_Addr address);

#endif

/* Reads the call instruction before a return address. If it names another function than the next
 * frame's, that function has left the stack by a tail call. This knows x86-64 alone. */
#ifndef GLEANER_SYMBOLS_CALLEE_H
#define GLEANER_SYMBOLS_CALLEE_H

#include "extents.h"

/* Returns the symbol, NULL for a call through a pointer, or SIGNAL_RETURN if there is no call.
 * `functions` is the module's. */
const char *callee_before(Dwfl_Module *module, GArray *functions, Dwarf_Addr return_address);

#endif

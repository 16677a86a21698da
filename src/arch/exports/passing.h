/* dlopen and its kin, which ask who called them: the caller decides $ORIGIN, the search path, the
 * namespace and the meaning of RTLD_NEXT. So passing.S defines them to call a hook, and then to
 * jump to the function that the hook returns, with the program's arguments and return address. */
#ifndef GLEANER_ARCH_EXPORTS_PASSING_H
#define GLEANER_ARCH_EXPORTS_PASSING_H

#include <stdint.h>

/* Each gets the address that the call returns to. `name` is the symbol that is wanted. */
void *before_dlopen(uintptr_t caller);
void *before_dlmopen(uintptr_t caller);
void *before_dlsym(uintptr_t caller, const char *name);
void *before_dlvsym(uintptr_t caller, const char *name);

#endif

#include "start/malloc.h"

void *malloc_slowly(size_t size, size_t alignment, uintptr_t caller)
{
    return allocate_slowly(library_enter(), size, alignment, caller);
}

void free_slowly(uintptr_t address, uintptr_t caller)
{
    release_slowly(library_enter(), address, caller);
}

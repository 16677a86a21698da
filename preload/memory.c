/* The program's own mappings. */
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "interpose.h"

EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return (void *)forward_raw(
        NEXT(mmap), SYSTEM_CALL(SYS_mmap, address, size, protection, flags, file, offset));
}

EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return (void *)forward_raw(
        NEXT(mmap64), SYSTEM_CALL(SYS_mmap, address, size, protection, flags, file, offset));
}

EXPORT int munmap(void *address, size_t size)
{
    return (int)forward_raw(NEXT(munmap), SYSTEM_CALL(SYS_munmap, address, size));
}

EXPORT void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    return (void *)forward_raw(NEXT(mremap),
                               SYSTEM_CALL(SYS_mremap, address, old_size, size, flags, target));
}

EXPORT int mprotect(void *address, size_t size, int protection)
{
    return (int)forward_raw(NEXT(mprotect), SYSTEM_CALL(SYS_mprotect, address, size, protection));
}

EXPORT int pkey_mprotect(void *address, size_t size, int protection, int key)
{
    long number = key == -1 ? SYS_mprotect : SYS_pkey_mprotect;
    return (int)forward_raw(NEXT(pkey_mprotect),
                            SYSTEM_CALL(number, address, size, protection, key));
}

EXPORT int madvise(void *address, size_t size, int advice)
{
    return (int)forward_raw(NEXT(madvise), SYSTEM_CALL(SYS_madvise, address, size, advice));
}

EXPORT int mlock(const void *address, size_t size)
{
    return (int)forward_raw(NEXT(mlock), SYSTEM_CALL(SYS_mlock, address, size));
}

EXPORT int mlockall(int flags)
{
    return (int)forward_raw(NEXT(mlockall), SYSTEM_CALL(SYS_mlockall, flags));
}

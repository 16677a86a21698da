/* Closing descriptors, which passes over those that the library has kept (output/outlet.h). */
#include <unistd.h>

#include "interpose.h"

#include "output/outlet.h"

EXPORT int close(int descriptor)
{
    return UNLIKELY(outlets_have_kept(descriptor)) ? 0 : NEXT(close)(descriptor);
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    if (LIKELY(outlets_next_kept(first) < 0))
        return NEXT(close_range)(first, last, flags);
    return (int)forward_raw(NEXT_ADDRESS("close_range"),
                            SYSTEM_CALL(SYS_close_range, first, last, flags));
}

EXPORT void closefrom(int first)
{
    first = first < 0 ? 0 : first;
    for (int kept; (kept = outlets_next_kept((unsigned)first)) >= 0; first++)
        for (; first < kept; first++)
            os_syscall(SYS_close, first);
    NEXT(closefrom)(first);
}

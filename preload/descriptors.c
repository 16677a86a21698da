/* Closing descriptors while the trap is off, as syscalls/descriptors.c does while it is on. */
#include <stdio.h>
#include <unistd.h>

#include "interpose.h"

#include "os/borrowing.h"
#include "output/outlet.h"
#include "process/checks.h"

static int once_released(int result)
{
    borrowing_await_return();
    return result;
}

EXPORT int close(int descriptor)
{
    return UNLIKELY(outlets_have_kept(descriptor)) ? 0 : once_released(NEXT(close)(descriptor));
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    if (LIKELY(outlets_next_kept(first) < 0))
        return once_released(NEXT(close_range)(first, last, flags));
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
    borrowing_await_return();
}

EXPORT int fclose(FILE *stream)
{
    if (stream == stderr) /* as every program of coreutils does, before the check */
        checks_save_standard_error();
    return once_released(NEXT(fclose)(stream));
}

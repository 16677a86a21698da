/* What _FORTIFY_SOURCE calls in place of the functions in calls.c. libc's own versions would go
 * round the wrappers. */
#undef _FORTIFY_SOURCE
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "interpose.h"

_Noreturn void libc_overflow(void) __asm__("__chk_fail");

#define FORTIFIED(type, name, parameters, fits, arguments)              \
    EXPORT type fortified_##name parameters __asm__("__" #name "_chk"); \
    type fortified_##name parameters                                    \
    {                                                                   \
        if (!(fits))                                                    \
            libc_overflow();                                            \
        return name arguments;                                          \
    }                                                                   \
    _Static_assert(sizeof(type), #name)

FORTIFIED(ssize_t, read, (int file, void *buffer, size_t size, size_t room), size <= room,
          (file, buffer, size));
FORTIFIED(ssize_t, pread, (int file, void *buffer, size_t size, off_t offset, size_t room),
          size <= room, (file, buffer, size, offset));
ALIAS(__pread64_chk, __pread_chk);
FORTIFIED(ssize_t, recv, (int file, void *buffer, size_t size, size_t room, int flags),
          size <= room, (file, buffer, size, flags));
FORTIFIED(ssize_t, recvfrom,
          (int file, void *buffer, size_t size, size_t room, int flags, struct sockaddr *sender,
           socklen_t *length),
          size <= room, (file, buffer, size, flags, sender, length));
FORTIFIED(int, poll, (struct pollfd * files, nfds_t count, int timeout, size_t room),
          count <= room / sizeof *files, (files, count, timeout));
FORTIFIED(int, ppoll,
          (struct pollfd * files, nfds_t count, const struct timespec *timeout,
           const sigset_t *mask, size_t room),
          count <= room / sizeof *files, (files, count, timeout, mask));

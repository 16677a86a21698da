/* The functions of libc that hand pointers to the kernel by a call of their own, which no wrapper
 * sees: in a stream's data, or as the value of a signal for later. */
#undef _FORTIFY_SOURCE

#include <aio.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "interpose.h"

#include "roots/entrusted.h"
#include "syscalls/messages.h"

#undef fread_unlocked
#undef fwrite_unlocked

EXPORT int eventfd_write(int descriptor, eventfd_t value)
{
    return write(descriptor, &value, sizeof value) == sizeof value ? 0 : -1;
}

EXPORT int eventfd_read(int descriptor, eventfd_t *value)
{
    return read(descriptor, value, sizeof *value) == sizeof *value ? 0 : -1;
}

/* Standard output does not come back, and a stream in memory has no descriptor. A leak check
 * reclaims nothing, and to it a pointer that is held in doubt is a missed leak. */
static void note_in_stream(FILE *stream, const void *data, size_t bytes, pointer_note note)
{
    if (bytes < sizeof(void *) || stream == stdout || stream == stderr || policy->shuns_stale_words)
        return;
    const int saved_errno = errno, descriptor = fileno_unlocked(stream);
    errno = saved_errno;
    if (descriptor >= 0)
        messages_note_pointers(range_at((uintptr_t)data, bytes), descriptor, note);
}

static size_t note_written(FILE *stream, const void *data, size_t size, size_t count)
{
    note_in_stream(stream, data, size * count, entrusted_send);
    return count;
}

static size_t note_read(FILE *stream, const void *data, size_t size, size_t count)
{
    if (entrusted_any_messages())
        note_in_stream(stream, data, size * count, entrusted_receive);
    return count;
}

EXPORT size_t fwrite(const void *data, size_t size, size_t count, FILE *stream)
{
    return note_written(stream, data, size, NEXT(fwrite)(data, size, count, stream));
}

EXPORT size_t fwrite_unlocked(const void *data, size_t size, size_t count, FILE *stream)
{
    return note_written(stream, data, size, NEXT(fwrite_unlocked)(data, size, count, stream));
}

EXPORT size_t fread(void *data, size_t size, size_t count, FILE *stream)
{
    return note_read(stream, data, size, NEXT(fread)(data, size, count, stream));
}

EXPORT size_t fread_unlocked(void *data, size_t size, size_t count, FILE *stream)
{
    return note_read(stream, data, size, NEXT(fread_unlocked)(data, size, count, stream));
}

/* libc keeps the value of a notice that starts a thread. */
static void keep_notice(const struct sigevent *notice)
{
    if (notice && notice->sigev_notify == SIGEV_SIGNAL && notice->sigev_signo)
        entrusted_send((uintptr_t)notice->sigev_value.sival_ptr);
}

static void keep_request(const struct aiocb *request, int operation)
{
    keep_notice(&request->aio_sigevent);
    if (operation == LIO_WRITE)
        messages_keep_pointers(
            (struct call_data){DATA_BUFFER, (uintptr_t)request->aio_buf, request->aio_nbytes},
            request->aio_fildes);
}

EXPORT int aio_read(struct aiocb *request)
{
    keep_request(request, LIO_READ);
    return NEXT(aio_read)(request);
}
ALIAS(aio_read64, aio_read);

EXPORT int aio_write(struct aiocb *request)
{
    keep_request(request, LIO_WRITE);
    return NEXT(aio_write)(request);
}
ALIAS(aio_write64, aio_write);

EXPORT int aio_fsync(int operation, struct aiocb *request)
{
    keep_request(request, LIO_NOP);
    return NEXT(aio_fsync)(operation, request);
}
ALIAS(aio_fsync64, aio_fsync);

static void keep_list(int mode, struct aiocb *const requests[], int count, struct sigevent *notice)
{
    for (int i = 0; i < count; i++)
        if (requests[i] && requests[i]->aio_lio_opcode != LIO_NOP)
            keep_request(requests[i], requests[i]->aio_lio_opcode);
    if (mode == LIO_NOWAIT)
        keep_notice(notice);
}

/* The oldest version sends no notice for each request. */
#define LIST_WRAPPERS(name)                                                                       \
    EXPORT int list_##name(int mode, struct aiocb *const requests[], int count,                   \
                           struct sigevent *notice) __asm__(#name);                               \
    int list_##name(int mode, struct aiocb *const requests[], int count, struct sigevent *notice) \
    {                                                                                             \
        keep_list(mode, requests, count, notice);                                                 \
        return ((__typeof__(&lio_listio))NEXT_ADDRESS(#name))(mode, requests, count, notice);     \
    }                                                                                             \
    static __attribute__((used)) int silent_##name(int mode, struct aiocb *const requests[],      \
                                                   int count, struct sigevent *notice)            \
    {                                                                                             \
        keep_list(mode, requests, count, notice);                                                 \
        return ((__typeof__(&lio_listio))NEXT_ADDRESS_OF(#name, "GLIBC_2.2.5"))(mode, requests,   \
                                                                                count, notice);   \
    }                                                                                             \
    OLD_VERSION(name, "GLIBC_2.2.5", silent_##name);                                              \
    TWO_VERSIONS(name, "GLIBC_2.4", "GLIBC_2.34")

LIST_WRAPPERS(lio_listio);
LIST_WRAPPERS(lio_listio64);

EXPORT int getaddrinfo_a(int mode, struct gaicb *requests[], int count, struct sigevent *notice)
{
    if (mode == GAI_NOWAIT)
        keep_notice(notice);
    return NEXT(getaddrinfo_a)(mode, requests, count, notice);
}

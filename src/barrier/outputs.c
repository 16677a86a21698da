#include "barrier/outputs.h"

#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "os/peek.h"

enum shape {
    SHAPE_FLAT,     /* any argument may point to an output, which ends inside its block */
    SHAPE_NONE,     /* worth saying for the common calls */
    SHAPE_BUFFER,   /* like read: argument 1 has the length in argument 2; the rest are flat */
    SHAPE_VECTOR,   /* like readv: iovecs in argument 1, and their count in argument 2 */
    SHAPE_MESSAGE,  /* a msghdr in argument 1 */
    SHAPE_MESSAGES, /* mmsghdrs in argument 1, and their count in argument 2 */
    SHAPE_FUTEX,
    SHAPE_IOCTL,
    SHAPE_OPTION, /* of a socket: the level in argument 1, and the name in argument 2 */
    SHAPE_UNKNOWN,
};

/* Below this number, a call that is not listed writes only where an argument points. */
enum { FIRST_UNCHECKED_CALL = 454 };

static const uint8_t shapes[FIRST_UNCHECKED_CALL] = {
    [SYS_write] = SHAPE_NONE,
    [SYS_writev] = SHAPE_NONE,
    [SYS_pwrite64] = SHAPE_NONE,
    [SYS_pwritev] = SHAPE_NONE,
    [SYS_sendto] = SHAPE_NONE,
    [SYS_sendmsg] = SHAPE_NONE,
    [SYS_open] = SHAPE_NONE,
    [SYS_openat] = SHAPE_NONE,
    [SYS_execve] = SHAPE_NONE,
    [SYS_read] = SHAPE_BUFFER,
    [SYS_pread64] = SHAPE_BUFFER,
    [SYS_recvfrom] = SHAPE_BUFFER,
    [SYS_getdents64] = SHAPE_BUFFER,
    [SYS_readv] = SHAPE_VECTOR,
    [SYS_preadv] = SHAPE_VECTOR,
    [SYS_preadv2] = SHAPE_VECTOR,
    [SYS_vmsplice] = SHAPE_VECTOR,
    [SYS_process_vm_readv] = SHAPE_VECTOR,
    [SYS_recvmsg] = SHAPE_MESSAGE,
    [SYS_recvmmsg] = SHAPE_MESSAGES,
    [SYS_futex] = SHAPE_FUTEX,
    [SYS_ioctl] = SHAPE_IOCTL,
    [SYS_getsockopt] = SHAPE_OPTION,
    [SYS_setsockopt] = SHAPE_OPTION,
    [SYS_process_vm_writev] = SHAPE_UNKNOWN, /* the other process may be this one */
    [SYS_process_madvise] = SHAPE_UNKNOWN,
    [SYS_ptrace] = SHAPE_UNKNOWN,
    [SYS_bpf] = SHAPE_UNKNOWN,
    [SYS_keyctl] = SHAPE_UNKNOWN,
    [SYS_io_submit] = SHAPE_UNKNOWN,
    [SYS_io_cancel] = SHAPE_UNKNOWN,
    [SYS_io_uring_enter] = SHAPE_UNKNOWN,
    [SYS_io_uring_register] = SHAPE_UNKNOWN,
    [SYS_futex_waitv] = SHAPE_UNKNOWN,
};

/* How much of a stack in the heap libc may hand to the kernel, or a signal frame may cover. */
#define STACK_IN_USE (32 * KIB)

struct visitor {
    range_visitor visit;
    void *data;
};

static void visit_bytes(const struct visitor *visitor, uintptr_t start, size_t size)
{
    if (!heap_contains(start) || size == 0)
        return;
    visitor->visit(range_intersect(range_at(start, size), heap_range()), visitor->data);
}

/* At least a page, for a program that has always got away with a buffer that is too small. */
static void visit_flat(const struct visitor *visitor, const uintptr_t *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = arguments[i];
        if (heap_contains(start))
            visit_bytes(visitor, start,
                        max_size(slot_around(start).end, start + PAGE_BYTES) - start);
    }
}

static void visit_vector(const struct visitor *visitor, const struct iovec *vector, size_t count)
{
    struct iovec part = {0};
    for (size_t i = 0; i < min_size(count, IOV_MAX) && os_copy(&part, vector + i, sizeof part); i++)
        visit_bytes(visitor, (uintptr_t)part.iov_base, part.iov_len);
}

static void visit_message(const struct visitor *visitor, uintptr_t address)
{
    struct msghdr message = {0};
    if (!os_copy(&message, (const void *)address, sizeof message))
        return;
    visit_bytes(visitor, address, sizeof(struct mmsghdr));
    visit_bytes(visitor, (uintptr_t)message.msg_name, message.msg_namelen);
    visit_bytes(visitor, (uintptr_t)message.msg_control, message.msg_controllen);
    visit_vector(visitor, message.msg_iov, message.msg_iovlen);
}

/* Those of firewalls and of rarer protocols, and one of TCP's, may point on to an output. */
static bool option_is_flat(int level, int name)
{
    enum { FIRST_FIREWALL_OPTION = 64 };
    switch (level) {
    case SOL_SOCKET:
    case IPPROTO_UDP:
        return true;
    case IPPROTO_TCP:
        return name != TCP_ZEROCOPY_RECEIVE;
    case IPPROTO_IP:
    case IPPROTO_IPV6:
        return name < FIRST_FIREWALL_OPTION;
    default:
        return false;
    }
}

/* Terminals and plain descriptors take flat arguments. What a driver's structure points to is
 * anyone's guess. */
static enum shape shape_of(const struct system_call *call)
{
    if (call->number < 0 || call->number >= FIRST_UNCHECKED_CALL)
        return SHAPE_UNKNOWN;
    const uintptr_t *arguments = call->arguments;
    switch (shapes[call->number]) {
    case SHAPE_IOCTL:
        return _IOC_TYPE(arguments[1]) == _IOC_TYPE(TCGETS) ? SHAPE_FLAT : SHAPE_UNKNOWN;
    case SHAPE_OPTION:
        return option_is_flat((int)arguments[1], (int)arguments[2]) ? SHAPE_FLAT : SHAPE_UNKNOWN;
    default:
        return shapes[call->number];
    }
}

void outputs_visit(const struct region *region, range_visitor visit, void *data)
{
    const struct visitor visitor = {visit, data};
    const uintptr_t *arguments = region->call.arguments;
    if (heap_contains(region->stack)) {
        uintptr_t start = max_size(slot_around(region->stack).start, region->stack - STACK_IN_USE);
        visit_bytes(&visitor, start, region->stack - start);
    }

    switch (shape_of(&region->call)) {
    case SHAPE_NONE:
        break;
    case SHAPE_FLAT:
        visit_flat(&visitor, arguments, SYSTEM_CALL_ARGUMENTS);
        break;
    case SHAPE_BUFFER:
        visit_bytes(&visitor, arguments[1], arguments[2]);
        visit_flat(&visitor, arguments + 4, 2);
        break;
    case SHAPE_VECTOR:
        visit_vector(&visitor, (const struct iovec *)arguments[1], arguments[2]);
        break;
    case SHAPE_MESSAGE:
        visit_message(&visitor, arguments[1]);
        break;
    case SHAPE_MESSAGES:
        for (size_t i = 0; i < min_size((unsigned)arguments[2], IOV_MAX); i++)
            visit_message(&visitor, arguments[1] + i * sizeof(struct mmsghdr));
        visit_flat(&visitor, arguments + 4, 1);
        break;
    case SHAPE_FUTEX:
        visit_bytes(&visitor, arguments[0], sizeof(uint32_t));
        visit_bytes(&visitor, arguments[4], sizeof(uint32_t));
        break;
    case SHAPE_IOCTL:
    case SHAPE_OPTION:
    case SHAPE_UNKNOWN:
        visit_bytes(&visitor, heap.base, heap.extent);
        break;
    }
}

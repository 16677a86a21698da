/* The kernel writes to the heap while no call is in flight, or keeps pointers for the program. */
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <semaphore.h>

#include "../support/system.h"
#include "work.h"

static struct {
    int descriptor;
    struct io_uring_params layout;
    char *queues;
    struct io_uring_sqe *entries;
} ring;

static void *map_ring(size_t bytes, off_t offset)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, offset);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static void ring_open(void)
{
    ring.descriptor = (int)syscall(SYS_io_uring_setup, 1, &ring.layout);
    if (ring.descriptor < 0 || !(ring.layout.features & IORING_FEAT_SINGLE_MMAP))
        skip("io_uring is not available");
    ring.queues = map_ring(PAGE, IORING_OFF_SQ_RING);
    ring.entries = map_ring(PAGE, IORING_OFF_SQES);
}

static _Atomic uint32_t *ring_field(uint32_t offset)
{
    return (_Atomic uint32_t *)(ring.queues + offset);
}

static NOINLINE void ring_submit_read(int descriptor, void *buffer, void *data)
{
    ring.entries[0] = (struct io_uring_sqe){.opcode = IORING_OP_READ,
                                            .fd = descriptor,
                                            .addr = (uintptr_t)buffer,
                                            .len = 4,
                                            .user_data = (uintptr_t)data};
    ++*ring_field(ring.layout.sq_off.tail);
    CHECK(syscall(SYS_io_uring_enter, ring.descriptor, 1, 0, 0, NULL, 0) == 1);
}

/* Waits for a read of four bytes, and returns the data that it was submitted with. */
static void *ring_wait(void)
{
    CHECK(syscall(SYS_io_uring_enter, ring.descriptor, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 0);
    const struct io_uring_cqe *completions = (void *)(ring.queues + ring.layout.cq_off.cqes);
    _Atomic uint32_t *head = ring_field(ring.layout.cq_off.head);
    const struct io_uring_cqe *completion = &completions[*head % ring.layout.cq_entries];
    CHECK(completion->res == 4);
    void *data = (void *)(uintptr_t)completion->user_data;
    ++*head;
    return data;
}

CASE(io_uring_reads_into_heap)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    work_begin();
    ring_open();
    for (int i = 0; i < LEAK_MIB; i++) {
        char *buffer = cold_buffer();
        ring_submit_read(ends[0], buffer, NULL);
        work(1);
        CHECK(write(ends[1], "ring", 4) == 4);
        CHECK(ring_wait() == NULL && memcmp(buffer, "ring", 4) == 0);
    }
}

/* The one submission entry is used again and again, so only the kernel remembers the requests. */
CASE(io_uring_holds_requests)
{
    static char buffer[4];
    int ends[2];
    CHECK(pipe(ends) == 0);
    work_begin();
    ring_open();
    for (int i = 0; i < PARCELS; i++)
        ring_submit_read(ends[0], buffer, parcel_new(9));
    scrub_stack();
    work(LEAK_MIB);
    for (int i = 0; i < PARCELS; i++) {
        CHECK(write(ends[1], "ring", 4) == 4);
        CHECK(parcel_intact(ring_wait(), 9));
    }
}

static NOINLINE void ring_submit_vector(int descriptor, uintptr_t *hidden_buffer)
{
    struct iovec part = {memset(malloc(COLD_BYTES), 'v', COLD_BYTES), 4};
    *hidden_buffer = ~(uintptr_t)part.iov_base;
    ring.entries[0] = (struct io_uring_sqe){
        .opcode = IORING_OP_READV, .fd = descriptor, .addr = (uintptr_t)&part, .len = 1};
    ++*ring_field(ring.layout.sq_off.tail);
    CHECK(syscall(SYS_io_uring_enter, ring.descriptor, 1, 0, 0, NULL, 0) == 1);
}

static NOINLINE void ring_register_buffer(uintptr_t *hidden_buffer)
{
    struct iovec part = {memset(malloc(COLD_BYTES), 'v', COLD_BYTES), COLD_BYTES};
    *hidden_buffer = ~(uintptr_t)part.iov_base;
    CHECK(syscall(SYS_io_uring_register, ring.descriptor, IORING_REGISTER_BUFFERS, &part, 1) == 0);
}

/* The kernel would otherwise write to some other block. */
CASE(io_uring_holds_buffers_of_vectors)
{
    uintptr_t hidden_buffers[PARCELS];
    int ends[2];
    CHECK(pipe(ends) == 0);
    work_begin();
    ring_open();
    ring_register_buffer(hidden_buffers);
    for (int i = 1; i < PARCELS; i++)
        ring_submit_vector(ends[0], hidden_buffers + i);
    scrub_stack();
    for (size_t done = 0; done < LEAK_MIB * MIB; done += COLD_BYTES)
        memset(malloc(COLD_BYTES), 0xee, COLD_BYTES);
    for (int i = 0; i < PARCELS; i++)
        CHECK(is_filled((void *)~hidden_buffers[i], 'v', COLD_BYTES));
}

CASE(native_aio)
{
    aio_context_t context = 0;
    int file = memfd_create("source", 0);
    CHECK(ftruncate(file, COLD_BYTES) == 0);
    work_begin();
    if (syscall(SYS_io_setup, 1, &context) != 0)
        skip("the kernel's asynchronous I/O is not available");
    for (int i = 0; i < LEAK_MIB; i++) {
        struct iocb *request = malloc(sizeof *request);
        struct io_event *event = cold_buffer();
        *request = (struct iocb){.aio_data = (uintptr_t)parcel_new(9),
                                 .aio_lio_opcode = IOCB_CMD_PREAD,
                                 .aio_fildes = (uint32_t)file,
                                 .aio_buf = (uintptr_t)cold_buffer(),
                                 .aio_nbytes = COLD_BYTES};
        CHECK(syscall(SYS_io_submit, context, 1, &request) == 1);
        work(1);
        CHECK(syscall(SYS_io_getevents, context, 1, 1, event, NULL) == 1);
        CHECK(event->res == COLD_BYTES && parcel_intact((void *)(uintptr_t)event->data, 9));
    }
}

static NOINLINE void submit_inline(aio_context_t context, int file)
{
    struct iocb request = {.aio_data = (uintptr_t)parcel_new(9),
                           .aio_lio_opcode = IOCB_CMD_PREAD,
                           .aio_fildes = (uint32_t)file};
    CHECK(raw_syscall(SYS_io_submit, (long)context, 1, (long)&(struct iocb *){&request}, 0) == 1);
}

CASE(native_aio_by_inline_calls)
{
    static struct io_event events[PARCELS];
    aio_context_t context = 0;
    const int file = memfd_create("source", 0);
    if (raw_syscall(SYS_io_setup, PARCELS, (long)&context, 0, 0) != 0)
        skip("the kernel's asynchronous I/O is not available");
    for (int i = 0; i < PARCELS; i++)
        submit_inline(context, file);
    scrub_stack();
    work_begin();
    CHECK(syscall(SYS_io_getevents, context, PARCELS, PARCELS, events, NULL) == PARCELS);
    for (int i = 0; i < PARCELS; i++)
        CHECK(parcel_intact((void *)(uintptr_t)events[i].data, 9));
}

static sem_t noticed;

static void take_notice(union sigval value)
{
    pthread_attr_t attributes;
    size_t stack_bytes = 0;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstacksize(&attributes, &stack_bytes) == 0 && stack_bytes == MIB);
    CHECK(parcel_intact(value.sival_ptr, 9) && sem_post(&noticed) == 0);
}

static NOINLINE void ask_for_notice(mqd_t queue)
{
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, MIB) == 0);
    CHECK(mq_notify(queue, &(struct sigevent){.sigev_notify = SIGEV_THREAD,
                                              .sigev_notify_function = take_notice,
                                              .sigev_notify_attributes = &attributes,
                                              .sigev_value.sival_ptr = parcel_new(9)}) == 0);
}

/* libc copies the attributes to a block, and gives its address to the kernel alone. */
CASE(mq_notify_with_attributes)
{
    const mqd_t queue = queue_open();
    CHECK(sem_init(&noticed, 0, 0) == 0);
    work_begin();
    ask_for_notice(queue);
    scrub_stack();
    work(64);
    CHECK(mq_send(queue, "", 0, 0) == 0 && sem_wait(&noticed) == 0);
}

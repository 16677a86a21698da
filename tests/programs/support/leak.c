#include "leak.h"

#include "system.h"

atomic_bool leak_finished;
struct parcel *volatile ballast;

static pthread_t leak_thread;

NOINLINE void scrub_stack(void)
{
    char dead[16 * KIB];
    explicit_bzero(dead, sizeof dead);
}

NOINLINE void leak_bytes(size_t bytes)
{
    static const size_t sizes[] = {48, 48, 200, 48, 1000, 64, 4000};
    for (size_t done = 0, i = 0; done < bytes; i++) {
        size_t size = sizes[i % COUNT_OF(sizes)];
        char *block = malloc(size);
        CHECK(block);
        memset(block, 0xee, size);
        __asm__ volatile("" : : "r"(block) : "memory");
        done += size;
    }
}

void *large_block(void)
{
    void *block = malloc(LARGE_BYTES);
    CHECK(block);
    return memset(block, 0xee, LARGE_BYTES);
}

NOINLINE void leak(void)
{
    scrub_stack();
    leak_bytes(LEAK_MIB * MIB);
}

static void *leak_thread_main(void *unused)
{
    leak();
    leak_finished = true;
    return unused;
}

void start_leaking(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    leak_finished = false;
    leak_thread = thread_start(leak_thread_main, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool still_leaking(void)
{
    if (!leak_finished)
        return true;
    thread_join(leak_thread);
    return false;
}

void leak_elsewhere(void)
{
    scrub_stack();
    start_leaking();
    thread_join(leak_thread);
}

static void *repeat(void *function)
{
    do {
        (*(void (**)(void))function)();
    } while (!leak_finished);
    return NULL;
}

void repeat_while_leaking(void (*const *functions)(void))
{
    pthread_t threads[16];
    size_t count = 0;
    for (; functions[count]; count++) {
        CHECK(count < COUNT_OF(threads));
        threads[count] = thread_start(repeat, (void *)&functions[count]);
    }
    leak();
    leak_finished = true;
    while (count)
        thread_join(threads[--count]);
}

void add_ballast(size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(struct parcel); i++) {
        struct parcel *parcel = calloc(1, sizeof *parcel);
        CHECK(parcel);
        parcel->next = ballast;
        ballast = parcel;
    }
}

void write_to_ballast(void)
{
    static __thread struct parcel *cursor;
    for (int i = 0; i < 1000; i++) {
        cursor = cursor && cursor->next ? cursor->next : ballast;
        ((volatile struct parcel *)cursor)->word[0]++;
    }
}

void *cold_buffer(void)
{
    static __thread void *buffers[512];
    static __thread size_t next;
    if (!buffers[0])
        for (size_t i = 0; i < COUNT_OF(buffers); i++) {
            CHECK(buffers[i] = malloc(COLD_BYTES));
            memset(buffers[i], 1, COLD_BYTES);
        }
    return buffers[next++ % COUNT_OF(buffers)];
}

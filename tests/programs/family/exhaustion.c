/* Requests that cannot be met give NULL and ENOMEM, and harm nothing. */
#include <malloc.h>
#include <threads.h>

#include "../support/leak.h"
#include "../support/system.h"

#define CHECK_REFUSED(call) (errno = 0, CHECK((call) == NULL && errno == ENOMEM))

enum { LIMIT_MIB = 512 };

static void refuses(size_t size)
{
    CHECK_REFUSED(malloc(size));
    CHECK_REFUSED(calloc(size, 1));
    CHECK_REFUSED(realloc(NULL, size));
    CHECK_REFUSED(aligned_alloc(64, size));
    CHECK_REFUSED(memalign(MIB, size));
    CHECK_REFUSED(valloc(size));
    CHECK_REFUSED(pvalloc(size));
    void *untouched = &untouched;
    CHECK(posix_memalign(&untouched, 64, size) == ENOMEM && untouched == &untouched);
    for (size_t old_size = 100; old_size <= MIB; old_size *= 100) {
        char *volatile block = memset(malloc(old_size), 6, old_size);
        CHECK_REFUSED(realloc(block, size));
        CHECK(is_filled(block, 6, old_size));
        free(block);
    }
}

CASE(absurd_sizes)
{
    const size_t sizes[] = {SIZE_MAX,       SIZE_MAX - 7,     SIZE_MAX - 15, SIZE_MAX - PAGE,
                            SIZE_MAX - MIB, SIZE_MAX / 2 + 1, SIZE_MAX / 2,  (size_t)1 << 47};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        refuses(sizes[i]);
}

CASE(absurd_alignments)
{
    for (size_t alignment = (size_t)1 << 48; alignment; alignment <<= 5)
        CHECK_REFUSED(memalign(alignment, 1));
}

CASE(products_that_overflow)
{
    static const volatile size_t factors[][2] = {
        {(size_t)1 << 32, (size_t)1 << 32}, {SIZE_MAX / 2 + 9, 2}, {SIZE_MAX, SIZE_MAX}};
    char *volatile block = strdup("whole");
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        CHECK_REFUSED(calloc(factors[i][0], factors[i][1]));
        CHECK_REFUSED(reallocarray(block, factors[i][0], factors[i][1]));
        CHECK(strcmp(block, "whole") == 0);
    }
}

CASE(more_than_the_limit)
{
    restart_with_limit(RLIMIT_AS, LIMIT_MIB * MIB);
    refuses(LIMIT_MIB * MIB);
}

static void *volatile hoard[LIMIT_MIB * KIB];

/* Returns the number of blocks, which must amount to a fair part of the limit. */
static NOINLINE size_t exhaust(size_t size)
{
    size_t count = 0;
    for (errno = 0; (hoard[count] = malloc(size)); errno = 0) {
        *(size_t *)hoard[count] = count;
        CHECK(++count * size < LIMIT_MIB * MIB);
    }
    CHECK(errno == ENOMEM && count * size > LIMIT_MIB / 4 * MIB);
    bound_mib = LIMIT_MIB;
    return count;
}

static void exhaust_and_recover(int resource, size_t size)
{
    restart_with_limit(resource, LIMIT_MIB * MIB);
    char *volatile old = memset(malloc(1000), 6, 1000);
    size_t count = exhaust(size);
    CHECK_REFUSED(realloc(old, 16 * MIB));
    CHECK(is_filled(old, 6, 1000));
    for (size_t i = 0; i < count; i++) {
        CHECK(*(size_t *)hoard[i] == i);
        free(hoard[i]);
        hoard[i] = NULL;
    }
    CHECK(malloc(16 * MIB));
}

CASE(address_space_full_of_small_blocks)
{
    exhaust_and_recover(RLIMIT_AS, 2000);
}

CASE(address_space_full_of_large_blocks)
{
    exhaust_and_recover(RLIMIT_AS, MIB);
}

CASE(data_limit_reached)
{
    exhaust_and_recover(RLIMIT_DATA, MIB);
}

CASE(collection_comes_before_failure)
{
    restart_with_limit(RLIMIT_AS, LIMIT_MIB * MIB);
    size_t count = exhaust(MIB);
    for (size_t i = 0; i < count; i++)
        hoard[i] = NULL;
    scrub_stack();
    for (size_t i = 0; i < count / 2; i++)
        if (!(hoard[i] = malloc(MIB)))
            exit(EXIT_UNBOUNDED);
}

static int succeed(void *unused)
{
    return unused != NULL;
}

CASE(threads_cannot_start_in_a_full_heap)
{
    restart_with_limit(RLIMIT_AS, LIMIT_MIB * MIB);
    size_t count = exhaust(MIB);
    static void *volatile crumbs;
    for (size_t size = 256; size >= sizeof crumbs; size -= sizeof crumbs)
        for (void **crumb; (crumb = malloc(size)); crumbs = crumb)
            *crumb = crumbs;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle_thread_main, NULL) == EAGAIN);
    CHECK(thrd_create(&thread, succeed, NULL) != thrd_success);
    while (count--)
        free(hoard[count]);
    CHECK(malloc(16 * MIB));
}

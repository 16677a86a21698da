/* The ways to get a block, and to point at one. */
#include <dirent.h>
#include <locale.h>
#include <malloc.h>
#include <pwd.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <time.h>

#include "case.h"

enum { LARGE = 300000 };

CASE(zero_bytes, "direct 0/1")
{
    ESCAPE(malloc(0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
}

CASE(every_small_size, "direct 2001000/2000")
{
    for (size_t size = 1; size <= 2000; size++)
        lose(size);
}

CASE(large, "direct 32760/1; direct 300000/1; direct 5000000000/1")
{
    lose(32760);
    lose(LARGE);
    lose(5000000000); /* never touched */
}

CASE(odd_words_deep_inside, "direct 3000000/1; direct 3000001/1")
{
    static volatile struct __attribute__((packed, aligned(8))) {
        char kind;
        char *near_start, *deep_inside;
    } record;
    record.near_start = (char *)make(4000000) + 1000000;
    record.deep_inside = (char *)make(3000000) + 2000000;
    ESCAPE(&record);
    kept = (void *)(((uintptr_t)make(3000001) + 2000000) | (uintptr_t)0xfff9 << 48);
}

CASE(plain_word_deep_inside, "")
{
    kept = (char *)make(3000000) + 2000000;
}

CASE(aligned, "direct 10/1; direct 128/1; direct 30/1; direct 40/1; direct 4096/1")
{
    void *block;
    REQUIRE(posix_memalign(&block, 1 << 20, 10) == 0);
    ESCAPE(aligned_alloc(64, 128));
    ESCAPE(memalign(256, 30));
    ESCAPE(valloc(40));
    ESCAPE(pvalloc(50));
}

CASE(grown, "direct 1000000/1")
{
    char *block = NULL;
    for (size_t size = 1; size <= 1000000; size += size < 5000 ? 1 : 5000)
        block = realloc(block, size);
}

CASE(shrunk, "direct 90/1; direct 7/1; direct 100000/1")
{
    ESCAPE(realloc(make(100), 90));
    ESCAPE(realloc(make(LARGE), 7));
    ESCAPE(reallocarray(make(LARGE), 1000, 100));
}

CASE(shrinking_drops_a_pointer, "direct 61/1 freeing in shrinking_drops_a_pointer")
{
    void **table = make(8 * sizeof *table);
    table[0] = make(60);
    table[7] = make(61);
    kept = realloc(table, 7 * sizeof *table);
}

CASE(moving_keeps_the_pointers, "direct 5000/1 holding 60/1")
{
    void **table = make(sizeof *table);
    *table = make(60);
    ESCAPE(realloc(table, 5000));
}

CASE(failed_realloc, "direct 70/1")
{
    kept = make(70);
    kept = realloc(kept, SIZE_MAX / 4);
    REQUIRE(!kept);
}

CASE(realloc_to_nothing, "direct 71/1 freeing in realloc_to_nothing")
{
    void **owner = make(sizeof *owner);
    *owner = make(71);
    ESCAPE(realloc(owner, 0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
}

CASE(held_from_inside_and_at_the_edges, "")
{
    static char *volatile places[4];
    places[0] = (char *)make(100) + 50;
    places[1] = (char *)make(LARGE) + LARGE - 1;
    places[2] = (char *)make(56) + 56;
    places[3] = (char *)make(80) - 8;
    ESCAPE(places);
}

/* The end of one block must not pass for a pointer to its neighbour. */
CASE(beside_an_end_pointer, "direct 8320/64")
{
    static char *volatile ends[64];
    for (size_t i = 0; i < 64; i++) {
        const size_t size = 4 * (i + 1);
        ends[i] = (char *)make(size) + size;
        lose(size);
    }
    ESCAPE(ends);
}

CASE(behind_a_dangling_pointer, "direct 100/1")
{
    free(kept = make(100));
    lose(100);
}

CASE(behind_a_dangling_pointer_from_the_start, "direct 2000000/20000")
{
    free(kept = make(100));
    for (int i = 0; i < 20000; i++) {
        free(make(100));
        lose(100);
    }
}

CASE(behind_a_dangling_pointer_from_later_on, "direct 100/1")
{
    for (int i = 0; i < 20000; i++)
        free(make(10));
    free(kept = make(100));
    lose(100);
}

CASE(behind_a_dangling_pointer_to_a_large_block, "direct 300000/1")
{
    free(kept = make(LARGE));
    lose(LARGE);
}

static NOINLINE void discard(void *block)
{
    free(block);
}

CASE(owner_freed_but_remembered, "direct 50/1 freeing in discard; direct 51/1 freeing in discard")
{
    static void **volatile owners[2];
    owners[0] = make(32);
    owners[1] = make(LARGE);
    owners[0][1] = make(50);
    owners[1][30000] = make(51);
    discard(owners[0]);
    discard(owners[1]);
}

CASE(held_in_read_only_and_shared_memory, "")
{
    void **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = make(10);
    REQUIRE(mprotect(page, 4096, PROT_READ) == 0);
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *page = make(11);
    page = sbrk(4096);
    *page = make(12);
}

CASE(arena_unmapped, "direct 10/1")
{
    void **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = make(10);
    REQUIRE(munmap(page, 4096) == 0);
}

static NOINLINE int watch(int epoll, size_t size)
{
    const int event = eventfd(0, 0);
    struct epoll_event entry = {.data.ptr = make(size)};
    REQUIRE(epoll_ctl(epoll, EPOLL_CTL_ADD, event, &entry) == 0);
    return event;
}

CASE(epoll_has_let_go, "direct 13/1; direct 14/1; direct 15/1")
{
    const int epoll = epoll_create1(0), other = epoll_create1(0);
    const int events[] = {watch(epoll, 13), watch(epoll, 14), watch(other, 15), watch(epoll, 16)};
    REQUIRE(epoll_ctl(epoll, EPOLL_CTL_DEL, events[0], NULL) == 0 && dup(events[3]) >= 0);
    REQUIRE(close(events[1]) == 0 && close(other) == 0 && close(events[3]) == 0);
}

CASE(held_by_libc, "")
{
    REQUIRE(fopen("/dev/null", "r") && setlocale(LC_ALL, "C.UTF-8") && getpwuid(0));
    REQUIRE(setenv("NAME", "value", true) == 0 && putenv(strdup("OTHER=value")) == 0);
    REQUIRE(localtime(&(time_t){0}) && strerror(12345));
}

CASE(strings_of_libc, "direct 6/1; direct 4/1; direct 2/1")
{
    ESCAPE(strdup("hello"));
    ESCAPE(strndup("hello", 3));
    ESCAPE(realpath("/", NULL));
}

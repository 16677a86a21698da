/* Each case makes one kind of bad call to free, many times. glibc would abort. */
#include "../support/leak.h"
#include "../support/system.h"

enum { REPEATS = 50, SMALL = 48, LARGE = 300000 };

/* The compiler would refuse the bugs if it could see them. */
static void (*const volatile release)(void *) = free;

static void *free_wrongly(void *pointer)
{
    errno = EDOM;
    release(pointer);
    CHECK(errno == EDOM);
    return NULL;
}

/* A slot that was listed as free twice, or while in use, would be handed out twice. */
static void check_heap(size_t size)
{
    char *blocks[4 * REPEATS];
    for (int i = 0; i < 4 * REPEATS; i++) {
        CHECK(blocks[i] = malloc(size));
        memset(blocks[i], i, size);
    }
    leak_bytes(64 * MIB);
    for (int i = 0; i < 4 * REPEATS; i++)
        CHECK(is_filled(blocks[i], i, size));
    bound_mib += 64;
}

static void free_twice(size_t size, bool on_another_thread)
{
    for (int i = 0; i < REPEATS; i++) {
        void *block = malloc(size), *between = malloc(size);
        release(block);
        release(between);
        if (on_another_thread)
            thread_join(thread_start(free_wrongly, block));
        else
            free_wrongly(block);
    }
    check_heap(size);
}

CASE(double_small)
{
    free_twice(SMALL, false);
}

CASE(double_large)
{
    free_twice(LARGE, false);
}

CASE(double_on_another_thread)
{
    free_twice(SMALL, true);
}

CASE(double_during_cycles)
{
    WHILE_LEAKING {
        void *block = malloc(500);
        release(block);
        free_wrongly(block);
    }
    check_heap(500);
}

static void free_inside(size_t size, size_t offset)
{
    char *blocks[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        blocks[i] = memset(malloc(size), 0xab, size);
        free_wrongly(blocks[i] + offset);
    }
    check_heap(size);
    for (int i = 0; i < REPEATS; i++) {
        CHECK(is_filled(blocks[i], 0xab, size));
        free(blocks[i]);
    }
}

CASE(interior_small)
{
    free_inside(SMALL, 16);
}

CASE(interior_unaligned)
{
    free_inside(SMALL, 1);
}

CASE(interior_large)
{
    free_inside(LARGE, 128 * KIB);
}

/* Pointers 16 bytes apart, from `first` on. */
static void free_wild(char *first)
{
    for (size_t i = 0; i < REPEATS; i++)
        free_wrongly(first + 16 * i);
    check_heap(SMALL);
}

static void free_wild_in_page(char *page)
{
    free_wild((char *)memset(page, 0x21, PAGE) + 64);
    CHECK(is_filled(page, 0x21, PAGE));
}

CASE(wild_stack)
{
    _Alignas(16) char page[PAGE];
    free_wild_in_page(page);
}

CASE(wild_global)
{
    static _Alignas(16) char page[PAGE];
    free_wild_in_page(page);
}

CASE(wild_mapping)
{
    free_wild_in_page(map_memory(PAGE));
}

CASE(wild_program_break)
{
    free_wild_in_page(sbrk(PAGE));
}

CASE(wild_unreadable)
{
    char *pages = map_memory(2 * PAGE);
    CHECK(mprotect(pages, 2 * PAGE, PROT_NONE) == 0);
    free_wild(pages + PAGE);
}

CASE(wild_near_null)
{
    free_wild((char *)16);
}

CASE(wild_not_an_address)
{
    free_wild((char *)0xdeadbeefdeadbee0);
}

CASE(wild_beyond_the_heap)
{
    free_wild((char *)((uintptr_t)ballast + 1024 * MIB));
}

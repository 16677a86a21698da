/* malloc, calloc, realloc and free mean what they mean in glibc. */
#include <malloc.h>

#include "../support/leak.h"
#include "../support/system.h"

/* Every small size, and then ever larger steps. */
static size_t next_size(size_t size)
{
    return size + 1 + (size < 1100 ? 0 : size / 7);
}

CASE(blocks_are_aligned_and_disjoint)
{
    for (size_t size = 0; size < 20 * MIB; size = next_size(size)) {
        char *blocks[4];
        for (int i = 0; i < 4; i++) {
            CHECK(blocks[i] = malloc(size));
            CHECK((uintptr_t)blocks[i] % 16 == 0 && malloc_usable_size(blocks[i]) >= size);
            memset(blocks[i], i + 1, malloc_usable_size(blocks[i]));
        }
        for (int i = 0; i < 4; i++) {
            CHECK(is_filled(blocks[i], i + 1, malloc_usable_size(blocks[i])));
            free(blocks[i]);
        }
    }
}

CASE(null_and_zero)
{
    void *first = malloc(0), *second = calloc(0, 8), *third = realloc(NULL, 0);
    CHECK(first && second && third && first != second && second != third && first != third);
    CHECK(realloc(first, 0) == NULL && reallocarray(second, 0, 8) == NULL);
    CHECK(malloc_usable_size(NULL) == 0);
    free(third);
    free(NULL);
}

CASE(calloc_clears_reused_memory)
{
    for (size_t size = 1; size < 20 * MIB; size = next_size(size))
        for (int round = 0; round < 3; round++) {
            char *block = calloc(size, 1);
            CHECK(block && is_filled(block, 0, size));
            free(memset(block, 0xff, size));
        }
}

CASE(calloc_clears_reclaimed_memory)
{
    uint64_t random = 1;
    for (size_t done = 0; done < LEAK_MIB * MIB;) {
        size_t size = 1 + next_random(&random) % ((size_t)64 << next_random(&random) % 16);
        char *block = calloc(1, size);
        CHECK(block && is_filled(block, 0, size));
        memset(block, 0xff, size);
        done += size;
    }
}

CASE(calloc_leaves_large_blocks_untouched)
{
    const size_t size = 1024 * MIB;
    char *block = calloc(1, size);
    CHECK(block && block[0] == 0 && block[size / 2] == 0 && block[size - 1] == 0);
    block[size - 1] = 1;
    free(block);
}

CASE(realloc_keeps_contents)
{
    struct {
        char *bytes;
        size_t size;
    } blocks[16] = {0};
    uint64_t random = 1;
    for (int round = 0; round < 4000; round++) {
        int i = (int)(next_random(&random) % COUNT_OF(blocks));
        size_t size = 1 + next_random(&random) % ((size_t)16 << next_random(&random) % 18);
        CHECK(blocks[i].bytes = round % 2 ? realloc(blocks[i].bytes, size)
                                          : reallocarray(blocks[i].bytes, size, 1));
        CHECK(is_filled(blocks[i].bytes, i + 1, size < blocks[i].size ? size : blocks[i].size));
        memset(blocks[i].bytes, i + 1, blocks[i].size = size);
    }
}

CASE(realloc_keeps_all_usable_bytes)
{
    for (size_t size = 1; size < 4 * MIB; size = next_size(size)) {
        char *block = malloc(size);
        size_t usable = malloc_usable_size(block);
        CHECK(block = realloc(memset(block, 7, usable), 2 * usable));
        CHECK(is_filled(block, 7, usable));
        free(block);
    }
}

CASE(realloc_grows_in_small_steps)
{
    char *block = NULL;
    for (size_t size = 0; size < 32 * MIB; size += 4 * PAGE) {
        CHECK(block = realloc(block, size + 4 * PAGE));
        memset(block + size, 9, 4 * PAGE);
    }
    CHECK(is_filled(block, 9, 32 * MIB));
}

CASE(free_keeps_errno)
{
    for (size_t size = 1; size < 100 * MIB; size = next_size(size)) {
        void *block = malloc(size);
        errno = EDOM;
        free(block);
        CHECK(errno == EDOM);
    }
    WHILE_LEAKING {
        void *small = malloc(100), *large = malloc(MIB);
        errno = EDOM;
        free(small);
        free(large);
        CHECK(errno == EDOM);
    }
}

static void *free_each(void *blocks)
{
    for (void **block = blocks; *block; block++) {
        CHECK(is_filled(*block, 3, 1000));
        free(*block);
    }
    return NULL;
}

CASE(freed_by_another_thread)
{
    static void *blocks[4 * KIB + 1];
    for (int round = 0; round < LEAK_MIB / 4; round++) {
        for (size_t i = 0; i + 1 < COUNT_OF(blocks); i++) {
            CHECK(blocks[i] = malloc(1000));
            memset(blocks[i], 3, 1000);
        }
        thread_join(thread_start(free_each, blocks));
    }
}

CASE(blocks_that_libc_allocates)
{
    char *copy = strdup("text"), *printed, *line = NULL, *directory = getcwd(NULL, 0);
    size_t capacity = 0;
    FILE *stream = fmemopen(copy, 4, "r");
    CHECK(stream && getline(&line, &capacity, stream) == 4 && fclose(stream) == 0);
    CHECK(asprintf(&printed, "%s %d", line, 5) == 6 && malloc_usable_size(printed) >= 7);
    CHECK((printed = realloc(printed, MIB)) && strcmp(printed, "text 5") == 0);
    CHECK(directory && directory[0] == '/');
    free(copy), free(printed), free(line), free(directory);
}

/* An executable that brings its own malloc, which libc then uses too. It leaves the aligning
 * functions to whoever else defines them, and keeps the only pointers to their blocks in its own.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER = 16, KEPT = 32, BLOCK_BYTES = 4096, LEAKED_BLOCKS = 25000 };

static _Alignas(HEADER) char pool[1 << 22];
static atomic_size_t used;

static void *take(size_t size)
{
    if (size > sizeof pool)
        return NULL;
    size_t footprint = (size + 2 * HEADER - 1) / HEADER * HEADER;
    size_t start = atomic_fetch_add(&used, footprint);
    if (start + footprint > sizeof pool)
        return NULL;
    memcpy(pool + start, &size, sizeof size);
    return pool + start + HEADER;
}

void *malloc(size_t size)
{
    return take(size);
}

void *calloc(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? NULL : take(bytes);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = old ? *(size_t *)((char *)old - HEADER) : 0;
    void *block = take(size);
    return block && old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

void free(void *block)
{
    (void)block;
}

static void *leak_aligned_blocks(void *unused)
{
    for (int i = 0; i < LEAKED_BLOCKS; i++) {
        void *block = memset(memalign(64, BLOCK_BYTES), 0xee, BLOCK_BYTES);
        __asm__ volatile("" : : "r"(block) : "memory");
    }
    return unused;
}

int main(void)
{
    char *volatile *kept = malloc(KEPT * sizeof *kept);
    for (int i = 0; i < KEPT; i++)
        kept[i] = memset(memalign(64, BLOCK_BYTES), i, BLOCK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, NULL, leak_aligned_blocks, NULL) || pthread_join(thread, NULL))
        return 1;
    int intact = 0;
    for (int i = 0; i < KEPT; i++)
        intact += kept[i][0] == i && kept[i][BLOCK_BYTES - 1] == i;
    printf("%d of %d intact\n", intact, KEPT);
    return 0;
}

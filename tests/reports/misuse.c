/* Misuses the heap in the way that the first argument names, with a block of as many bytes as the
 * second says. Then it ends, or runs the rest. */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static char *volatile block;
static size_t size;

static NOINLINE void make(void)
{
    block = malloc(size);
}

static NOINLINE void release(void)
{
    free(block);
}

static NOINLINE void release_again(void)
{
    free(block);
}

static void free_twice(void)
{
    release();
    release_again();
}

static void *release_in_thread(void *result)
{
    release();
    return result;
}

static void free_in_two_threads(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, release_in_thread, NULL) == 0)
        pthread_join(thread, NULL);
    release_again();
}

static void free_twice_in_child(void)
{
    int status = 0;
    if (fork() == 0) {
        free_twice();
        _exit(0);
    }
    wait(&status);
    printf("%d\n", WEXITSTATUS(status));
}

static void free_twice_and_be_killed(void)
{
    if (fork() == 0) {
        free_twice();
        raise(SIGKILL);
    }
    wait(NULL);
}

static ssize_t write_badly(void *cookie, const char *bytes, size_t count)
{
    (void)cookie, (void)bytes;
    free_twice();
    return (ssize_t)count;
}

/* exit flushes its streams after all its handlers. */
static void free_twice_at_the_last(void)
{
    fputc('\n', fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_badly}));
}

static void free_twice_at_once(void)
{
    pthread_t thread;
    memset(block, 1, size);
    if (pthread_create(&thread, NULL, release_in_thread, NULL) != 0)
        abort();
    release();
    pthread_join(thread, NULL);
}

static void overflow_after_failure(void)
{
    if (!realloc(block, SIZE_MAX / 2))
        block[size] = '\0';
}

static void discard(void)
{
    release();
    block = aligned_alloc(4096, size);
    madvise(block, size, MADV_DONTNEED);
    release();
}

static void resize_freed(void)
{
    release();
    block = realloc(block, 2 * size);
}

static void free_interior(void)
{
    block += 8;
    release_again();
}

static void free_wild(void)
{
    static char variable[64];
    release();
    block = variable + 16;
    release_again();
}

static void overflow(void)
{
    block[size] = '\0';
}

static void overflow_and_free(void)
{
    overflow();
    release();
}

static void overflow_and_resize(void)
{
    overflow();
    block = realloc(block, size + 1);
}

static void overflow_after_shrinking(void)
{
    block = realloc(block, --size);
    overflow();
}

static void write_to_freed(void)
{
    release();
    block[size / 2] = 1;
}

static void write_to_freed_and_go_on(void)
{
    write_to_freed();
    for (int i = 0; i < 20000; i++) {
        make();
        release();
    }
}

static void behave(void)
{
    for (size_t grown = 0; grown < 300; grown++) {
        block = realloc(block, size + grown + 1);
        memset(block, 1, malloc_usable_size(block));
    }
    release();
    block = aligned_alloc(256, size);
    memset(block, 1, size);
    release();
}

/* A byte of a new block, of a zeroed one, of a part that realloc has added, and of a freed block.
 */
static void show_bytes(void)
{
    const int fresh = (unsigned char)block[size - 1];
    release();
    const int freed = (unsigned char)block[size - 1];
    block = calloc(1, size);
    const int zeroed = (unsigned char)block[size - 1];
    block = realloc(block, 4 * size);
    printf("%d %d %d %d\n", fresh, zeroed, (unsigned char)block[4 * size - 1], freed);
}

static void perturb_and_show_bytes(void)
{
    release();
    mallopt(M_PERTURB, 0x0f);
    make();
    show_bytes();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"twice", free_twice},
                {"threads", free_in_two_threads},
                {"child", free_twice_in_child},
                {"killed", free_twice_and_be_killed},
                {"last", free_twice_at_the_last},
                {"race", free_twice_at_once},
                {"failure", overflow_after_failure},
                {"discard", discard},
                {"resize-freed", resize_freed},
                {"interior", free_interior},
                {"wild", free_wild},
                {"overflow", overflow},
                {"overflow-free", overflow_and_free},
                {"overflow-resize", overflow_and_resize},
                {"overflow-shrunk", overflow_after_shrinking},
                {"late", write_to_freed},
                {"late-and-more", write_to_freed_and_go_on},
                {"behave", behave},
                {"bytes", show_bytes},
                {"mallopt", perturb_and_show_bytes}};
    if (argc < 3)
        return 2;
    size = strtoul(argv[2], NULL, 10);
    make();
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return argv[3] ? execvp(argv[3], argv + 3) : 0;
}

/* A program that counts its calls of the allocator, under a lock, and passes them on to glibc's. It
 * leaves the aligning functions alone. FIND(name) is its way to the function that it hides. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include "lose.h"

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size), __libc_free(void *block);

#define BY_SECOND_NAME(name) __libc_##name
#define BY_DLSYM(name) dlsym(RTLD_NEXT, #name)
#define BY_DLVSYM(name) dlvsym(RTLD_NEXT, #name, "GLIBC_2.2.5")
#ifndef FIND
#define FIND BY_SECOND_NAME
#endif
#define HIDDEN(name) ((__typeof__(&(name)))FIND(name))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long calls;

static void begin(void)
{
    pthread_mutex_lock(&lock);
    calls++;
}

static void *end(void *result)
{
    pthread_mutex_unlock(&lock);
    return result;
}

void *malloc(size_t size)
{
    begin();
    return end(HIDDEN(malloc)(size));
}

void *calloc(size_t count, size_t size)
{
    begin();
    return end(HIDDEN(calloc)(count, size));
}

void *realloc(void *block, size_t size)
{
    begin();
    return end(HIDDEN(realloc)(block, size));
}

void free(void *block)
{
    begin();
    HIDDEN(free)(block);
    end(NULL);
}

static void *mix_wrapped_and_plain(void *unused)
{
    void *block = NULL;
    CHECK(posix_memalign(&block, 64, 1000) == 0);
    CHECK((block = realloc(block, 2000)) && malloc_usable_size(block) >= 2000);
    free(block);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    /* The loader's blocks for a thread outlive it, and are no leak. */
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, mix_wrapped_and_plain, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    char *kept = strdup("kept");
    const long before = calls;
    for (long count = count_in(argv); count--;)
        lose(malloc(LOST_BYTES));
    CHECK(calls - before == count_in(argv) && strcmp(kept, "kept") == 0);
    free(kept);
    return 0;
}

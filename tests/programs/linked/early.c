/* A library whose constructor runs before those of a preloaded one, and whose destructor runs
 * after. Both allocate enough to need cycles, and the first also starts a thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *kept;

static void leak(void)
{
    for (int i = 0; i < 50000; i++) {
        void *block = memset(malloc(2000), 0xee, 2000);
        __asm__ volatile("" : : "r"(block) : "memory");
    }
}

static pthread_mutex_t until_exit = PTHREAD_MUTEX_INITIALIZER;
static pthread_t holder;

static void *hold_on_stack(void *unused)
{
    (void)unused;
    char *volatile text = strdup("thread");
    pthread_mutex_lock(&until_exit);
    return text;
}

__attribute__((constructor)) static void before(void)
{
    kept = strdup("constructor");
    pthread_mutex_lock(&until_exit);
    if (pthread_create(&holder, NULL, hold_on_stack, NULL) != 0)
        abort();
    leak();
}

__attribute__((destructor)) static void after(void)
{
    leak();
    for (int i = 0; i < 1000000; i++)
        if (!strdup("reused"))
            abort();
    void *text;
    pthread_mutex_unlock(&until_exit);
    if (pthread_join(holder, &text) != 0)
        abort();
    printf("%s %s\n", kept, (char *)text);
    free(kept);
}

/* Loses one block for each argument, at a stack of the shape that it names. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static NOINLINE void lose(size_t size)
{
    void *block = malloc(size);
    ESCAPE(block);
}

/* Where the compiler optimises, these leave no frame. */
static NOINLINE void passes_on(void)
{
    lose(24);
}

static NOINLINE void also_passes_on(void)
{
    lose(40);
}

static NOINLINE void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        lose(56);
    ESCAPE(depth);
}

static NOINLINE void lose_aligned(void)
{
    void *volatile block = NULL;
    if (posix_memalign((void **)&block, 64, 72) != 0)
        abort();
    block = NULL;
}

static void *in_thread(void *result)
{
    lose(88);
    return result;
}

static void on_signal(int number)
{
    lose(104);
    ESCAPE(number);
}

/* Overwrites the dead frames in which a pointer may linger. */
static NOINLINE void move_on(void)
{
    char text[16384] = "";
    snprintf(text, sizeof text, "%d %f %s", 1, 2.0, "three");
    ESCAPE(text);
}

int main(int argc, char **argv)
{
    for (char **name = argv + 1; name < argv + argc; name++) {
        pthread_t thread;
        if (strcmp(*name, "tail") == 0)
            passes_on();
        if (strcmp(*name, "other-tail") == 0)
            also_passes_on();
        if (strcmp(*name, "deep") == 0)
            descend(20);
        if (strcmp(*name, "aligned") == 0)
            lose_aligned();
        if (strcmp(*name, "thread") == 0 && pthread_create(&thread, NULL, in_thread, NULL) == 0)
            pthread_join(thread, NULL);
        if (strcmp(*name, "handler") == 0 && signal(SIGUSR1, on_signal) != SIG_ERR)
            raise(SIGUSR1);
        move_on();
    }
    return 0;
}

/* A program to ask questions of. It obeys one word a line, and answers each with its pid. */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { NOBODY = 65534 };

static void *volatile sink, *volatile list;
static volatile uintptr_t disguised;
static _Atomic bool is_in_use;

static NOINLINE void lose(void)
{
    sink = malloc(100);
    sink = NULL;
}

static NOINLINE void grow(void)
{
    for (int i = 0; i < 32768; i++) {
        void **node = malloc(1000);
        *node = list;
        list = node;
    }
}

static NOINLINE void hide(void)
{
    void **block = malloc(200);
    block[1] = malloc(201);
    disguised = ~(uintptr_t)block;
}

static NOINLINE void show(void)
{
    sink = (void *)~disguised;
}

/* The block is in use, and no register has its address. A cycle does not wait for a thread that is
 * in the kernel, so this one makes no call: each pause first gives it time to run. */
static void *use_hidden_block(void *unused)
{
    const uintptr_t offset = (uintptr_t)1 << 45, base = ~(disguised + offset);
    for (;; is_in_use = true)
        __asm__ volatile("incq (%0,%1)" : : "r"(base), "r"(offset) : "memory", "cc");
    return unused;
}

static void use(void)
{
    if (pthread_create(&(pthread_t){0}, NULL, use_hidden_block, NULL) != 0)
        abort();
    while (!is_in_use)
        sched_yield();
}

/* The child takes over. */
static void hand_over(void)
{
    if (fork() != 0)
        _exit(wait(NULL) < 0);
}

int main(void)
{
    for (char word[16]; scanf("%15s", word) == 1;) {
        if (strcmp(word, "lose") == 0)
            lose();
        if (strcmp(word, "grow") == 0)
            grow();
        if (strcmp(word, "hide") == 0)
            hide();
        if (strcmp(word, "show") == 0)
            show();
        if (strcmp(word, "use") == 0)
            use();
        if (strcmp(word, "fork") == 0)
            hand_over();
        if (strcmp(word, "drop") == 0 && setuid(NOBODY) != 0)
            return 1;
        printf("%d\n", getpid());
        fflush(stdout);
    }
    return 0;
}

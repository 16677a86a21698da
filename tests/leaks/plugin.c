/* A library that the cases load, built twice: with first_leak, and with other_leak in its place. */
#include <stdlib.h>

#ifndef LEAK
#define LEAK first_leak
#define LEAK_BYTES 333
#endif

void LEAK(void);
void keep_in_global(void);
void keep_in_thread(void);

static void *volatile global;
static _Thread_local void *volatile local;

void LEAK(void)
{
    global = malloc(LEAK_BYTES);
    global = NULL;
}

void keep_in_global(void)
{
    global = malloc(20);
}

void keep_in_thread(void)
{
    local = malloc(21);
}

/* Prints how many bytes of a coroutine's stack each of some calls takes. Each is made in a new
 * process, so that it pays for whatever is done on first use. */
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 1 << 17, PAINT = 0xa5 };

static void *volatile sink;
static char *const command[] = {"true", NULL};

static void call_malloc(void)
{
    for (int i = 0; i < 50000; i++)
        sink = malloc(1000);
    sink = malloc(50 << 20);
    sink = aligned_alloc(4096, 4096);
}

static void call_free(void)
{
    for (size_t i = 0; i < 20000; i++) {
        void **owner = malloc(i % 100 ? 100 : 1 << 20);
        *owner = malloc(10);
        free(owner);
    }
}

static void call_realloc(void)
{
    for (size_t size = 1; size < 50 << 20; size *= 2)
        sink = realloc(sink, size);
    sink = realloc(sink, 1);
}

/* No rule describes such a frame, so the unwinder runs at every allocation. */
static void call_realigned(void)
{
    _Alignas(64) char aligned[1];
    sink = aligned;
    sink = __builtin_alloca(1 + !sink);
    sink = malloc(1);
}

static void call_write(void)
{
    write(STDERR_FILENO, "", 0);
}

static void call_fork(void)
{
    if (fork() > 0) {
        wait(NULL);
        kill(getpid(), SIGKILL); /* the child goes on to measure */
    }
}

static void call_spawn(void)
{
    posix_spawnp(NULL, "./missing", NULL, NULL, command, environ);
    posix_spawn(NULL, "/bin/true", NULL, NULL, command, environ);
    wait(NULL);
}

static void call_exec(void)
{
    execv("./missing", command);
    execv("/bin/true", command);
}

static void call_exit(void)
{
    sink = malloc(1);
    sink = NULL;
    exit(0);
}

static void call_raw_exit(void)
{
    sink = malloc(1);
    sink = NULL;
    _exit(0);
}

static void call_abort(void)
{
    abort();
}

static const struct call {
    const char *name;
    void (*body)(void);
    int sharing; /* of the stack: the parent measures it if the call ends the process */
} calls[] = {
    {"malloc", call_malloc, MAP_PRIVATE},   {"free", call_free, MAP_PRIVATE},
    {"realloc", call_realloc, MAP_PRIVATE}, {"realigned", call_realigned, MAP_PRIVATE},
    {"write", call_write, MAP_PRIVATE},     {"fork", call_fork, MAP_PRIVATE},
    {"spawn", call_spawn, MAP_PRIVATE},     {"exec", call_exec, MAP_SHARED},
    {"exit", call_exit, MAP_SHARED},        {"_exit", call_raw_exit, MAP_SHARED},
    {"abort", call_abort, MAP_SHARED},
};

static void print_depth(const struct call *call, const unsigned char *stack)
{
    size_t untouched = 0;
    while (untouched < STACK_BYTES && stack[untouched] == PAINT)
        untouched++;
    dprintf(STDOUT_FILENO, "%s %zu\n", call->name, STACK_BYTES - untouched);
}

static void measure(const struct call *call)
{
    static ucontext_t outer, inner;
    unsigned char *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, call->sharing | MAP_ANONYMOUS, -1, 0);
    memset(stack, PAINT, STACK_BYTES);
    if (fork() == 0) {
        getcontext(&inner);
        inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
        inner.uc_link = &outer;
        makecontext(&inner, call->body, 0);
        swapcontext(&outer, &inner);
        print_depth(call, stack);
        _exit(0);
    }
    wait(NULL);
    if (call->sharing == MAP_SHARED)
        print_depth(call, stack);
}

int main(void)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        measure(&calls[i]);
    return 0;
}

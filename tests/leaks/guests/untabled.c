/* Loses 77 bytes in inner < middle < outer < main, for builds that lack one kind of unwind table or
 * another. With an argument, generated code stands between the first two, as if from a JIT. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define NOINLINE __attribute__((noinline))
#define BYTES(string) string, sizeof(string) - 1

/* push %rbp; mov %rsp, %rbp */
#define ENTER "\x55\x48\x89\xe5"

/* Each calls the function in %rdi. */
static const struct code {
    const char *name, *bytes;
    size_t size;
} generated[] = {
    /* call *%rdi; leave; ret */
    {"chained", BYTES(ENTER "\xff\xd7\xc9\xc3")},
    /* call 1f; leave; ret; 1: ENTER; push %rdi; push %rdi; call *8(%rsp); leave; ret */
    {"nested", BYTES(ENTER "\xe8\x02\0\0\0\xc9\xc3" ENTER "\x57\x57\xff\x54\x24\x08\xc9\xc3")},
    /* sub $0x20000, %rsp; call *%rdi; leave; ret */
    {"roomy", BYTES(ENTER "\x48\x81\xec\0\0\x02\0\xff\xd7\xc9\xc3")},
    /* push %rbp; lea 0x400000(%rsp), %rbp; call *%rdi; pop %rbp; ret */
    {"unmapped", BYTES("\x55\x48\x8d\xac\x24\0\0\x40\0\xff\xd7\x5d\xc3")},
    /* push %rbp; push %rsp; push %rsp; mov %rsp, %rbp; call *%rdi; pop %rbp (three times); ret */
    {"misleading", BYTES("\x55\x54\x54\x48\x89\xe5\xff\xd7\x5d\x5d\x5d\xc3")},
};

static void *volatile sink;

NOINLINE void inner(void)
{
    sink = malloc(77);
    sink = NULL;
}

NOINLINE void middle(void (*through)(void (*)(void)))
{
    volatile char room[200] = "";
    if (through)
        through(inner);
    else
        inner();
    room[0]++;
}

NOINLINE void outer(const char *name)
{
    void *code = NULL;
    for (size_t i = 0; name && i < sizeof generated / sizeof *generated; i++)
        if (strcmp(name, generated[i].name) == 0) {
            code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            memcpy(code, generated[i].bytes, generated[i].size);
            mprotect(code, 4096, PROT_READ | PROT_EXEC);
        }
    middle(code);
}

int main(int argc, char **argv)
{
    outer(argc > 1 ? argv[1] : NULL);
    return 0;
}

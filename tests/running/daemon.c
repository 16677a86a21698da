/* Does what daemons do, as its arguments say. Usage: daemon STEP... */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, BLOCK_BYTES = 1000, NOBODY = 65534, MOST_DESCRIPTORS = 1024 };

static char **rest;

static void require(int is_fine)
{
    if (is_fine)
        return;
    perror(rest[-1]);
    exit(2);
}

static long take_number(void)
{
    return strtol(*rest++, NULL, 10);
}

static void *fill_block(void)
{
    void *block = malloc(BLOCK_BYTES);
    require(block != NULL);
    memset(block, 1, BLOCK_BYTES);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

static __attribute__((noinline)) void leak(void)
{
    for (long count = take_number() * MIB / BLOCK_BYTES; count > 0; count--)
        fill_block();
}

/* Small blocks, which are slow to mark. */
static void keep(void)
{
    enum { LINK_BYTES = 24, LINK_SLOT_BYTES = 32 };
    static void *volatile list;
    for (long count = take_number() * MIB / LINK_SLOT_BYTES; count > 0; count--) {
        void **link = malloc(LINK_BYTES);
        require(link != NULL);
        *link = list;
        list = link;
    }
}

/* Prints its pid, and waits for a line. */
static void pause_for_line(void)
{
    char byte = 0;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    while (byte != '\n')
        if (read(STDIN_FILENO, &byte, 1) != 1)
            exit(0);
}

static void become_nobody(void)
{
    require(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

static void act_as_nobody(void)
{
    require(seteuid(NOBODY) == 0);
}

static void enter_jail(void)
{
    require(chroot(*rest++) == 0 && chdir("/") == 0);
}

static void close_each(void)
{
    for (int descriptor = STDERR_FILENO + 1; descriptor < MOST_DESCRIPTORS; descriptor++)
        close(descriptor);
}

static void close_in_bulk(void)
{
    const int own = fcntl(STDERR_FILENO, F_DUPFD, MOST_DESCRIPTORS - 2);
    require(syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0 && close(own) != 0);
    require(close_range(STDERR_FILENO + 1, ~0U, 0) == 0);
    closefrom(STDERR_FILENO + 1);
}

static void put_file_at(int first, int last)
{
    const int file = open(*rest++, O_WRONLY | O_CREAT | O_APPEND, 0644);
    for (int descriptor = first; descriptor <= last; descriptor++)
        require(dup2(file, descriptor) == descriptor);
}

static void reopen_standard_error(void)
{
    put_file_at(STDERR_FILENO, STDERR_FILENO);
}

static void take_every_descriptor(void)
{
    put_file_at(STDERR_FILENO + 1, MOST_DESCRIPTORS - 1);
    require(close(MOST_DESCRIPTORS - 8) == 0 && dup2(3, MOST_DESCRIPTORS - 8) > 0);
    require(close(3) == 0 && close(4) == 0 && close(5) == 0);
}

static void close_standard_error(void)
{
    require(close(STDERR_FILENO) == 0);
}

/* The child takes the further steps. */
static void start_worker(void)
{
    const pid_t child = fork();
    int status = 0;
    if (child == 0)
        return;
    require(waitpid(child, &status, 0) == child);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static void start_program(void)
{
    execvp(*rest, rest);
    require(0);
}

static void raise_signal(void)
{
    raise((int)take_number());
}

static void crash(void)
{
    *(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static const struct {
    const char *name;
    void (*take)(void);
} steps[] = {
    {"leak", leak},
    {"keep", keep},
    {"pause", pause_for_line},
    {"setuid", become_nobody},
    {"seteuid", act_as_nobody},
    {"chroot", enter_jail},
    {"close", close_each},
    {"close_range", close_in_bulk},
    {"reopen_stderr", reopen_standard_error},
    {"close_stderr", close_standard_error},
    {"dup2", take_every_descriptor},
    {"fork", start_worker},
    {"exec", start_program},
    {"raise", raise_signal},
    {"crash", crash},
};

int main(int argc, char **argv)
{
    for (rest = argv + 1; rest < argv + argc;) {
        const char *name = *rest++;
        size_t i = 0;
        while (i < sizeof steps / sizeof *steps && strcmp(name, steps[i].name) != 0)
            i++;
        require(i < sizeof steps / sizeof *steps);
        steps[i].take();
    }
    return 0;
}

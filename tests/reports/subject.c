/* Does what each argument names, in order, so that a test can compose the leaks and the processes
 * that it needs. */
#include <dlfcn.h>
#include <locale.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { NOBODY = 65534 };

static char **arguments;
static void *volatile kept;

static NOINLINE void **make(size_t size)
{
    void **block = calloc(1, size);
    ESCAPE(block);
    return block;
}

static inline __attribute__((always_inline)) void lose(size_t size)
{
    ESCAPE(make(size)); /* the line in lose */
}

static NOINLINE void simple(void)
{
    lose(100); /* the line in simple */
    /* the place for a second leak */
}

static NOINLINE void other(void)
{
    lose(200);
}

static NOINLINE void **make_contents(void)
{
    void **contents = make(300);
    ESCAPE(contents);
    return contents;
}

static NOINLINE void holder(void)
{
    void **box = make(16);
    *box = make_contents();
    ESCAPE(box);
}

static NOINLINE void ring(void)
{
    void **first = make(24), **second = make_contents();
    *first = second;
    *second = first;
    ESCAPE(first);
}

static void keep(void)
{
    void **box = make(16);
    *box = make_contents();
    kept = box;
}

static NOINLINE void drop(void)
{
    free(kept);
    kept = NULL;
}

static NOINLINE void copy(void)
{
    ESCAPE(strdup("seven.."));
}

static NOINLINE void send_out(void)
{
    const struct {
        int number;
        void *pointer;
    } message = {1, make(14)};
    if (write(STDOUT_FILENO, &message, sizeof message) < 0)
        abort();
}

static NOINLINE void open_stream(void)
{
    ESCAPE(fopen("/dev/null", "r"));
}

/* For these libc keeps blocks of its own. */
static void use_libc(void)
{
    setlocale(LC_ALL, "C.UTF-8");
    setenv("TZ", "UTC", 1);
    const time_t start = 0;
    ESCAPE(getpwuid(0));
    printf("%d %s\n", localtime(&start)->tm_year, strerror(-1));
    dlclose(dlopen("libm.so.6", RTLD_NOW));
}

static NOINLINE void tokenise(void)
{
    ESCAPE(strtok(strdup("a b"), " "));
}

static void run_bare_shell(void)
{
    clearenv();
    ESCAPE(system("true")); /* NOLINT(cert-env33-c) */
}

/* The child does the rest, and the parent then ends. */
static void fork_rest(void)
{
    if (fork() != 0) {
        wait(NULL);
        exit(0);
    }
}

static void spawn_rest(void)
{
    pid_t child = 0;
    posix_spawn(&child, *arguments, NULL, NULL, arguments, environ);
    exit(waitpid(child, NULL, 0) != child);
}

static void plugin(void)
{
    void *library = dlopen(*arguments++, RTLD_NOW);
    ((void (*)(void))dlsym(library, "plugin_leak"))();
    dlclose(library);
}

static void check(void)
{
    printf("%d\n", ((int (*)(void))dlsym(RTLD_DEFAULT, "__lsan_do_recoverable_leak_check"))());
    fflush(stdout);
}

static void judge(void)
{
    ((void (*)(void))dlsym(RTLD_DEFAULT, "__lsan_do_leak_check"))();
}

static void become_nobody(void)
{
    if (setuid(NOBODY) != 0)
        abort();
}

static void remove_file(void)
{
    unlink(*arguments++);
}

static void be_killed(void)
{
    raise(SIGKILL);
}

/* Writes its pid, and waits for a signal. */
static void serve(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    pause();
}

/* Overwrites the dead frames in which a pointer may linger. */
static NOINLINE void move_on(void)
{
    char text[8192] = "";
    snprintf(text, sizeof text, "%d %f %s", 1, 2.0, "three");
    ESCAPE(text);
}

#ifdef OPTIONS
const char *default_options(void) __asm__("__lsan_default_options");
const char *default_options(void)
{
    return OPTIONS;
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } actions[] = {{"simple", simple},  {"other", other},        {"holder", holder},
                   {"ring", ring},      {"keep", keep},          {"drop", drop},
                   {"copy", copy},      {"fork", fork_rest},     {"spawn", spawn_rest},
                   {"plugin", plugin},  {"check", check},        {"nobody", become_nobody},
                   {"kill", be_killed}, {"remove", remove_file}, {"serve", serve},
                   {"send", send_out},  {"open", open_stream},   {"libc", use_libc},
                   {"judge", judge},    {"tokenise", tokenise},  {"shell", run_bare_shell}};
    for (arguments = argv + 1; arguments < argv + argc;) {
        const char *name = *arguments++;
        for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
            if (strcmp(name, actions[i].name) == 0)
                actions[i].run();
        move_on();
    }
    return 0;
}

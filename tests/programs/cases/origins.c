/* Calls whose outcome depends on where, how or with which rights they are made. */
#include <linux/perf_event.h>
#include <sys/stat.h>

#include "../support/leak.h"
#include "../support/system.h"

static void *map_keyed_page(unsigned rights)
{
    const int key = pkey_alloc(0, rights);
    if (key < 0)
        skip("there are no protection keys");
    void *page = map_memory(PAGE);
    CHECK(pkey_mprotect(page, PAGE, PROT_READ | PROT_WRITE, key) == 0);
    return page;
}

CASE(call_uses_a_keyed_page)
{
    void *allowed = map_keyed_page(0), *denied = map_keyed_page(PKEY_DISABLE_WRITE);
    int ends[2];
    CHECK(pipe(ends) == 0);
    WHILE_LEAKING {
        CHECK(stat("/", allowed) == 0 && stat("/", denied) == -1 && errno == EFAULT);
        CHECK(sigprocmask(SIG_BLOCK, NULL, allowed) == 0);
        CHECK(sigprocmask(SIG_BLOCK, NULL, denied) == -1 && errno == EFAULT);
        CHECK(raw_syscall(SYS_write, ends[1], (long)denied, 64, 0) == 64);
        CHECK(raw_syscall(SYS_read, ends[0], (long)allowed, 64, 0) == 64);
        *(struct timespec *)allowed = (struct timespec){.tv_nsec = 100000};
        CHECK(raw_syscall(SYS_nanosleep, (long)allowed, 0, 0, 0) == 0);
    }
}

static int key;
static volatile int rights_in_handler;

static void note_rights(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    rights_in_handler = pkey_get(key);
}

CASE(handler_has_the_default_keys)
{
    key = pkey_alloc(0, PKEY_DISABLE_WRITE);
    if (key < 0)
        skip("there are no protection keys");
    handle_signal(SIGUSR1, note_rights, 0);
    WHILE_LEAKING {
        rights_in_handler = 0;
        CHECK(raise(SIGUSR1) == 0 && rights_in_handler == PKEY_DISABLE_ACCESS);
        CHECK(pkey_get(key) == PKEY_DISABLE_WRITE);
    }
}

extern const char program_start[] __asm__("__executable_start");

static NOINLINE int probed(int value)
{
    __asm__ volatile("" : "+r"(value));
    return value + 1;
}

/* As bpftrace sets one. From Linux 6.11 it makes a system call, whose origin the kernel checks. */
CASE(return_probe)
{
    char path[PAGE] = "", type[16] = "";
    const int file = open("/sys/bus/event_source/devices/uprobe/type", O_RDONLY);
    if (read(file, type, sizeof type - 1) <= 0)
        skip("there are no uprobes");
    CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    struct perf_event_attr probe = {.type = (uint32_t)strtoul(type, NULL, 10),
                                    .size = sizeof probe,
                                    .config = 1,
                                    .uprobe_path = (uintptr_t)path,
                                    .probe_offset = (uintptr_t)probed - (uintptr_t)program_start};
    if (syscall(SYS_perf_event_open, &probe, 0, -1, -1, 0) < 0)
        skip("setting a uprobe needs privileges");
    WHILE_LEAKING
        CHECK(probed(1) == 2);
}

static long call_as_32_bit(long number)
{
    __asm__ volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11", "memory");
    return number;
}

/* The number of getpid there is that of writev here. */
CASE(call_of_the_32_bit_interface)
{
    enum { GETPID_32 = 20 };
    const pid_t child = fork_checked();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        _exit(call_as_32_bit(GETPID_32) != getpid());
    }
    if (wait_status(child) != 0)
        skip("the kernel has no 32-bit interface");
    WHILE_LEAKING {
        CHECK(call_as_32_bit(GETPID_32) == getpid());
        CHECK(stat("/", cold_buffer()) == 0);
    }
}

/* The kernel ignores the upper half of a number. */
CASE(odd_numbers)
{
    enum { UNASSIGNED = 1000 };
    const long upper = 1L << 32;
    const uint64_t fault = 1 << (SIGSEGV - 1);
    WHILE_LEAKING {
        CHECK(raw_syscall(UNASSIGNED, 0, 0, 0, 0) == -ENOSYS && raw_syscall(-1, 0, 0, 0, 0) < 0);
        CHECK(syscall(upper | SYS_rt_sigprocmask, SIG_BLOCK, &fault, NULL, sizeof fault) == 0);
        write_to_ballast();
        CHECK(signal_is_blocked(SIGSEGV) && usleep(1000) == 0);
    }
}

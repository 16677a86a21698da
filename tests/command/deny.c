/* Runs a command under a seccomp filter that takes facilities away.
 * usage: deny fail|kill [dispatch|userfaultfd|scan]... -- COMMAND... */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_SKIP = 77 };

/* A call is denied if its argument at `position`, under `mask`, equals `value`. */
static const struct rule {
    const char *name;
    uint32_t call, position, mask, value;
} rules[] = {
    {"dispatch", SYS_prctl, 0, UINT32_MAX, PR_SET_SYSCALL_USER_DISPATCH},
    {"userfaultfd", SYS_userfaultfd, 0, 0, 0},
    {"scan", SYS_ioctl, 1, UINT16_MAX, _IO('f', 16)},
};

static const struct rule *find_rule(const char *name)
{
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (strcmp(rules[i].name, name) == 0)
            return &rules[i];
    return NULL;
}

static bool install(const struct rule *rule, uint32_t action)
{
    uint32_t argument = (uint32_t)offsetof(struct seccomp_data, args) + 8 * rule->position;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, argument),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, rule->mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_USAGE;
    uint32_t action =
        strcmp(argv[1], "kill") == 0 ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
    for (argv += 2; *argv && strcmp(*argv, "--") != 0; argv++) {
        const struct rule *rule = find_rule(*argv);
        if (!rule)
            return EXIT_USAGE;
        if (!install(rule, action)) {
            perror("deny: seccomp");
            return EXIT_SKIP;
        }
    }
    if (!argv[0] || !argv[1])
        return EXIT_USAGE;
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return EXIT_USAGE;
}

#include "filter.h"

#include <ctype.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "case.h"

#define ARGUMENT(index) ((uint32_t)offsetof(struct seccomp_data, args[index]))

/* A call is denied if the low word at `offset`, under `mask`, is `value`. */
static const struct rule {
    const char *facility;
    uint32_t call, offset, mask, value;
} rules[] = {
    {"dispatch", SYS_prctl, ARGUMENT(0), UINT32_MAX, PR_SET_SYSCALL_USER_DISPATCH},
    {"create", SYS_openat, ARGUMENT(2), O_CREAT, O_CREAT},
    {"executable", SYS_mprotect, ARGUMENT(2), PROT_EXEC, PROT_EXEC},
    {"scan", SYS_ioctl, ARGUMENT(1), UINT16_MAX, _IO('f', 16)}, /* PAGEMAP_SCAN */
    {"unprotect", SYS_mprotect, ARGUMENT(2), PROT_WRITE, PROT_WRITE},
    {"clone", .call = SYS_clone},
    {"clone", .call = SYS_clone3},
    {"futex", .call = SYS_futex},
    {"ioctl", .call = SYS_ioctl},
    {"madvise", .call = SYS_madvise},
    {"membarrier", .call = SYS_membarrier},
    {"mprotect", .call = SYS_mprotect},
    {"peek", .call = SYS_process_vm_readv},
    {"reboot", .call = SYS_reboot},
    {"sigqueue", .call = SYS_rt_tgsigqueueinfo},
    {"unshare", .call = SYS_unshare},
    {"unshare", .call = SYS_close_range},
    {"userfaultfd", .call = SYS_userfaultfd},
    {"wait4", .call = SYS_wait4},
    {"waitid", .call = SYS_waitid},
};

static const struct {
    const char *name;
    uint32_t result;
} actions[] = {
    {"errno", SECCOMP_RET_ERRNO | EPERM},
    {"kill", SECCOMP_RET_KILL_PROCESS},
    {"kill-thread", SECCOMP_RET_KILL_THREAD},
    {"trap", SECCOMP_RET_TRAP},
};

static void emit(struct filter *filter, uint16_t code, uint32_t operand)
{
    if (filter->length == COUNT_OF(filter->code))
        abort();
    filter->code[filter->length++] = (struct sock_filter){.code = code, .k = operand};
}

static void skip_unless_equal(struct filter *filter, uint32_t value, uint8_t instructions)
{
    emit(filter, BPF_JMP | BPF_JEQ | BPF_K, value);
    filter->code[filter->length - 1].jf = instructions;
}

static void add_rule(struct filter *filter, const struct rule *rule, uint32_t result)
{
    emit(filter, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    skip_unless_equal(filter, rule->call, 4);
    emit(filter, BPF_LD | BPF_W | BPF_ABS, rule->offset);
    emit(filter, BPF_ALU | BPF_AND | BPF_K, rule->mask);
    skip_unless_equal(filter, rule->value, 1);
    emit(filter, BPF_RET | BPF_K, result);
}

static bool add_facility(struct filter *filter, const char *name, size_t length, uint32_t result)
{
    unsigned short before = filter->length;
    if (isdigit((unsigned char)*name))
        add_rule(filter, &(struct rule){.call = (uint32_t)strtoul(name, NULL, 10)}, result);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (strlen(rules[i].facility) == length && strncmp(rules[i].facility, name, length) == 0)
            add_rule(filter, &rules[i], result);
    return filter->length > before;
}

bool filter_deny(struct filter *filter, const char *facilities, const char *action)
{
    size_t chosen = 0;
    while (strcmp(actions[chosen].name, action) != 0)
        if (++chosen == COUNT_OF(actions))
            return false;
    filter->length = 0;
    for (const char *name = facilities; *name; name += strspn(name, "+")) {
        size_t length = strcspn(name, "+");
        if (!add_facility(filter, name, length, actions[chosen].result))
            return false;
        name += length;
    }
    emit(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return true;
}

void filter_allow_only(struct filter *filter, const int *calls, size_t count)
{
    filter->length = 0;
    emit(filter, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < count; i++) {
        skip_unless_equal(filter, (uint32_t)calls[i], 1);
        emit(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    emit(filter, BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
}

bool filter_install(struct filter *filter, unsigned flags)
{
    struct sock_fprog program = {filter->length, filter->code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0)
        return false;
    if (flags)
        return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0;
    return prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) == 0;
}

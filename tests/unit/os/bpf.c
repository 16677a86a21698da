/* The interpreter of seccomp filters, against the kernel's own verdicts on random programs. */
#include <linux/audit.h>
#include <string.h>
#include <sys/prctl.h>

#include "../support/random.h"
#include "../support/tap.h"

#include "arch/call.h"
#include "base/compiler.h"
#include "os/bpf.h"

enum { PROGRAMS = 120, BODY_LENGTH = 24, CALLS = 16, CELLS = 3 };

#define FIELD(name) ((uint32_t)offsetof(struct seccomp_data, name))
#define PICK(...) \
    ((const uint32_t[]){__VA_ARGS__}[random_below(&dice, COUNT_OF(((uint32_t[]){__VA_ARGS__})))])

static struct random dice;
static struct sock_filter code[2 * BODY_LENGTH];
static unsigned short length;

static void emit(uint32_t operation, uint32_t constant)
{
    CHECK(length < COUNT_OF(code));
    code[length++] = (struct sock_filter){.code = (uint16_t)operation, .k = constant};
}

/* Often small, so that comparisons come out equal. */
static uint32_t random_value(void)
{
    return (uint32_t)random_word(&dice) >> PICK(0, 0, 30, 31);
}

static void emit_calculation(void)
{
    const uint32_t operation = PICK(BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_AND, BPF_OR, BPF_XOR,
                                    BPF_LSH, BPF_RSH, BPF_NEG);
    if (operation == BPF_NEG)
        emit(BPF_ALU | operation, 0);
    else if (operation == BPF_DIV)
        emit(BPF_ALU | operation, random_value() | 1);
    else
        emit(BPF_ALU | operation | PICK(BPF_K, BPF_X),
             random_value() & (operation == BPF_LSH || operation == BPF_RSH ? 31 : UINT32_MAX));
}

static void emit_jump(size_t farthest)
{
    const uint32_t test = PICK(BPF_JA, BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET);
    const size_t distances = farthest < 3 ? farthest + 1 : 4;
    if (test == BPF_JA) {
        emit(BPF_JMP | test, (uint32_t)random_below(&dice, distances));
        return;
    }
    emit(BPF_JMP | test | PICK(BPF_K, BPF_X), random_value());
    code[length - 1].jt = (uint8_t)random_below(&dice, distances);
    code[length - 1].jf = (uint8_t)random_below(&dice, distances);
}

static void emit_move(void)
{
    const uint32_t operation =
        PICK(BPF_LD | BPF_ABS, BPF_LD | BPF_ABS, BPF_LD | BPF_IMM, BPF_LD | BPF_MEM,
             BPF_LD | BPF_LEN, BPF_LDX | BPF_IMM, BPF_LDX | BPF_MEM, BPF_LDX | BPF_LEN, BPF_ST,
             BPF_STX, BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA);
    if (operation == (BPF_LD | BPF_ABS))
        emit(operation,
             PICK(FIELD(nr), FIELD(arch), FIELD(args[1]), FIELD(args[2]) + 4, FIELD(args[5]) + 4));
    else if (operation == (BPF_LD | BPF_IMM) || operation == (BPF_LDX | BPF_IMM))
        emit(operation, random_value());
    else
        emit(operation, (uint32_t)random_below(&dice, CELLS));
}

static void allow_unless(uint32_t field, uint32_t value)
{
    emit(BPF_LD | BPF_ABS, field);
    emit(BPF_JMP | BPF_JEQ, value);
    code[length - 1].jt = 1;
    emit(BPF_RET, SECCOMP_RET_ALLOW);
}

/* It answers getppid, if the first argument is `name`, with an errno that is a hash of both
 * registers. */
static void make_program(uint32_t name)
{
    length = 0;
    allow_unless(FIELD(nr), SYS_getppid);
    allow_unless(FIELD(args[0]), name);
    for (uint32_t cell = 0; cell < CELLS; cell++) {
        emit(BPF_LD | BPF_ABS, FIELD(args[3]) + 4 * cell);
        emit(BPF_ST, cell);
    }
    for (size_t left = BODY_LENGTH; left--;) {
        const size_t kind = random_below(&dice, 5);
        if (kind == 0)
            emit_jump(left);
        else if (kind < 3)
            emit_move();
        else
            emit_calculation();
    }
    emit(BPF_ALU | BPF_MUL, 0x9e3779b1);
    emit(BPF_ALU | BPF_ADD | BPF_X, 0);
    emit(BPF_ALU | BPF_MUL, 0x9e3779b1);
    emit(BPF_ALU | BPF_RSH, 21);
    emit(BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO);
    emit(BPF_RET | BPF_A, 0);
}

static void agrees_with_the_kernel(void)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 || prctl(PR_GET_SECCOMP) < 0)
        skip("the kernel has no seccomp");
    for (uint32_t name = 0; name < PROGRAMS; name++) {
        make_program(name);
        CHECK(prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER,
                    &(struct sock_fprog){length, code}) == 0);
        for (int i = 0; i < CALLS; i++) {
            struct system_call call = {SYS_getppid, {name}};
            struct seccomp_data data = {.nr = SYS_getppid, .arch = AUDIT_ARCH_X86_64};
            for (size_t argument = 1; argument < SYSTEM_CALL_ARGUMENTS; argument++)
                call.arguments[argument] = (uint64_t)random_value() << 32 | random_value();
            memcpy(data.args, call.arguments, sizeof data.args);
            CHECK_EQUAL(bpf_run(code, length, &data), SECCOMP_RET_ERRNO | -os_perform(&call));
        }
    }
}

static uint32_t verdict_of_division(uint32_t divisor)
{
    length = 0;
    emit(BPF_LD | BPF_IMM, 91);
    emit(BPF_LDX | BPF_IMM, divisor);
    emit(BPF_ALU | BPF_DIV | BPF_X, 0);
    emit(BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO);
    emit(BPF_RET | BPF_A, 0);
    return bpf_run(code, length, &(struct seccomp_data){0});
}

static void division_by_the_index(void)
{
    CHECK_EQUAL(verdict_of_division(7), SECCOMP_RET_ERRNO | 13);
    CHECK_EQUAL(verdict_of_division(0), SECCOMP_RET_KILL_THREAD);
}

/* Our copy of a filter is consulted before the kernel has judged the original. */
static void invalid_code(void)
{
    const struct seccomp_data data = {0};
    CHECK_EQUAL(bpf_run(code, 0, &data), SECCOMP_RET_KILL_PROCESS);
    emit(BPF_LD | BPF_ABS, UINT32_MAX - 1);
    emit(BPF_ST, UINT32_MAX);
    emit(BPF_LDX | BPF_MEM, UINT32_MAX);
    emit(BPF_JMP | BPF_JA, UINT32_MAX);
    emit(BPF_RET, SECCOMP_RET_ALLOW);
    CHECK_EQUAL(bpf_run(code, length, &data), SECCOMP_RET_KILL_PROCESS);
}

int main(void)
{
    for (unsigned seed = 1; seed <= 4; seed++) {
        dice = random_seeded(seed);
        test(agrees_with_the_kernel, "random filters give the kernel's verdicts, seed %u", seed);
    }
    test(division_by_the_index, "division by the index register works, and by zero kills");
    test(invalid_code, "code that the kernel would refuse stays in bounds, and allows nothing");
    return tests_done();
}

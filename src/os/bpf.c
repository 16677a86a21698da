#include "os/bpf.h"

#include <stdbool.h>
#include <string.h>

struct machine {
    uint32_t accumulator, index, memory[BPF_MEMWORDS];
};

static uint32_t load(const struct machine *machine, struct sock_filter instruction,
                     const struct seccomp_data *call)
{
    uint32_t word = 0;
    switch (BPF_MODE(instruction.code)) {
    case BPF_ABS:
        if (instruction.k <= sizeof *call - sizeof word)
            memcpy(&word, (const char *)call + instruction.k, sizeof word);
        return word;
    case BPF_MEM:
        return machine->memory[instruction.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof *call;
    default:
        return instruction.k;
    }
}

static uint32_t calculate(unsigned operation, uint32_t left, uint32_t right)
{
    switch (operation) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return right ? left / right : 0;
    case BPF_AND:
        return left & right;
    case BPF_OR:
        return left | right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    default:
        return -left;
    }
}

static size_t distance(struct sock_filter jump, uint32_t left, uint32_t right)
{
    const unsigned test = BPF_OP(jump.code);
    if (test == BPF_JA)
        return jump.k;
    const bool holds = test == BPF_JEQ   ? left == right
                       : test == BPF_JGT ? left > right
                       : test == BPF_JGE ? left >= right
                                         : (left & right) != 0;
    return holds ? jump.jt : jump.jf;
}

uint32_t bpf_run(const struct sock_filter *code, size_t length, const struct seccomp_data *call)
{
    struct machine machine = {0};
    for (size_t next = 0; next < length; next++) {
        const struct sock_filter instruction = code[next];
        const unsigned class = BPF_CLASS(instruction.code), operation = BPF_OP(instruction.code);
        const uint32_t operand = BPF_SRC(instruction.code) == BPF_X ? machine.index : instruction.k;
        switch (class) {
        case BPF_LD:
            machine.accumulator = load(&machine, instruction, call);
            break;
        case BPF_LDX:
            machine.index = load(&machine, instruction, call);
            break;
        case BPF_ST:
        case BPF_STX:
            machine.memory[instruction.k % BPF_MEMWORDS] =
                class == BPF_ST ? machine.accumulator : machine.index;
            break;
        case BPF_ALU:
            if (operation == BPF_DIV && operand == 0)
                return SECCOMP_RET_KILL_THREAD;
            machine.accumulator = calculate(operation, machine.accumulator, operand);
            break;
        case BPF_JMP:
            next += distance(instruction, machine.accumulator, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(instruction.code) == BPF_A ? machine.accumulator : instruction.k;
        default:
            if (BPF_MISCOP(instruction.code) == BPF_TAX)
                machine.index = machine.accumulator;
            else
                machine.accumulator = machine.index;
        }
    }
    return SECCOMP_RET_KILL_PROCESS;
}

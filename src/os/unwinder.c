#include "os/unwinder.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind-x86_64.h>
#include <string.h>

#include "os/module.h"
#include "os/peek.h"
#include "os/sandbox.h"

#define LIBRARY "libunwind-x86_64.so.8"
#define NAME_OF(symbol) #symbol
#define LOOK_UP(library, field, symbol) (libunwind.field = dlsym(library, NAME_OF(symbol)))

#define LARGEST_FRAME (512 * MIB)
enum { WORD = sizeof(uintptr_t), MOST_FRONTIER_STEPS = 32 };

static struct {
    unw_addr_space_t space;
    __typeof__(&unw_create_addr_space) create_space;
    __typeof__(&unw_set_caching_policy) set_caching;
    __typeof__(&unw_init_remote) start;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_register;
    __typeof__(&unw_get_save_loc) get_saved_place;
    __typeof__(&unw_get_proc_info) get_function;
    __typeof__(&unw_is_signal_frame) left_signal_frame;
    int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);
} libunwind;

struct registers {
    unw_word_t of[UNW_X86_64_RIP + 1];
};

static const int preserved[] = {UNW_X86_64_RBX, UNW_X86_64_RBP, UNW_X86_64_R12,
                                UNW_X86_64_R13, UNW_X86_64_R14, UNW_X86_64_R15};

/* As linkers write .eh_frame_hdr: these encodings, and then a sorted table of pairs. */
struct unwind_table {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
};

static int find_function(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *function,
                         int needs_rules, void *registers)
{
    enum { UNSIGNED_4 = 0x03, RELATIVE_SIGNED_4 = 0x3b };
    struct module module;
    if (!module_find(address, &module) || !module.unwind_table)
        return -UNW_ENOINFO;
    const struct unwind_table *table = (const struct unwind_table *)module.unwind_table;
    if (table->count_encoding != UNSIGNED_4 || table->entry_encoding != RELATIVE_SIGNED_4)
        return -UNW_ENOINFO;
    unw_dyn_info_t description = {.start_ip = module.range.start,
                                  .end_ip = module.range.end,
                                  .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                                  .u.rti = {.segbase = module.unwind_table,
                                            .table_len = table->count,
                                            .table_data = (unw_word_t)(table + 1)}};
    return libunwind.search_table(space, address, &description, function, needs_rules, registers);
}

static void forget_function(unw_addr_space_t space, unw_proc_info_t *function, void *registers)
{
    (void)space, (void)function, (void)registers;
}

static int find_generated_code(unw_addr_space_t space, unw_word_t *list, void *registers)
{
    (void)space, (void)registers;
    *list = 0;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes,
                         void *registers)
{
    (void)space, (void)registers;
    return !writes && address >= PAGE_BYTES && os_peek_word(address, value) ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int writes, void *data)
{
    (void)space;
    const struct registers *registers = data;
    if (writes || (size_t)number >= COUNT_OF(registers->of))
        return -UNW_EBADREG;
    *value = registers->of[number];
    return 0;
}

/* Before version 1.8 it opens a pipe as it starts, for the accessor that ours replaces. */
static void create_space(void)
{
    unw_accessors_t accessors = {.find_proc_info = find_function,
                                 .put_unwind_info = forget_function,
                                 .get_dyn_info_list_addr = find_generated_code,
                                 .access_mem = access_memory,
                                 .access_reg = access_register};
    int lowest_free[2] = {-1, -1};
    os_syscall(SYS_pipe2, lowest_free, O_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(lowest_free); i++)
        os_syscall(SYS_close, lowest_free[i]);

    libunwind.space = libunwind.create_space(&accessors, 0);
    if (libunwind.space)
        libunwind.set_caching(libunwind.space, UNW_CACHE_NONE);

    for (size_t i = 0; i < COUNT_OF(lowest_free); i++)
        if (os_syscall(SYS_fcntl, lowest_free[i], F_GETPIPE_SZ) > 0)
            os_syscall(SYS_close, lowest_free[i]);
}

bool unwinder_load(void)
{
    /* libunwind makes these calls as it starts. */
    if (!sandbox_allows(SYSTEM_CALL(SYS_pipe2, NULL, O_CLOEXEC | O_NONBLOCK)) ||
        !sandbox_allows(SYSTEM_CALL(SYS_mincore)))
        return false;
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (library && LOOK_UP(library, create_space, unw_create_addr_space) &&
        LOOK_UP(library, set_caching, unw_set_caching_policy) &&
        LOOK_UP(library, start, unw_init_remote) && LOOK_UP(library, step, unw_step) &&
        LOOK_UP(library, get_register, unw_get_reg) &&
        LOOK_UP(library, get_saved_place, unw_get_save_loc) &&
        LOOK_UP(library, get_function, unw_get_proc_info) &&
        LOOK_UP(library, left_signal_frame, unw_is_signal_frame) &&
        LOOK_UP(library, search_table, UNW_OBJ(dwarf_search_unwind_table)))
        create_space();
    else
        dlerror(); /* the program would find it */
    return libunwind.space;
}

static uintptr_t register_of(unw_cursor_t *cursor, int number)
{
    unw_word_t value = 0;
    libunwind.get_register(cursor, number, &value);
    return value;
}

struct step {
    struct frame caller;
    uintptr_t frame_pointer_place; /* where the caller's was saved, or 0 */
    bool is_plain_call;
};

/* The byte before a return address is in the call, even if that is its function's last. */
static bool take_step(struct frame frame, struct step *step)
{
    struct registers registers = {{[UNW_X86_64_RIP] = frame.return_address - 1,
                                   [UNW_X86_64_RSP] = frame.stack_pointer,
                                   [UNW_X86_64_RBP] = frame.frame_pointer}};
    unw_cursor_t cursor;
    if (libunwind.start(&cursor, libunwind.space, &registers) != 0 || libunwind.step(&cursor) <= 0)
        return false;
    const bool was_interrupted = libunwind.left_signal_frame(&cursor) > 0;
    unw_save_loc_t place = {0};
    libunwind.get_saved_place(&cursor, UNW_X86_64_RBP, &place);
    step->frame_pointer_place = place.type == UNW_SLT_MEMORY ? place.u.addr : 0;
    step->caller =
        (struct frame){register_of(&cursor, UNW_REG_IP) + was_interrupted,
                       register_of(&cursor, UNW_REG_SP), register_of(&cursor, UNW_X86_64_RBP)};

    const uintptr_t top = step->caller.stack_pointer;
    uintptr_t pushed = 0;
    step->is_plain_call = !was_interrupted && top > frame.stack_pointer &&
                          top - frame.stack_pointer < LARGEST_FRAME &&
                          os_peek_word(top - WORD, &pushed) &&
                          pushed == step->caller.return_address;
    return was_interrupted || top > frame.stack_pointer;
}

/* A step that succeeds without the frame pointer cannot depend on it. */
struct frame_rule unwinder_learn(const struct frame *frame)
{
    struct step step;
    if (take_step((struct frame){frame->return_address, frame->stack_pointer, 0}, &step) &&
        step.is_plain_call) {
        const uintptr_t top = step.caller.stack_pointer;
        const size_t depth = step.frame_pointer_place ? top - step.frame_pointer_place : 0;
        if (depth <= UINT16_MAX)
            return (struct frame_rule){RULE_FIXED_SIZE, (top - frame->stack_pointer) & (GIB - 1),
                                       (uint16_t)depth};
    }
    if (!take_step(*frame, &step))
        return (struct frame_rule){.kind = RULE_OUTERMOST};
    const bool is_chained = step.is_plain_call &&
                            step.frame_pointer_place == frame->frame_pointer &&
                            step.caller.stack_pointer == frame->frame_pointer + 2 * WORD;
    return (struct frame_rule){.kind = is_chained ? RULE_FRAME_POINTER : RULE_IRREGULAR};
}

bool unwinder_step(struct frame *frame)
{
    struct step step;
    if (!take_step(*frame, &step))
        return false;
    *frame = step.caller;
    return true;
}

static struct frontier frontier_at(unw_cursor_t *cursor)
{
    struct frontier frontier = {.stack_pointer = register_of(cursor, UNW_REG_SP)};
    for (size_t i = 0; i < COUNT_OF(preserved); i++)
        frontier.registers[i] = register_of(cursor, preserved[i]);
    return frontier;
}

static bool is_ending(unw_cursor_t *cursor, const struct way_out *way)
{
    unw_proc_info_t current;
    if (libunwind.get_function(cursor, &current) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(way->functions); i++)
        if (way->functions[i] == current.start_ip)
            return true;
    return false;
}

struct frontier unwinder_find_frontier(const struct way_out *way, bool or_our_caller)
{
    struct registers registers = {0};
    __asm__ volatile("mov %%rbx, 3*8(%0); mov %%rbp, 6*8(%0); mov %%rsp, 7*8(%0)\n"
                     "mov %%r12, 12*8(%0); mov %%r13, 13*8(%0); mov %%r14, 14*8(%0)\n"
                     "mov %%r15, 15*8(%0); lea 0(%%rip), %%rax; mov %%rax, 16*8(%0)"
                     :
                     : "D"(registers.of)
                     : "rax", "memory");
    struct frontier frontier = {0};
    unw_cursor_t cursor;
    if (libunwind.start(&cursor, libunwind.space, &registers) != 0)
        return frontier;
    bool called_an_ending = false;
    for (int steps = 0; steps < MOST_FRONTIER_STEPS && libunwind.step(&cursor) > 0; steps++) {
        const uintptr_t address = register_of(&cursor, UNW_REG_IP);
        const bool is_own = range_contains(way->own_code, address);
        if (called_an_ending || (or_our_caller && !is_own && !frontier.stack_pointer))
            frontier = frontier_at(&cursor);
        if (!is_own && !range_contains(way->libc, address))
            break;
        called_an_ending = is_ending(&cursor, way);
    }
    return frontier;
}

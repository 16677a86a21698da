/* Each kind of root, on and then off: the block must survive while that root alone points to it,
 * and must go once the root does not, which shows that nothing else was keeping it. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../support/stepper.h"

#include "roots/entrusted.h"
#include "signals/actions.h"
#include "start/startup.h"

/* Makes the root hold `value`. It is first given a block, and then NOTHING. */
typedef void (*root_setter)(struct handle value);

static void in_data(struct handle value)
{
    static void *word = &word;
    store(hide(&word), value);
}

static void in_bss(struct handle value)
{
    static void *words[1 << 20];
    store(hide(&words[COUNT_OF(words) / 2]), value);
}

static void in_tls(struct handle value)
{
    static _Thread_local void *word;
    store(hide(&word), value);
}

static struct handle stack_word;

static void on_stack(struct handle value)
{
    store(stack_word, value);
}

/* Where a stack that the program has switched away from may lie. The main stack grows to there
 * without a system call. */
static NOINLINE void below_stack_pointer(struct handle value)
{
    void *words[MIB / sizeof(void *)];
    store(hide(words), value);
}

static void in_break(struct handle value)
{
    static char *pages;
    if (!pages)
        pages = sbrk(2 * PAGE_BYTES);
    CHECK(pages != (void *)-1);
    store(hide(pages + PAGE_BYTES), value);
}

static void in_libc_heap(struct handle value)
{
    static void **word;
    if (!word)
        word = malloc(MIB);
    CHECK(word);
    store(hide(word), value);
}

static void in_mapping(struct handle value, int flags, int protection)
{
    static void *page;
    if (!page)
        page = mmap(NULL, PAGE_BYTES, PROT_NONE, flags | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED && mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE) == 0);
    store(hide(page), value);
    CHECK(mprotect(page, PAGE_BYTES, protection) == 0);
}

static void in_private_mapping(struct handle value)
{
    in_mapping(value, MAP_PRIVATE, PROT_READ | PROT_WRITE);
}

static void in_shared_mapping(struct handle value)
{
    in_mapping(value, MAP_SHARED, PROT_READ | PROT_WRITE);
}

static void in_read_only_mapping(struct handle value)
{
    in_mapping(value, MAP_PRIVATE, PROT_READ);
}

static void in_sealed_mapping(struct handle value)
{
    in_mapping(value, MAP_PRIVATE, PROT_NONE);
}

/* Of a large private one, only the pages that were written are read. */
static void in_file(struct handle value, int flags)
{
    static char *pages;
    if (!pages) {
        const int file =
            flags == MAP_PRIVATE ? open("/proc/self/exe", O_RDONLY) : memfd_create("root", 0);
        CHECK(file >= 0 && (flags == MAP_PRIVATE || ftruncate(file, MIB) == 0));
        pages = mmap(NULL, MIB, PROT_READ | PROT_WRITE, flags, file, 0);
    }
    CHECK(pages != MAP_FAILED);
    store(hide(pages + PAGE_BYTES), value);
}

static void in_private_file(struct handle value)
{
    in_file(value, MAP_PRIVATE);
}

/* The word reaches the file, and so a page that the private mapping has never written. */
static void in_snapshot(struct handle value)
{
    static char *pages;
    static int file;
    if (!pages) {
        file = memfd_create("root", 0);
        CHECK(file >= 0 && ftruncate(file, MIB) == 0);
    }
    pages = mmap(pages, MIB, PROT_READ | PROT_WRITE, MAP_SHARED | (pages ? MAP_FIXED : 0), file, 0);
    CHECK(pages != MAP_FAILED);
    store(hide(pages + MIB / 2), value);
    CHECK(mmap(pages, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file, 0) == pages);
}

static void in_shared_file(struct handle value)
{
    in_file(value, MAP_SHARED);
}

static NOINLINE void in_epoll_data(struct handle value)
{
    entrusted_to_epoll(3, 4, false, (uintptr_t)reveal(value));
}

static NOINLINE void in_message(struct handle value)
{
    static struct handle sent;
    if (same(value, NOTHING))
        entrusted_receive((uintptr_t)reveal(sent));
    else
        entrusted_send((uintptr_t)reveal(sent = value));
}

/* The roots of a second thread. It watches `asked`, and copies it to `answered` once its root holds
 * that value. It registers first, or a signal would leave a copy of its registers on its stack. */

static _Atomic uintptr_t asked = UINTPTR_MAX, answered = UINTPTR_MAX;

static void ask_thread(void *(*body)(void *), struct handle value)
{
    static pthread_t thread;
    if (!thread)
        CHECK(pthread_create(&thread, NULL, body, NULL) == 0);
    asked = value.complement;
    while (answered != asked)
        sched_yield();
}

/* `take` turns the complement in rax into the address, wherever that is to be. */
#define HOLD_FOREVER(take, ...)                                                        \
    CHECK(library_enter());                                                            \
    __asm__ volatile("1: mov %[asked], %%rdx; mov %%rdx, %%rax; not %%rax\n" take "\n" \
                     "xor %%eax, %%eax; mov %%rdx, %[answered]\n"                      \
                     "2: pause; cmp %[asked], %%rdx; je 2b; jmp 1b"                    \
                     : [answered] "=m"(answered)                                       \
                     : [asked] "m"(asked)                                              \
                     : "rax", "rdx", __VA_ARGS__)

static void *hold_in_register(void *unused)
{
    HOLD_FOREVER("mov %%rax, %%r11", "r11");
    return unused;
}

static void *hold_in_vector_register(void *unused)
{
    HOLD_FOREVER("movq %%rax, %%xmm15; pslldq $8, %%xmm15", "xmm15");
    return unused;
}

static void *hold_in_red_zone(void *unused)
{
    HOLD_FOREVER("mov %%rax, -128(%%rsp)", "memory");
    return unused;
}

static void in_register(struct handle value)
{
    ask_thread(hold_in_register, value);
}

static void in_vector_register(struct handle value)
{
    ask_thread(hold_in_vector_register, value);
}

static void in_red_zone(struct handle value)
{
    ask_thread(hold_in_red_zone, value);
}

static const struct kind {
    const char *name;
    root_setter set;
} kinds[] =
    {
        {"initialised data", in_data},
        {"bss", in_bss},
        {"thread-local storage", in_tls},
        {"the stack", on_stack},
        {"the stack, far below its pointer", below_stack_pointer},
        {"memory from sbrk", in_break},
        {"glibc's own heap", in_libc_heap},
        {"a private mapping", in_private_mapping},
        {"a shared mapping", in_shared_mapping},
        {"a mapping that was made read-only", in_read_only_mapping},
        {"a mapping that was made inaccessible", in_sealed_mapping},
        {"a private mapping of a file", in_private_file},
        {"a private mapping of what was shared", in_snapshot},
        {"a shared mapping of a file", in_shared_file},
        {"a word that the kernel keeps", in_epoll_data},
        {"a message on its way", in_message},
        {"another thread's register", in_register},
        {"another thread's vector register", in_vector_register},
        {"another thread's red zone", in_red_zone},
},
  *kind;

/* The root comes into being after the survey of the mappings and the concurrent scan. */
static void on_and_off(void)
{
    void *volatile word = NULL;
    stack_word = hide(&word);
    start_collector("");
    const struct handle block = new_block(1);
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    CHECK_EQUAL(colour_of(block), WHITE);
    kind->set(block);
    STEP(FINISH);
    STEP(END);
    CHECK(is_allocated(block));

    STEP(WHOLE_CYCLE);
    CHECK(is_allocated(block));

    kind->set(NOTHING);
    STEP(WHOLE_CYCLE);
    CHECK(!is_allocated(block));
}

static NOINLINE void fault_too_late(struct handle block)
{
    thread_begin_busy(current_thread);
    CHECK(barrier_take_fault((uintptr_t)reveal(block)));
    thread_end_busy(current_thread);
}

/* The barrier remembers a fault on a page that was open by the time that it looked. */
static void late_fault(void)
{
    static void *root;
    start_collector("");
    const struct handle block = new_block(24);
    store(hide(&root), block);
    STEP(WHOLE_CYCLE);
    fault_too_late(block);
    store(hide(&root), NOTHING);
    STEP(WHOLE_CYCLE);
    CHECK(!is_allocated(block));
}

static void collect_in_handler(int number)
{
    (void)number;
    STEP(WHOLE_CYCLE);
}

static void fault_in_a_later_frame(void)
{
    static void *root;
    start_collector("");
    CHECK(sigaction(SIGTRAP, &(struct sigaction){.sa_handler = collect_in_handler}, NULL) == 0);
    actions_reroute();
    const struct handle block = new_block(MIB), place = offset_by(block, 2 * PAGE_BYTES);
    store(hide(&root), block);
    STEP(BEGIN);
    CHECK(is_clean(place));
    store(place, NOTHING);
    STEP(FINISH);
    STEP(END);
    store(hide(&root), NOTHING);
    scrub();
    __asm__ volatile("int3" ::: "memory");
    CHECK(!is_allocated(block));
}

int main(void)
{
    test(late_fault, "the place of a fault is no root");
    test(fault_in_a_later_frame, "nor is it in the frame of a later signal");
    for (kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        test_each_barrier(on_and_off, kind->name);
    return tests_done();
}

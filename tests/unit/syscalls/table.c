/* The table of system calls, and the walk over what a call carries. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "../support/tap.h"

#include "base/text.h"
#include "buffers/look.h"
#include "start/startup.h"
#include "syscalls/table.h"

static void every_call_of_the_kernel_has_a_row(void)
{
    /* NOLINTNEXTLINE(cert-env33-c): only the compiler knows where its headers are. */
    FILE *macros = popen("echo '#include <asm/unistd.h>' | cc -dM -E -", "r");
    CHECK(macros);
    size_t calls = 0, missing = 0;
    for (char line[256]; fgets(line, sizeof line, macros);) {
        if (strncmp(line, "#define __NR_", strlen("#define __NR_")) != 0)
            continue;
        calls++;
        if (!call_is_known(SYSTEM_CALL(strtol(strrchr(line, ' '), NULL, 10)))) {
            printf("# no row: %s", line);
            missing++;
        }
    }
    CHECK(pclose(macros) == 0 && calls > 300 && missing == 0);
}

static void other_numbers_may_write_anywhere(void)
{
    const long numbers[] = {-1, 400, 511, 1 << 30};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        CHECK(!call_is_known(SYSTEM_CALL(numbers[i])) &&
              call_shape_of(SYSTEM_CALL(numbers[i])).outputs == OUTPUTS_UNKNOWN);
}

static void append(struct range part, void *text)
{
    text_add_bytes(text, (const char *)part.start, range_size(part));
    text_add(text, "|");
}

static bool carries(const struct system_call *call, struct range bytes, const char *expected)
{
    struct text found = TEXT(64);
    data_visit(data_of(call), bytes, append, &found);
    return strcmp(found.bytes, expected) == 0;
}

static void every_layout_gives_its_bytes(void)
{
    char text[] = "12345678abcdef";
    struct iovec parts[] = {{text, 3}, {NULL, 0}, {text + 8, 4}};
    struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = parts, .msg_iovlen = 3}},
                                 {.msg_hdr = {.msg_iov = parts, .msg_iovlen = 1}}};
    CHECK(library_enter());
    CHECK(carries(SYSTEM_CALL(SYS_write, 1, text, 5), ALL_BYTES, "12345|"));
    CHECK(carries(SYSTEM_CALL(SYS_getrandom, text, 2), ALL_BYTES, "12|"));
    CHECK(carries(SYSTEM_CALL(SYS_msgsnd, 1, text, 2), ALL_BYTES, "12345678ab|"));
    CHECK(carries(SYSTEM_CALL(SYS_readv, 1, parts, 3), ALL_BYTES, "123|abcd|"));
    CHECK(carries(SYSTEM_CALL(SYS_readv, 1, parts, 3), (struct range){2, 5}, "3|ab|"));
    CHECK(carries(SYSTEM_CALL(SYS_sendmsg, 1, messages), (struct range){3, 99}, "abcd|"));
    CHECK(carries(SYSTEM_CALL(SYS_sendmmsg, 1, messages, 2), ALL_BYTES, "123|abcd|123|"));
    CHECK(carries(SYSTEM_CALL(SYS_writev, 1, 8, 3), ALL_BYTES, ""));
    CHECK(carries(SYSTEM_CALL(SYS_getpid, 1, text, 3), ALL_BYTES, ""));
}

static void bad_memory_raises_no_signal(void)
{
    CHECK(library_enter());
    char *pages =
        mmap(NULL, 3 * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const uintptr_t start = (uintptr_t)pages;
    CHECK(mprotect(pages + PAGE_BYTES, PAGE_BYTES, PROT_READ) == 0);
    CHECK(mprotect(pages + 2 * PAGE_BYTES, PAGE_BYTES, PROT_NONE) == 0);
    os_sigmask(SIG_SETMASK, ALL_SIGNALS);
    uint64_t word = 7;
    CHECK(look_readable_part(range_at(start + 5, 3 * PAGE_BYTES)).end == start + 2 * PAGE_BYTES);
    CHECK(look_copy_out(start + PAGE_BYTES - 8, &word, 8) && pages[PAGE_BYTES - 8] == 7);
    CHECK(!look_copy_out(start + PAGE_BYTES - 4, &word, 8));
    CHECK(look_copy_in(&word, start + 2 * PAGE_BYTES - 8, 8) && word == 0);
    CHECK(!look_copy_in(&word, start + 2 * PAGE_BYTES - 4, 8) && !look_copy_in(&word, 0, 8));
    CHECK(!look_copy_in(&word, UINTPTR_MAX - 3, 8));
}

int main(void)
{
    test(every_call_of_the_kernel_has_a_row, "every call in the kernel's headers has a row");
    test(other_numbers_may_write_anywhere, "any other number may write anywhere");
    test(every_layout_gives_its_bytes, "every layout of data gives its bytes");
    test(bad_memory_raises_no_signal, "looking at bad memory raises no signal");
    return tests_done();
}

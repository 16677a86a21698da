/* Memory that was freed no longer counts against the kernel's limits. */
#include <sys/sysinfo.h>

#include "../support/leak.h"
#include "../support/system.h"

enum { LIMIT_MIB = 320, BULK_MIB = 240, SMALL_BYTES = 1000 };

static size_t machine_bytes(void)
{
    struct sysinfo machine;
    CHECK(sysinfo(&machine) == 0);
    return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

static char *huge_block(size_t size)
{
    char *block = malloc(size);
    if (!block)
        skip("the machine does not overcommit that much");
    *block = 1;
    return block;
}

static void check_that_fork_works(void)
{
    const pid_t child = fork_checked();
    if (child == 0)
        _exit(0);
    CHECK(wait_status(child) == 0);
}

/* The tables that describe a huge block are resident, if only a thousandth of it. */
static void allow_for_huge_blocks(void)
{
    bound_mib += machine_bytes() / MIB / 256;
}

CASE(fork_after_huge_blocks_are_freed)
{
    char *volatile buffer = NULL;
    for (int shift = 8; shift >= 0; shift--) {
        char *bigger = huge_block(machine_bytes() / 10 * 6 >> shift);
        free(buffer);
        buffer = bigger;
    }
    free(buffer);
    check_that_fork_works();
    allow_for_huge_blocks();
}

/* glibc's own mappings can be joined too, so a freed block lies between these. */
CASE(fork_beside_live_blocks_larger_than_the_machine)
{
    static char *volatile blocks[4];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = huge_block(i == 2 ? 64 * MIB : machine_bytes() / 10 * 4);
    free(blocks[2]);
    check_that_fork_works();
    free(blocks[0]);
    blocks[0] = huge_block(machine_bytes() / 10 * 4);
    blocks[2] = huge_block(64 * MIB);
    check_that_fork_works();
    allow_for_huge_blocks();
}

CASE(block_larger_than_the_machine_is_refused_like_a_mapping)
{
    const size_t size = machine_bytes() + 64 * MIB;
    if (mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        skip("the machine promises any amount");
    CHECK(!malloc(size) && errno == ENOMEM);
}

static void *volatile blocks[BULK_MIB * MIB / SMALL_BYTES];
static void *volatile latest; /* stays, so that what is freed is not the end of the heap */

static size_t allocate_bulk(size_t size)
{
    const size_t count = BULK_MIB * MIB / size;
    for (size_t i = 0; i < count; i++)
        CHECK((blocks[i] = malloc(size)));
    bound_mib = LIMIT_MIB;
    return count;
}

static void free_bulk(size_t count, size_t stride)
{
    for (size_t i = 0; i < count; i += stride) {
        free(blocks[i]);
        blocks[i] = NULL;
    }
}

static void allocate_and_free_bulk(size_t size)
{
    const size_t count = allocate_bulk(size);
    CHECK((latest = malloc(4 * MIB)));
    free_bulk(count, 1);
}

/* As the loader and libc map, where no wrapper can try again. */
static void map_inline(size_t bytes)
{
    register long flags __asm__("r10") = MAP_PRIVATE | MAP_ANONYMOUS, file __asm__("r8") = -1;
    register long offset __asm__("r9") = 0;
    long result = SYS_mmap;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(0L), "S"(bytes), "d"((long)(PROT_READ | PROT_WRITE)), "r"(flags),
                       "r"(file), "r"(offset)
                     : "rcx", "r11", "memory");
    CHECK(result > 0 && munmap((void *)result, bytes) == 0);
}

static void map_after_freeing(int resource)
{
    static const size_t sizes[] = {BULK_MIB * MIB, MIB, SMALL_BYTES};
    restart_with_limit(resource, LIMIT_MIB * MIB);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        allocate_and_free_bulk(sizes[i]);
        map_inline(BULK_MIB * MIB);
        CHECK(munmap(map_memory((BULK_MIB + 40) * MIB), (BULK_MIB + 40) * MIB) == 0);
        free(latest);
    }
}

CASE(address_space_is_given_back)
{
    map_after_freeing(RLIMIT_AS);
}

CASE(data_is_given_back)
{
    map_after_freeing(RLIMIT_DATA);
}

CASE(scattered_blocks_make_room_for_a_mapping_or_a_block)
{
    restart_with_limit(RLIMIT_AS, LIMIT_MIB * MIB);
    free_bulk(allocate_bulk(512 * KIB), 2);
    CHECK(munmap(map_memory(150 * MIB), 150 * MIB) == 0);
    for (size_t i = 0; i < BULK_MIB * 2; i += 2)
        CHECK((blocks[i] = malloc(512 * KIB)));
    free_bulk(BULK_MIB * 2, 2);
    CHECK(malloc(150 * MIB));
}

CASE(limit_is_set_after_the_free)
{
    void *huge = huge_block(2048 * MIB);
    CHECK((latest = malloc(8 * MIB)));
    free(huge);
    allocate_and_free_bulk(MIB);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){96 * MIB, 96 * MIB}) == 0);
    map_inline(48 * MIB);
}

static void *allocate_some(void *unused)
{
    free(memset(malloc(200000), 1, 200000));
    return unused;
}

static void run_thread_with_stack(size_t bytes)
{
    pthread_t thread;
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, bytes) == 0);
    CHECK(pthread_create(&thread, &attributes, allocate_some, NULL) == 0);
    thread_join(thread);
}

CASE(thread_starts_in_freed_room)
{
    restart_with_limit(RLIMIT_AS, LIMIT_MIB * MIB);
    allocate_and_free_bulk(256 * KIB);
    run_thread_with_stack((BULK_MIB + 45) * MIB);
}

static void free_ballast(void)
{
    while (ballast) {
        struct parcel *first = ballast;
        ballast = first->next;
        free(first);
    }
}

/* Within the 8 MiB that an ordinary user may lock. */
static void become_ordinary_user(void)
{
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 * MIB, 8 * MIB}) != 0 ||
        (getuid() == 0 && setuid(NOBODY) != 0))
        skip("it cannot be given an ordinary user's limit");
}

/* As a time daemon does. The array of blocks would count too. */
static void lock_all_and_start_a_thread(void)
{
    const uintptr_t first_page = ((uintptr_t)blocks + PAGE - 1) / PAGE * PAGE;
    CHECK(munmap((void *)first_page, (sizeof blocks / PAGE - 1) * PAGE) == 0);
    free_ballast();
    become_ordinary_user();
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    run_thread_with_stack(256 * KIB);
    for (size_t size = 64 * KIB; size <= 2 * MIB; size *= 2) {
        void *block = malloc(size);
        CHECK(block);
        free(block);
    }
    CHECK(munmap(map_memory(2 * MIB), 2 * MIB) == 0);
}

CASE(thread_after_mlockall)
{
    lock_all_and_start_a_thread();
}

CASE(mlockall_after_a_huge_block_is_freed)
{
    free(huge_block(machine_bytes() / 2));
    lock_all_and_start_a_thread();
    allow_for_huge_blocks();
}

CASE(mlockall_after_blocks_below_a_live_one_are_freed)
{
    void *huge = huge_block(512 * MIB);
    const size_t count = allocate_bulk(SMALL_BYTES);
    CHECK((latest = malloc(64 * KIB)));
    free(huge);
    free_bulk(count, 1);
    lock_all_and_start_a_thread();
}

/* glibc unmaps the first block, and so unlocks it. */
CASE(mlock_after_a_locked_block_is_freed)
{
    become_ordinary_user();
    void *first = malloc(5 * MIB), *second = malloc(5 * MIB);
    CHECK(mlock(first, 5 * MIB) == 0);
    free(first);
    CHECK(mlock(second, 5 * MIB) == 0);
}

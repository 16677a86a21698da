/* A program takes no more memory than it needs, and loses nothing by what is done to that end. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/prctl.h>

#include "../support/leak.h"
#include "../support/system.h"

static size_t resident_bytes(void)
{
    char figures[128] = "";
    const int file = open("/proc/self/statm", O_RDONLY);
    CHECK(read(file, figures, sizeof figures - 1) > 0 && close(file) == 0);
    return strtoul(strchr(figures, ' '), NULL, 10) * PAGE;
}

static void *filled(size_t bytes, int byte)
{
    void *block = malloc(bytes);
    CHECK(block);
    return memset(block, byte, bytes);
}

/* Not among the program's data, all of which other cases lock. */
#define LIST_BYTES MIB
#define blocks (list_of_blocks())

static void **list_of_blocks(void)
{
    static void **list;
    if (!list)
        list = map_memory(LIST_BYTES);
    return list;
}

static size_t fill_blocks(size_t total, size_t bytes)
{
    for (size_t i = 0; i < total / bytes; i++)
        blocks[i] = filled(bytes, 1);
    return total / bytes;
}

CASE(buffers_that_are_hardly_written)
{
    for (size_t i = 0; i < 4096; i++) {
        CHECK((blocks[i] = malloc(20000)));
        *(char *)blocks[i] = 1;
    }
    CHECK(resident_bytes() < 40 * MIB);
}

CASE(few_survivors)
{
    bound_mib = 256;
    const size_t count = fill_blocks(160 * MIB, 1500);
    for (size_t i = 0; i < count; i++)
        if (i % 32)
            free(blocks[i]), blocks[i] = NULL;
    CHECK(resident_bytes() < 110 * MIB);
    for (size_t i = 0; i < count; i++)
        CHECK(blocks[i] ? is_filled(blocks[i], 1, 1500)
                        : is_filled(blocks[i] = calloc(1, 1500), 0, 1500));
}

/* Whichever of their pages were given back or never touched. */
CASE(blocks_come_zeroed)
{
    static size_t sizes[512];
    uint64_t random = 1;
    for (int step = 0; step < 20000; step++) {
        const size_t i = next_random(&random) % COUNT_OF(sizes);
        CHECK(is_filled(blocks[i], 1, sizes[i]));
        free(blocks[i]);
        sizes[i] = 3000 + next_random(&random) % 30000;
        CHECK((blocks[i] = calloc(1, sizes[i])) && is_filled(blocks[i], 0, sizes[i]));
        memset(blocks[i], 1, malloc_usable_size(blocks[i]));
        if (step % 500 == 0)
            malloc_trim(0);
    }
}

static pthread_barrier_t gate;

static void *use_many_sizes(void *unused)
{
    for (size_t size = 16; size < 5000; size += size / 8)
        free(filled(size, 1));
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    return unused;
}

CASE(many_threads_with_few_blocks)
{
    enum { THREADS = 300 };
    CHECK(pthread_barrier_init(&gate, NULL, THREADS + 1) == 0);
    for (size_t i = 0; i < THREADS; i++)
        blocks[i] = (void *)thread_start(use_many_sizes, NULL);
    pthread_barrier_wait(&gate);
    CHECK(resident_bytes() < THREADS * (160 * KIB));
    pthread_barrier_wait(&gate);
    for (size_t i = 0; i < THREADS; i++)
        thread_join((pthread_t)blocks[i]);
}

/* That includes 11 MiB of ballast. The test's timeout ends it otherwise. */
static void idle_until_below(size_t bytes)
{
    while (resident_bytes() >= bytes)
        nanosleep(&nap, NULL);
}

CASE(idle_after_freeing)
{
    for (size_t count = fill_blocks(28 * MIB, 1000); count--;)
        free(blocks[count]), blocks[count] = NULL;
    idle_until_below(22 * MIB);
}

CASE(idle_after_losing)
{
    fill_blocks(28 * MIB, 1000);
    explicit_bzero(blocks, LIST_BYTES);
    idle_until_below(22 * MIB);
}

/* No cycle is under way or due after this. One that is about to begin would meet the filter. */
static void settle(void)
{
    void (*collect)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "gleaner_collect");
    if (collect)
        collect();
}

static void *confine_and_idle(void *unused)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog filter = {COUNT_OF(rules), rules};
    fill_blocks(20 * MIB, 1000);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    settle();
    CHECK(raw_syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&filter, 0) == 0);
    for (const double start = now_ms(); now_ms() - start < 2000;)
        nanosleep(&nap, NULL);
    return unused;
}

CASE(idle_under_an_unseen_filter)
{
    thread_join(thread_start(confine_and_idle, NULL));
}

static void grow_side_by_side(size_t first, size_t last)
{
    for (size_t have = first, want = 2 * first; want <= last; have = want, want *= 2)
        for (int i = 0; i < 2; i++) {
            char *block = realloc(blocks[i], want);
            CHECK(block && is_filled(block, i + 1, have) &&
                  is_filled(block + have, 0, want - have));
            blocks[i] = memset(block, i + 1, want);
        }
}

static size_t count_mappings(void)
{
    size_t count = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    for (int byte; (byte = getc(file)) != EOF;)
        count += byte == '\n';
    fclose(file);
    return count;
}

CASE(buffers_that_grow)
{
    bound_mib = 256;
    size_t settled = 0;
    for (size_t round = 0; round < 12; round++) {
        const size_t first = 4 * MIB + round * 100 * KIB;
        for (int i = 0; i < 2; i++)
            blocks[i] = filled(first, i + 1);
        grow_side_by_side(first, 4 * first);
        free(blocks[0]);
        free(blocks[1]);
        settled = round == 1 ? count_mappings() : settled;
    }
    CHECK(count_mappings() < settled + 16);
}

/* The kernel then moves some of a buffer's mappings, and refuses the rest. */
CASE(buffers_that_grow_as_mappings_run_out)
{
    bound_mib = 512;
    size_t count = 0;
    for (size_t spare = 4; spare <= 14; spare++) {
        const pid_t child = fork_checked();
        if (child != 0) {
            CHECK(wait_status(child) == 0);
            continue;
        }
        blocks[0] = filled(4 * MIB, 1);
        for (size_t size = 4 * MIB; size < 16 * MIB; size *= 2) {
            CHECK((blocks[2] = malloc(size + size / 4))); /* so that it cannot grow in place */
            CHECK((blocks[1] = malloc(40 * MIB)) && (blocks[0] = realloc(blocks[0], 2 * size)));
            memset(blocks[0], 1, 2 * size);
        }
        CHECK((blocks[1] = malloc(60 * MIB)));
        char *const pages =
            mmap(NULL, 4 * MIB * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(pages != MAP_FAILED);
        while (count < 2 * MIB &&
               raw_syscall(SYS_mprotect, (long)(pages + 2 * count * PAGE), PAGE, PROT_READ, 0) == 0)
            count++;
        CHECK(raw_syscall(SYS_munmap, (long)pages, (long)(spare * PAGE), 0, 0) == 0);
        const char *grown = realloc(blocks[0], 32 * MIB);
        _exit(!is_filled(grown ? grown : blocks[0], 1, 16 * MIB));
    }
}

CASE(pointers_in_a_huge_reservation)
{
    const size_t bytes = 256 * KIB * MIB;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        skip("the machine does not overcommit that much");
    parcels_fill((parcel_slot *)memory);
    parcels_survive_in((parcel_slot *)(memory + bytes - PAGE - 4));
    parcels_verify((parcel_slot *)memory);
}

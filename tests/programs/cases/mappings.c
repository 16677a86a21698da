/* The program's own mappings are roots wherever they go and however they are protected, and it may
 * treat the pages of its blocks as mappings too. */
#include <sys/shm.h>
#include <sys/utsname.h>

#include "../support/leak.h"
#include "../support/system.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static void *map(void *address, size_t bytes, int protection, int flags, int file)
{
    void *memory = mmap(address, bytes, protection, flags, file, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static int file_of(size_t bytes)
{
    int file = open("backing", O_RDWR | O_CREAT | O_EXCL, 0600);
    CHECK(unlink("backing") == 0 && ftruncate(file, (off_t)bytes) == 0);
    return file;
}

static void survive_in_each(void *const *places, size_t count)
{
    for (size_t i = 0; i < count; i++)
        parcels_fill(places[i]);
    leak();
    for (size_t i = 0; i < count; i++)
        parcels_verify(places[i]);
}

CASE(shared_anonymous)
{
    parcels_survive_in(map(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1));
}

CASE(backed_by_files)
{
    int memory_file = memfd_create("backing", 0);
    CHECK(ftruncate(memory_file, PAGE) == 0);
    void *places[] = {
        map(NULL, PAGE, READ_WRITE, MAP_PRIVATE, file_of(PAGE)),
        map(NULL, PAGE, READ_WRITE, MAP_PRIVATE, open("/dev/zero", O_RDWR)),
        map(NULL, PAGE, READ_WRITE, MAP_SHARED, file_of(PAGE)),
        map(NULL, PAGE, READ_WRITE, MAP_SHARED, memory_file),
    };
    survive_in_each(places, COUNT_OF(places));
}

CASE(system_v_segment)
{
    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    if (segment < 0)
        skip("System V shared memory is not available");
    void *memory = shmat(segment, NULL, 0);
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0 && memory != MAP_FAILED);
    parcels_survive_in(memory);
}

CASE(segments_come_and_go)
{
    parcel_slot *last = NULL;
    WHILE_LEAKING {
        int segment = shmget(IPC_PRIVATE, PAGE, 0600);
        if (segment < 0)
            skip("System V shared memory is not available");
        parcel_slot *next = shmat(segment, NULL, 0);
        CHECK(shmctl(segment, IPC_RMID, NULL) == 0 && next != MAP_FAILED);
        parcels_fill(next);
        usleep(2000);
        if (last) {
            parcels_verify(last);
            CHECK(shmdt((void *)last) == 0);
        }
        last = next;
    }
}

CASE(made_by_other_names)
{
    void *places[] = {
        mmap64(NULL, PAGE, READ_WRITE, ANONYMOUS, -1, 0),
        (void *)syscall(SYS_mmap, NULL, PAGE, READ_WRITE, ANONYMOUS, -1, 0),
        map(NULL, PAGE, READ_WRITE, ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1),
        map(NULL, PAGE, READ_WRITE | PROT_EXEC, ANONYMOUS | MAP_32BIT, -1),
    };
    survive_in_each(places, COUNT_OF(places));
}

CASE(made_by_inline_call)
{
    long result = SYS_mmap;
    __asm__ volatile("mov %4, %%r10; mov $-1, %%r8; xor %%r9, %%r9; syscall"
                     : "+a"(result)
                     : "D"(0L), "S"(PAGE), "d"((long)READ_WRITE), "i"(ANONYMOUS)
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
    CHECK(result > 0);
    parcels_survive_in((void *)result);
}

CASE(protected_after_filling)
{
    static _Alignas(PAGE) char global[PAGE];
    void *places[] = {map_memory(PAGE),          map_memory(PAGE),
                      aligned_alloc(PAGE, PAGE), aligned_alloc(PAGE, PAGE),
                      aligned_alloc(PAGE, MIB),  global};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        parcels_fill(places[i]);
        CHECK(mprotect(places[i], PAGE, i % 3 ? PROT_NONE : PROT_READ) == 0);
    }
    leak();
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        CHECK(getcwd(places[i], PAGE) == NULL && errno == EFAULT);
        CHECK(mprotect(places[i], PAGE, PROT_READ) == 0);
        parcels_verify(places[i]);
    }
}

CASE(protection_keeps_changing)
{
    void *places[] = {map_memory(PAGE), aligned_alloc(PAGE, PAGE)};
    parcels_fill(places[0]);
    parcels_fill(places[1]);
    WHILE_LEAKING
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            CHECK(mprotect(places[i], PAGE, READ_WRITE) == 0);
            parcels_verify(places[i]);
            parcels_fill(places[i]);
            CHECK(mprotect(places[i], PAGE, PROT_NONE) == 0);
            usleep(100);
        }
}

CASE(moved_by_mremap)
{
    size_t bytes = PAGE;
    void *arena = map_memory(bytes);
    parcels_fill(arena);
    uint64_t random = 1;
    WHILE_LEAKING {
        size_t next = PAGE << next_random(&random) % 10;
        void *target = map(NULL, next, PROT_NONE, ANONYMOUS, -1);
        arena = mremap(arena, bytes, next, MREMAP_MAYMOVE | MREMAP_FIXED, target);
        CHECK(arena != MAP_FAILED);
        bytes = next;
    }
    parcels_verify(arena);
}

static void keep_parcels_in_a_new_mapping(void)
{
    parcel_slot *slots = map_memory(PAGE);
    parcels_fill(slots);
    usleep(1000);
    parcels_verify(slots);
    CHECK(munmap((void *)slots, PAGE) == 0);
}

static void map_and_unmap(void)
{
    CHECK(munmap(map_memory(PAGE), PAGE) == 0);
}

/* One thread is given the address that another has only just let go. */
CASE(addresses_change_hands)
{
    REPEAT_WHILE_LEAKING(keep_parcels_in_a_new_mapping, map_and_unmap);
}

CASE(grown_and_cut)
{
    char *grown = mremap(map_memory(PAGE), PAGE, 8 * MIB, MREMAP_MAYMOVE);
    char *cut = map_memory(5 * PAGE);
    CHECK(grown != MAP_FAILED && munmap(cut + PAGE, PAGE) == 0 && munmap(cut + 3 * PAGE, 1) == 0);
    void *places[] = {grown + 7 * MIB, cut, cut + 2 * PAGE, cut + 4 * PAGE};
    survive_in_each(places, COUNT_OF(places));
}

/* As virtual machines do. Reading all of it would take minutes, and all the page tables. */
CASE(huge_reservations)
{
    const size_t bytes = 64 * KIB * MIB;
    char *reserved = mmap(NULL, bytes, PROT_NONE, ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *sparse = mmap(NULL, bytes / 4, READ_WRITE, ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED || sparse == MAP_FAILED)
        skip("the system does not overcommit");
    CHECK(mprotect(reserved + bytes / 2, PAGE, READ_WRITE) == 0);
    void *places[] = {reserved + bytes / 2, sparse + bytes / 5 / PAGE * PAGE,
                      map(reserved + bytes / 4, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1)};
    survive_in_each(places, COUNT_OF(places));
}

/* Reading beyond the end of the file raises SIGBUS. */
CASE(file_shrinks_under_its_mapping)
{
    int file = file_of(MIB);
    char *memory = map(NULL, MIB, READ_WRITE, MAP_PRIVATE, file);
    parcels_fill((void *)memory);
    WHILE_LEAKING {
        CHECK(ftruncate(file, MIB) == 0);
        memset(memory + PAGE, 1, MIB - PAGE);
        CHECK(ftruncate(file, PAGE) == 0);
        usleep(200);
    }
    parcels_verify((void *)memory);
}

CASE(break_moves_both_ways)
{
    parcel_slot *slots = sbrk(PAGE);
    parcels_fill(slots);
    WHILE_LEAKING {
        char *top = sbrk(MIB);
        CHECK(top != MAP_FAILED);
        memset(top, 1, MIB);
        CHECK(brk(top) == 0);
    }
    parcels_verify(slots);
}

CASE(unmapped_arenas_hold_nothing)
{
    for (int round = 0; round < LEAK_MIB; round++) {
        void **arena = map_memory(PAGE);
        for (size_t i = 0; i < MIB / PAGE; i++)
            arena[i] = memset(malloc(PAGE), 0xee, PAGE);
        CHECK(munmap(arena, PAGE) == 0);
    }
}

CASE(code_in_a_block)
{
    static const unsigned char return_42[] = {0xb8, 42, 0, 0, 0, 0xc3};
    unsigned char *code = memcpy(aligned_alloc(PAGE, PAGE), return_42, sizeof return_42);
    if (mprotect(code, PAGE, READ_WRITE | PROT_EXEC) != 0)
        skip("the system forbids writable code");
    WHILE_LEAKING
        CHECK(((int (*)(void))code)() == 42);
    code[1] = 43;
    CHECK(((int (*)(void))code)() == 43);
}

CASE(file_mapped_over_a_block)
{
    int file = file_of(PAGE);
    char *block = aligned_alloc(PAGE, 4 * PAGE), byte = 0, seen;
    CHECK(block);
    map(block + PAGE, PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, file);
    parcels_fill((void *)(block + PAGE + 8));
    WHILE_LEAKING {
        block[PAGE] = ++byte;
        CHECK(pread(file, &seen, 1, 0) == 1 && seen == byte);
    }
    parcels_verify((void *)(block + PAGE + 8));
}

/* Its protection is then that of any block, but it is still not ordinary memory. */
CASE(file_over_a_block_is_let_go)
{
    int file = file_of(MIB);
    char *block = aligned_alloc(PAGE, MIB);
    CHECK(block);
    map(block, MIB, PROT_READ, MAP_SHARED | MAP_FIXED, file);
    CHECK(mprotect(block, MIB, READ_WRITE) == 0);
    free(block);
    leak();
    CHECK(is_filled(map(NULL, MIB, PROT_READ, MAP_SHARED, file), 0, MIB));
}

CASE(advice_on_blocks)
{
    char *block = aligned_alloc(PAGE, 16 * PAGE);
    CHECK(block);
    parcel_slot *slots = (void *)block;
    WHILE_LEAKING {
        CHECK(madvise(block, 16 * PAGE, MADV_DONTNEED) == 0 && is_filled(block, 0, 16 * PAGE));
        parcels_fill(slots);
        usleep(1000);
        parcels_verify(slots);
    }
}

/* Their memory is used again, and must be writable by then. */
CASE(guarded_blocks_are_leaked)
{
    for (int round = 0; round < LEAK_MIB; round++) {
        char *block = aligned_alloc(PAGE, (size_t)2 * PAGE << round % 8);
        CHECK(block && mprotect(block, PAGE, round % 3 ? PROT_NONE : PROT_READ) == 0);
        leak_bytes(MIB);
    }
}

/* The kernel refuses to discard locked pages, so they do not come back zeroed. */
CASE(locked_on_fault)
{
    parcel_slot slots[PARCELS];
    if (geteuid() != 0 || mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) != 0)
        skip("locking all memory needs privileges");
    parcels_survive_in(slots);
    for (int round = 0; round < 8; round++) {
        char *block = calloc(1, 4 * MIB);
        CHECK(block && is_filled(block, 0, 4 * MIB));
        free(memset(block, 1, 4 * MIB));
    }
}

/* Like the main stack, it grows with no system call. */
CASE(grows_down)
{
    enum { SLOTS = 500000 };
    char *page = mmap((void *)0x600000000000, PAGE, READ_WRITE,
                      ANONYMOUS | MAP_GROWSDOWN | MAP_FIXED_NOREPLACE, -1, 0);
    if (page == MAP_FAILED)
        skip("the address is taken");
    long *volatile *top = (void *)(page + PAGE);
    for (long i = 1; i <= SLOTS; i++) {
        CHECK((top[-i] = malloc(48)));
        *top[-i] = i;
        leak_bytes(800);
    }
    for (long i = 1; i <= SLOTS; i++)
        CHECK(*top[-i] == i);
}

/* In a file's mapping, so that they merge with no other root. */
static char *pages_on_their_own(size_t count)
{
    char *room = map(NULL, (count + 2) * PAGE, PROT_READ, MAP_PRIVATE, file_of(PAGE));
    return map(room + PAGE, count * PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1);
}

/* Nobody can read them again, whether or not they were ever written. */
CASE(sealed_for_good)
{
    enum { SYS_MSEAL = 462 };
    char *untouched = pages_on_their_own(1), *pages = pages_on_their_own(2);
    memset(pages, 1, PAGE);
    CHECK(mprotect(untouched, PAGE, PROT_NONE) == 0 && mprotect(pages, PAGE, PROT_NONE) == 0);
    if (syscall(SYS_MSEAL, untouched, PAGE, 0) != 0)
        skip("the kernel has no mseal");
    CHECK(syscall(SYS_MSEAL, pages, 2 * PAGE, 0) == 0);
    parcels_survive_in((void *)(pages + PAGE));
}

static bool kernel_is_at_least(const char *release)
{
    struct utsname kernel;
    CHECK(uname(&kernel) == 0);
    return strverscmp(kernel.release, release) >= 0;
}

CASE(large_area_sealed_by_inline_calls)
{
    const size_t bytes = 16 * KIB * MIB;
    char *reserved = mmap(NULL, bytes, PROT_NONE, ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED || !kernel_is_at_least("6.7"))
        skip("the system does not overcommit, or cannot list populated pages");
    char *page = reserved + bytes / 3 / PAGE * PAGE;
    CHECK(raw_syscall(SYS_mprotect, (long)reserved, bytes, READ_WRITE, 0) == 0);
    parcels_fill((void *)page);
    CHECK(raw_syscall(SYS_mprotect, (long)reserved, bytes, PROT_NONE, 0) == 0);
    leak();
    CHECK(mprotect(page, PAGE, PROT_READ) == 0);
    parcels_verify((void *)page);
}

CASE(beside_guard_regions)
{
    enum { ADVICE_GUARD_INSTALL = 102 };
    const size_t bytes = KIB * MIB;
    char *mapping = map_memory(bytes), *block = aligned_alloc(PAGE, 3 * PAGE);
    if (madvise(mapping + PAGE, bytes - 2 * PAGE, ADVICE_GUARD_INSTALL) != 0)
        skip("the kernel has no guard regions");
    CHECK(block && madvise(block + PAGE, PAGE, ADVICE_GUARD_INSTALL) == 0);
    void *places[] = {mapping, mapping + bytes - PAGE, block, block + 2 * PAGE};
    survive_in_each(places, COUNT_OF(places));
    CHECK(getcwd(mapping + PAGE, PAGE) == NULL && getcwd(block + PAGE, PAGE) == NULL);
}

CASE(secret_memory)
{
    enum { SYS_MEMFD_SECRET = 447 };
    int file = (int)syscall(SYS_MEMFD_SECRET, 0);
    if (file < 0)
        skip("the kernel has no secret memory");
    CHECK(ftruncate(file, 8 * PAGE) == 0);
    char *memory = map(NULL, 8 * PAGE, READ_WRITE, MAP_SHARED, file);
    parcels_survive_in((void *)(memory + 5 * PAGE));
}

CASE(huge_pages)
{
    void *places[] = {
        mmap(NULL, 2 * MIB, READ_WRITE, ANONYMOUS | MAP_HUGETLB, -1, 0),
        mmap(NULL, 2 * MIB, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0),
    };
    if (places[0] == MAP_FAILED || places[1] == MAP_FAILED)
        skip("the system has no huge pages to spare");
    parcels_fill(places[0]);
    CHECK(mprotect(places[0], 2 * MIB, PROT_NONE) == 0);
    parcels_survive_in(places[1]);
    CHECK(mprotect(places[0], 2 * MIB, PROT_READ) == 0);
    parcels_verify(places[0]);
}

/* Where there are protection keys, the kernel uses one to make these pages unreadable. */
CASE(execute_only)
{
    void *places[] = {map_memory(PAGE), aligned_alloc(PAGE, PAGE)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        parcels_fill(places[i]);
        if (mprotect(places[i], PAGE, PROT_EXEC) != 0)
            skip("the system forbids making data executable");
    }
    leak();
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        CHECK(mprotect(places[i], PAGE, PROT_READ) == 0);
        parcels_verify(places[i]);
    }
}

CASE(behind_a_protection_key)
{
    const int key = pkey_alloc(0, 0);
    if (key < 0)
        skip("the machine has no protection keys");
    void *places[] = {map_memory(PAGE), aligned_alloc(PAGE, PAGE), aligned_alloc(PAGE, 2 * MIB)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        parcels_fill(places[i]);
        CHECK(pkey_mprotect(places[i], PAGE, READ_WRITE, key) == 0);
    }
    CHECK(pkey_set(key, PKEY_DISABLE_ACCESS) == 0);
    leak();
    CHECK(pkey_get(key) == PKEY_DISABLE_ACCESS && pkey_set(key, 0) == 0);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        parcels_verify(places[i]);
}

/* A thread that allocates may do some of the marking. */
CASE(file_over_a_block_shrinks_while_signals_are_blocked)
{
    enum { BLOCKS = 64 };
    static char *volatile blocks[BLOCKS];
    int file = file_of(2 * PAGE);
    for (size_t i = 0; i < BLOCKS; i++) {
        CHECK((blocks[i] = aligned_alloc(PAGE, 16 * PAGE)));
        map(blocks[i], 2 * PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, file);
    }
    CHECK(ftruncate(file, PAGE) == 0);
    allow_signal(SIGBUS, false);
    parcels_survive_in((void *)blocks[0]);
}

static bool evict(int file, char *mapping, size_t bytes, char *page)
{
    unsigned char is_resident;
    CHECK(msync(mapping, bytes, MS_SYNC) == 0 && madvise(mapping, bytes, MADV_DONTNEED) == 0);
    CHECK(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0);
    CHECK(mincore(page, PAGE, &is_resident) == 0);
    return !(is_resident & 1);
}

/* The mapping is longer than the file, as is usual for one that is to grow. */
CASE(written_back_and_evicted)
{
    int file = file_of(MIB);
    char *mapping =
        mremap(map(NULL, MIB, READ_WRITE, MAP_SHARED, file), MIB, 32 * MIB, MREMAP_MAYMOVE);
    CHECK(mapping != MAP_FAILED);
    char *page = mapping + MIB - PAGE;
    parcels_fill((void *)page);
    if (!evict(file, mapping, MIB, page))
        skip("the file system keeps its pages in memory");
    WHILE_LEAKING {
        evict(file, mapping, MIB, page);
        usleep(1000);
    }
    parcels_verify((void *)page);
}

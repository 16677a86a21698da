/* The program's own mappings are roots wherever they go and however they are protected, and it may
 * treat the pages of its blocks as mappings too. */
#include <sys/shm.h>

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

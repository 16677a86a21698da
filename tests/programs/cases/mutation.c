/* Each case moves pointers while a marker runs. A missed store loses a parcel. */
#include "../support/leak.h"
#include "../support/system.h"

enum { PARENTS = 20000 };

struct parent {
    parcel_slot child;
    uint64_t tag;
    char padding[240];
};

static NOINLINE struct parent **parents_new(void)
{
    struct parent **parents = malloc(PARENTS * sizeof(struct parent *));
    CHECK(parents);
    for (size_t i = 0; i < PARENTS; i++) {
        CHECK(parents[i] = calloc(1, sizeof **parents));
        parents[i]->tag = i;
        parents[i]->child = parcel_new(i);
    }
    return parents;
}

static void parents_verify(struct parent **parents)
{
    for (size_t i = 0; i < PARENTS; i++)
        CHECK(parcel_intact(parents[i]->child, parents[i]->tag));
}

static pthread_barrier_t parents_built;

static void *swap_children_until_done(void *seed)
{
    struct parent **parents = parents_new();
    uint64_t random = (uintptr_t)seed;
    pthread_barrier_wait(&parents_built);
    while (!leak_finished) {
        struct parent *a = parents[next_random(&random) % PARENTS];
        struct parent *b = parents[next_random(&random) % PARENTS];
        struct parcel *child = a->child;
        uint64_t tag = a->tag;
        a->child = b->child, a->tag = b->tag;
        b->child = child, b->tag = tag;
    }
    parents_verify(parents);
    return NULL;
}

/* The lost-object race: a child moves from an unscanned parent to a scanned one. */
CASE(shuttle)
{
    pthread_t threads[2];
    pthread_barrier_init(&parents_built, NULL, COUNT_OF(threads) + 1);
    for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = thread_start(swap_children_until_done, (void *)(i + 1));
    pthread_barrier_wait(&parents_built);
    WHILE_LEAKING
        usleep(1000);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        thread_join(threads[i]);
}

/* Moves children between their parents and PARENTS empty slots. */
static void park_children_in(parcel_slot *parked)
{
    struct parent **parents = parents_new();
    uint64_t random = 1;
    WHILE_LEAKING {
        size_t i = next_random(&random) % PARENTS;
        struct parcel *child = parents[i]->child;
        parents[i]->child = parked[i];
        parked[i] = child;
    }
    for (size_t i = 0; i < PARENTS; i++)
        CHECK(parcel_intact(parked[i] ? parked[i] : parents[i]->child, i));
}

CASE(between_heap_and_globals)
{
    static parcel_slot parked[PARENTS];
    park_children_in(parked);
}

CASE(between_heap_and_stack)
{
    parcel_slot parked[PARENTS] = {0};
    park_children_in(parked);
}

CASE(between_heap_and_mapping)
{
    park_children_in(map_memory(PARENTS * sizeof(parcel_slot)));
}

CASE(moved_by_realloc)
{
    const size_t bytes = PARENTS * sizeof(parcel_slot);
    struct parcel **table = malloc(bytes);
    CHECK(table);
    for (size_t i = 0; i < PARENTS; i++)
        table[i] = parcel_new(i);
    uint64_t random = 1;
    WHILE_LEAKING
        CHECK(table = realloc(table, bytes << next_random(&random) % 6));
    for (size_t i = 0; i < PARENTS; i++)
        CHECK(parcel_intact(table[i], i));
}

CASE(replaced_by_new_blocks)
{
    struct parent **parents = parents_new();
    uint64_t random = 1;
    WHILE_LEAKING {
        struct parent *parent = parents[next_random(&random) % PARENTS];
        struct parcel *old = parent->child, *copy = malloc(sizeof *copy);
        CHECK(copy);
        *copy = *old;
        parent->child = copy;
        free(old);
    }
    parents_verify(parents);
}

/* Memory that was marked as one kind of block comes back as another, with a pointer in it. */
CASE(holders_change_size)
{
    static struct parcel **holders[256];
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        CHECK(holders[i] = malloc(sizeof(parcel_slot)));
        *holders[i] = parcel_new(i);
    }
    uint64_t random = 1;
    WHILE_LEAKING {
        size_t i = next_random(&random) % COUNT_OF(holders);
        struct parcel *parcel = *holders[i];
        free(holders[i]);
        CHECK(holders[i] = malloc((size_t)16 << next_random(&random) % 16));
        *holders[i] = parcel;
    }
    for (size_t i = 0; i < COUNT_OF(holders); i++)
        CHECK(parcel_intact(*holders[i], i));
}

/* The kernel makes the store: it copies a pointer from a file into the parent. */
CASE(stored_by_the_kernel)
{
    struct parent **parents = parents_new();
    int file = memfd_create("transit", 0);
    const long bytes = offsetof(struct parent, padding);
    uint64_t random = 1;
    WHILE_LEAKING {
        struct parent *a = parents[next_random(&random) % PARENTS];
        struct parent *b = parents[next_random(&random) % PARENTS];
        volatile struct parent held[] = {*a, *b};
        CHECK(pwrite(file, (void *)held, sizeof held, 0) == sizeof held);
        CHECK(pread(file, b, (size_t)bytes, 0) == bytes);
        CHECK(raw_syscall(SYS_pread64, file, (long)a, bytes, sizeof *a) == bytes);
        CHECK(b->child == held[0].child && a->child == held[1].child);
    }
    parents_verify(parents);
}

/* Each pointer lies across two pages, of which the barrier may see only one change. */
CASE(across_page_boundaries)
{
    enum { HOLDERS = 4000 };
    typedef volatile struct __attribute__((packed)) {
        char before[PAGE - 3];
        struct parcel *parcel;
        uint64_t tag;
        char after[PAGE - 13];
    } holder;
    holder *holders = aligned_alloc(PAGE, HOLDERS * sizeof *holders);
    CHECK(holders);
    for (size_t i = 0; i < HOLDERS; i++)
        holders[i].parcel = parcel_new(i), holders[i].tag = i;
    uint64_t random = 1;
    WHILE_LEAKING {
        holder *a = &holders[next_random(&random) % HOLDERS];
        holder *b = &holders[next_random(&random) % HOLDERS];
        struct parcel *parcel = a->parcel;
        uint64_t tag = a->tag;
        a->parcel = b->parcel, a->tag = b->tag;
        b->parcel = parcel, b->tag = tag;
    }
    for (size_t i = 0; i < HOLDERS; i++)
        CHECK(parcel_intact(holders[i].parcel, holders[i].tag));
}

/* Roots this large are watched, and the pause scans only the pages that have changed. */
CASE(within_large_roots)
{
    enum { HOLDERS = 2048 };
    typedef volatile struct __attribute__((packed)) {
        char before[PAGE - 3];
        struct parcel *parcel;
        uint64_t tag;
        char after[PAGE - 13];
    } holder;
    holder *holders = mmap(NULL, HOLDERS * sizeof *holders, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(holders != MAP_FAILED);
    for (size_t i = 0; i < HOLDERS; i++)
        holders[i].parcel = parcel_new(i), holders[i].tag = i;
    add_ballast(8 * MIB);
    uint64_t random = 1;
    WHILE_LEAKING {
        const size_t index = next_random(&random) % HOLDERS;
        holder *a = &holders[index], *b = &holders[(index + 7) % HOLDERS];
        CHECK(parcel_intact(a->parcel, a->tag));
        a->parcel = parcel_new(a->tag);
        if (index % 64 == 0)
            CHECK(mprotect((void *)b, PAGE, PROT_NONE) == 0 &&
                  mprotect((void *)b, PAGE, PROT_READ | PROT_WRITE) == 0);
    }
    for (size_t i = 0; i < HOLDERS; i++)
        CHECK(parcel_intact(holders[i].parcel, i));
}

/* As a generic sort swaps them: for much of the time neither pointer is whole. */
CASE(swapped_byte_by_byte)
{
    static parcel_slot slots[2];
    volatile char *a = (volatile char *)&slots[0], *b = (volatile char *)&slots[1];
    slots[0] = parcel_new(0);
    leak_bytes(MIB);
    slots[1] = parcel_new(1);
    scrub_stack();
    for (size_t round = 0; round < LEAK_MIB * MIB / (64 * KIB); round++) {
        leak_bytes(64 * KIB);
        for (size_t i = 0; i < sizeof(uintptr_t) * 4000; i++) {
            const char byte = a[i % sizeof(uintptr_t)];
            a[i % sizeof(uintptr_t)] = b[i % sizeof(uintptr_t)];
            b[i % sizeof(uintptr_t)] = byte;
        }
    }
    CHECK(parcel_intact(slots[0], 0) && parcel_intact(slots[1], 1));
}

/* The list keeps running away from a marker that follows it. */
CASE(list_reversed_in_place)
{
    enum { LENGTH = 500000 };
    struct parcel *head = NULL;
    for (size_t i = 0; i < LENGTH; i++) {
        struct parcel *link = malloc(sizeof *link);
        CHECK(link);
        *link = (struct parcel){head, {LENGTH}};
        head = link;
    }
    WHILE_LEAKING {
        struct parcel *reversed = NULL, *next;
        size_t length = 0;
        for (; head; reversed = head, head = next, length++) {
            CHECK(head->word[0] == LENGTH);
            next = head->next;
            head->next = reversed;
        }
        CHECK(length == LENGTH);
        head = reversed;
    }
}

/* Unprotecting every other page of 400 MiB would need more mappings than the kernel allows. */
CASE(every_other_page)
{
    enum { PAGES = 100000, WORDS = PAGE / sizeof(parcel_slot), ROUNDS = 16 };
    parcel_slot *table = malloc(PAGES * PAGE);
    CHECK(table);
    memset((void *)table, 0, PAGES * PAGE);
    for (size_t page = 0; page < PAGES; page += 2)
        table[page * WORDS] = parcel_new(page);
    for (size_t round = 0; round < ROUNDS; round++) {
        leak_bytes(128 * MIB);
        for (size_t page = 0; page < PAGES; page += 2) {
            table[page * WORDS + round + 1] = table[page * WORDS + round];
            table[page * WORDS + round] = NULL;
        }
    }
    for (size_t page = 0; page < PAGES; page += 2)
        CHECK(parcel_intact(table[page * WORDS + ROUNDS], page));
    bound_mib = 1400;
}

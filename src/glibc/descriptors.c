#include "glibc/descriptors.h"

#include <string.h>

#include "arch/peek.h"

/* Places in a descriptor, and the flag of one that it has taken back. */
enum { TLS_VECTOR = 8, SECOND_SELF_POINTER = 16, TERMINATED = 0x20 };

/* The vector has an entry for each module from 1 on, and their number in entry -1. */
struct tls_entry {
    uintptr_t value, allocated_block;
};

static const unsigned *thread_count;
static const uint32_t *descriptor_bytes;
static size_t flags_place;      /* of cancelhandling, or 0 */
static size_t tls_number_place; /* in a link map, or 0 */
static _Alignas(64) char decoy[2 * PAGE_BYTES];

/* libc describes each field to debuggers by its width, its count and its offset. */
void descriptors_init(void *(*find)(const char *name), bool will_be_examined)
{
    const uint32_t *field = will_be_examined ? find("_thread_db_pthread_cancelhandling") : NULL;
    flags_place = field ? field[2] : 0;
    field = will_be_examined ? find("_thread_db_link_map_l_tls_modid") : NULL;
    tls_number_place = field ? field[2] : 0;
    descriptor_bytes = will_be_examined ? find("_thread_db_sizeof_pthread") : NULL;
    thread_count = find("__nptl_nthreads");
}

bool descriptors_number_at_most(size_t count)
{
    return thread_count && *thread_count <= count;
}

struct range descriptor_range(uintptr_t descriptor)
{
    return range_at(descriptor, descriptor_bytes ? *descriptor_bytes : 0);
}

static bool has_word(uintptr_t address, uintptr_t expected)
{
    uintptr_t word;
    return peek_word(address, &word) && word == expected;
}

bool descriptor_exists(uintptr_t descriptor)
{
    return has_word(descriptor, descriptor) &&
           has_word(descriptor + SECOND_SELF_POINTER, descriptor);
}

bool descriptor_is_taken_back(uintptr_t descriptor)
{
    uintptr_t flags;
    return flags_place && peek_word(descriptor + flags_place, &flags) && (flags & TERMINATED);
}

void descriptor_visit_tls(uintptr_t descriptor, void (*visit)(uintptr_t block))
{
    uintptr_t vector, count, block;
    if (!peek_word(descriptor + TLS_VECTOR, &vector) ||
        !peek_word(vector - sizeof(struct tls_entry), &count))
        return;
    const struct tls_entry *entries = (const struct tls_entry *)vector;
    for (size_t i = 1; i <= count && peek_word((uintptr_t)&entries[i].allocated_block, &block); i++)
        visit(block);
}

uintptr_t descriptor_find_tls(uintptr_t descriptor, size_t number)
{
    const uintptr_t unallocated = UINTPTR_MAX;
    uintptr_t vector, count, start;
    if (!number || !peek_word(descriptor + TLS_VECTOR, &vector) ||
        !peek_word(vector - sizeof(struct tls_entry), &count) || number > count ||
        !peek_word(vector + number * sizeof(struct tls_entry), &start))
        return 0;
    return start == unallocated ? 0 : start;
}

size_t descriptors_tls_number(const void *link_map)
{
    uintptr_t number;
    return tls_number_place && peek_word((uintptr_t)link_map + tls_number_place, &number) ? number
                                                                                          : 0;
}

pthread_t descriptor_make_decoy(void *(*find)(const char *name))
{
    const uint32_t *size = find("_thread_db_sizeof_pthread");
    if (!size || *size > sizeof decoy)
        return 0;
    return (pthread_t)memcpy(decoy, (const void *)pthread_self(), *size);
}

void descriptor_wipe_decoy(void)
{
    explicit_bzero(decoy, sizeof decoy);
}

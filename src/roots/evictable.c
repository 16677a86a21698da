#include "roots/evictable.h"

#include <sys/sysinfo.h>

#include "arch/cpu.h"
#include "arch/peek.h"
#include "os/syscall.h"
#include "roots/served.h"

/* Each mapping is entered without its first and last bytes, so that neighbours stay apart. */
static struct ranges sets[BACKING_NONE];

static atomic_bool has_had_files;

bool evictable_has_had_files(void)
{
    return has_had_files;
}

static size_t total_size(const struct ranges *set)
{
    size_t total = 0;
    for (struct range range = {0}; !range_is_empty(range = ranges_next(set, range.end));)
        total += range_size(range_pages(range));
    return total;
}

void evictable_note(struct range mapping, enum backing backing)
{
    ASSERT(lock_is_held(&mappings_lock));
    if (backing == BACKING_FILE)
        has_had_files = true;
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        ranges_remove(&sets[i], mapping);
    if (backing != BACKING_NONE &&
        total_size(&sets[backing]) + range_size(mapping) <= EVICTABLE_BUDGET)
        ranges_add(&sets[backing], (struct range){mapping.start + 1, mapping.end - 1});
}

enum backing evictable_backing(uintptr_t address)
{
    ASSERT(lock_is_held(&mappings_lock));
    enum backing backing = BACKING_FILE;
    while (backing != BACKING_NONE &&
           !range_contains(range_pages(ranges_next(&sets[backing], address)), address))
        backing++;
    return backing;
}

/* To read a hole in shared memory fills it, so that is not done without cause. */
static bool swap_is_in_use(void)
{
    struct sysinfo machine = {0};
    return os_syscall(SYS_sysinfo, &machine) != 0 || machine.freeswap != machine.totalswap;
}

static struct range first_part_in(enum backing backing, struct range root)
{
    ASSERT(lock_is_held(&mappings_lock));
    const struct range part =
        range_intersect(root, range_pages(ranges_next(&sets[backing], root.start)));
    return range_is_empty(part) ? (struct range){root.end, root.end} : part;
}

static bool is_past_end_of_file(uintptr_t page)
{
    uintptr_t word;
    return !peek_word(page, &word) && peek_was_unbacked();
}

/* A file may be far shorter than its mapping, and each page past its end would cost a signal. */
static uintptr_t end_of_file(struct range part)
{
    struct range unknown = range_pages(part);
    const uint32_t rights = cpu_lift_keys();
    for (uintptr_t page = unknown.end - PAGE_BYTES; !range_is_empty(unknown);
         page = align_down(unknown.start + range_size(unknown) / 2, PAGE_BYTES)) {
        if (is_past_end_of_file(page))
            unknown.end = page;
        else
            unknown.start = page + PAGE_BYTES;
    }
    cpu_exchange_keys(rights);
    return max_size(part.start, min_size(part.end, unknown.end));
}

void evictable_split(struct range root, range_visitor visit_whole, range_visitor visit_rest,
                     void *data)
{
    for (struct range rest = root; !range_is_empty(rest);) {
        lock_acquire(&mappings_lock);
        const struct range in_file = first_part_in(BACKING_FILE, rest);
        const struct range in_swap = first_part_in(BACKING_SWAP, rest);
        const bool is_swap = in_swap.start < in_file.start && swap_is_in_use();
        const struct range part = is_swap ? in_swap : in_file;
        const bool is_probed = !range_is_empty(part) && !served_overlaps(part);
        lock_release(&mappings_lock);

        const struct range whole = {part.start, is_probed ? end_of_file(part) : part.end};
        const struct range others[] = {{rest.start, whole.start}, {whole.end, part.end}};
        for (size_t i = 0; i < COUNT_OF(others); i++)
            if (!range_is_empty(others[i]))
                visit_rest(range_intersect(root, peek_with_overlap(others[i])), data);
        if (!range_is_empty(whole))
            visit_whole(range_intersect(root, whole), data);
        rest.start = part.end;
    }
}

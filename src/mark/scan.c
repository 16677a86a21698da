#include "mark/scan.h"

#include "arch/cpu.h"
#include "os/memory.h"
#include "roots/served.h"
#include "threads/faults.h"
#include "threads/thread.h"

static enum reading reading;

void scan_choose(enum reading chosen)
{
    reading = chosen;
    encoded_init(chosen == READING_THOROUGH);
}

void scan_init(enum reading chosen)
{
    scan_choose(chosen);
    mangled_init();
    noise_init();
}

bool scan_believes(uintptr_t place, uintptr_t word)
{
    const uintptr_t address = without_tag(word);
    if (reading == READING_STRICT)
        return depth_in_large_block(address) < MIB;
    return address == word || !noise_sets_aside(place, word);
}

struct visitor {
    candidate_visitor visit;
    void *data;
};

static void scan_readable_pages(struct range range, void *data)
{
    const struct visitor *visitor = data;
    for (uintptr_t from = range.start; from < range.end; from = align_up(from + 1, PAGE_BYTES))
        from = scan_until_fault(range, from, visitor->visit, visitor->data);
}

static void scan_ordinary_part(struct range part, void *visitor)
{
    if (range_size(part) < SPARSE_BYTES)
        scan_readable_pages(part, visitor);
    else
        os_visit_touched(part, scan_readable_pages, visitor);
}

static void scan_ceded_block(struct range block, struct visitor *visitor)
{
    const os_sigset admitted = faults_admit();
    const uint32_t rights = cpu_lift_keys();
    served_split(block, scan_ordinary_part, NULL, visitor);
    cpu_exchange_keys(rights);
    faults_shut_out(admitted);
}

void scan_block(struct range block, candidate_visitor visit, void *data)
{
    ASSERT(thread_is_shielded());
    struct visitor visitor = {visit, data};
    if (range_is_empty(block))
        return;
    if (ceded_any(block))
        scan_ceded_block(block, &visitor);
    else
        scan_ordinary_part(block, &visitor);
}

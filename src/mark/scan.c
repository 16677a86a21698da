#include "mark/scan.h"

bool scan_is_strict;

bool scan_lies_deep(uintptr_t address)
{
    const struct unit unit = unit_at(address);
    return unit.class == CLASS_LARGE && unit_index(address) - unit.first >= MIB / UNIT_BYTES;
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

void scan_block(struct range block, candidate_visitor visit, void *data)
{
    struct visitor visitor = {visit, data};
    if (range_is_empty(block) || range_size(block) < SPARSE_BYTES)
        scan_readable_pages(block, &visitor);
    else
        os_visit_touched(block, scan_readable_pages, &visitor);
}

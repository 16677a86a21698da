#include "buffers/look.h"

#include <string.h>

#include "arch/peek.h"
#include "heap/ceded.h"
#include "heap/heap.h"
#include "os/assert.h"
#include "os/memory.h"
#include "os/syscall.h"

static bool is_in_ordinary_block(struct range range)
{
    if (!heap_contains(range.start))
        return false;
    const struct range slot = slot_around(range.start);
    return range.end <= slot.end && heap_is_block(slot.start) && !ceded_any(range);
}

static bool is_on_current_page_of_stack(uintptr_t address)
{
    return (address ^ (uintptr_t)__builtin_frame_address(0)) < PAGE_BYTES;
}

/* Page 0 stands for each optional argument that is left out. */
static bool page_is_readable(uintptr_t page)
{
    return page && (is_on_current_page_of_stack(page) || os_page_is_readable(page));
}

/* This changes the byte. */
static bool byte_is_writable(uintptr_t address)
{
    return is_on_current_page_of_stack(address) ||
           os_syscall(SYS_rt_sigpending, address, 1) != -EFAULT;
}

struct range look_readable_part(struct range range)
{
    if (range_is_empty(range) || is_in_ordinary_block(range))
        return range;
    uintptr_t page = align_down(range.start, PAGE_BYTES);
    while (page < range.end && page_is_readable(page))
        page += PAGE_BYTES;
    return (struct range){range.start, max_size(range.start, min_size(page, range.end))};
}

bool look_is_string(uintptr_t start)
{
    for (;; start = align_up(start + 1, PAGE_BYTES)) {
        if (!page_is_readable(align_down(start, PAGE_BYTES)))
            return false;
        if (memchr((const void *)start, '\0', PAGE_BYTES - start % PAGE_BYTES))
            return true;
    }
}

bool look_copy_in(void *target, uintptr_t source, size_t size)
{
    const struct range readable = look_readable_part(range_at(source, size));
    return size == 0 || (!range_is_empty(readable) && range_size(readable) == size &&
                         peek_copy(target, (const void *)source, size));
}

bool look_copy_out(uintptr_t target, const void *source, size_t size)
{
    ASSERT(size <= PAGE_BYTES);
    return size == 0 || ((is_in_ordinary_block(range_at(target, size)) ||
                          (byte_is_writable(target) && byte_is_writable(target + size - 1))) &&
                         peek_copy((void *)target, source, size));
}

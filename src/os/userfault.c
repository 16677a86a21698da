#include "os/userfault.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>

#include "arch/peek.h"
#include "base/compiler.h"
#include "os/pagemap.h"
#include "os/syscall.h"

/* The kernel's interface, which headers before 6.7 lack. */
enum { FEATURE_WP_UNPOPULATED = 1 << 13, FEATURE_WP_ASYNC = 1 << 15 };
enum { CATEGORY_WRITTEN = 1 << 1, CATEGORY_PRESENT = 1 << 3, CATEGORY_SWAPPED = 1 << 4 };
enum { CATEGORY_GUARD = 1 << 8 }; /* Linux 6.15; such a page counts as swapped too */
enum { SCAN_PROTECTS_MATCHES = 1, SCAN_FAILS_IF_UNREGISTERED = 2 };

struct scan_region {
    uint64_t start, end, categories;
};

static const char *open_descriptors(struct userfault *userfault)
{
    /* Without UFFD_USER_MODE_ONLY it takes privileges. Asynchronous faults do not depend on it. */
    userfault->descriptor = (int)os_syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    if (userfault->descriptor < 0)
        return "userfaultfd is not available";

    struct uffdio_api api = {.api = UFFD_API,
                             .features = FEATURE_WP_ASYNC | FEATURE_WP_UNPOPULATED};
    const char *missing = NULL;
    if (os_syscall(SYS_ioctl, userfault->descriptor, UFFDIO_API, &api) != 0)
        missing = "userfaultfd has no asynchronous write protection (Linux 6.7)";
    else if ((userfault->pagemap = pagemap_open()) < 0)
        missing = "/proc/self/pagemap cannot be opened";
    if (missing)
        os_syscall(SYS_close, userfault->descriptor);
    return missing;
}

enum closing { CLOSING_UNTRIED, CLOSING_IS_CLEAN, CLOSING_LEAVES_MARKS };

/* Closes the userfaultfd, with a page of this stack protected. */
static enum closing try_closing(const struct userfault *userfault)
{
    _Alignas(PAGE_BYTES) volatile char page[PAGE_BYTES];
    page[0] = 0;
    const struct range range = range_at((uintptr_t)page, PAGE_BYTES);
    const bool was_marked = userfault_register(userfault, range) &&
                            userfault_protect(userfault, range) &&
                            pagemap_shows_protection(userfault->pagemap, range.start);
    os_syscall(SYS_close, userfault->descriptor);
    const bool is_marked = pagemap_shows_protection(userfault->pagemap, range.start);
    os_syscall(SYS_close, userfault->pagemap);
    return !was_marked ? CLOSING_UNTRIED : is_marked ? CLOSING_LEAVES_MARKS : CLOSING_IS_CLEAN;
}

/* Until a fix in Linux 6.9, closing left the marks of protection on pages that then became
 * writable. The next userfaultfd's scans would take those for protected, and miss every write to
 * them. */
const char *userfault_open(struct userfault *userfault)
{
    static enum closing closing;
    if (closing == CLOSING_UNTRIED) {
        const char *missing = open_descriptors(userfault);
        if (missing)
            return missing;
        closing = try_closing(userfault);
    }
    if (closing == CLOSING_IS_CLEAN)
        return open_descriptors(userfault);
    return closing == CLOSING_UNTRIED
               ? "userfaultfd's write protection could not be tried"
               : "userfaultfd's write protection outlasts it (fixed in Linux 6.9)";
}

void userfault_close(struct userfault *userfault)
{
    os_syscall(SYS_close, userfault->pagemap);
    os_syscall(SYS_close, userfault->descriptor);
}

bool userfault_register(const struct userfault *userfault, struct range range)
{
    struct uffdio_register request = {.range = {range.start, range_size(range)},
                                      .mode = UFFDIO_REGISTER_MODE_WP};
    return os_syscall(SYS_ioctl, userfault->descriptor, UFFDIO_REGISTER, &request) == 0;
}

bool userfault_protect(const struct userfault *userfault, struct range range)
{
    struct uffdio_writeprotect request = {.range = {range.start, range_size(range)},
                                          .mode = UFFDIO_WRITEPROTECT_MODE_WP};
    return os_syscall(SYS_ioctl, userfault->descriptor, UFFDIO_WRITEPROTECT, &request) == 0;
}

typedef void (*region_visitor)(const struct scan_region *region, void *data);

static bool scan(int pagemap, struct range range, struct scan_request request, region_visitor visit,
                 void *data)
{
    struct scan_region regions[128] = {0};
    request.size = sizeof request;
    request.regions = (uintptr_t)regions;
    request.region_count = COUNT_OF(regions);
    request.end = range.end;
    for (request.start = range.start; request.start < range.end; request.start = request.walk_end) {
        long count = os_syscall(SYS_ioctl, pagemap, SCAN_PAGEMAP, &request);
        if (count < 0 || request.walk_end <= request.start) /* as at a written page of 1 GiB */
            return false;
        for (const struct scan_region *region = regions; region < regions + count; region++)
            visit(region, data);
    }
    return true;
}

struct visitor {
    range_visitor visit;
    void *data;
    uintptr_t last_end;
};

static void visit_region(const struct scan_region *region, void *data)
{
    const struct visitor *visitor = data;
    visitor->visit((struct range){region->start, region->end}, visitor->data);
}

static void visit_change(const struct scan_region *region, void *data)
{
    struct visitor *visitor = data;
    if (region->start == visitor->last_end)
        visitor->visit(peek_with_overlap(range_at(region->start, 0)), visitor->data);
    if (region->categories & CATEGORY_WRITTEN)
        visit_region(region, visitor);
    visitor->last_end = region->end;
}

static uint64_t scan_flags(bool protects)
{
    return SCAN_FAILS_IF_UNREGISTERED | (protects ? SCAN_PROTECTS_MATCHES : 0);
}

bool userfault_visit_written(const struct userfault *userfault, struct range range, bool protects,
                             range_visitor visit, void *data)
{
    const struct scan_request request = {.flags = scan_flags(protects),
                                         .category_mask = CATEGORY_WRITTEN,
                                         .return_mask = CATEGORY_WRITTEN};
    return scan(userfault->pagemap, range, request, visit_region,
                &(struct visitor){visit, data, 0});
}

bool userfault_visit_changed(const struct userfault *userfault, struct range range, bool protects,
                             range_visitor visit, void *data)
{
    const struct scan_request request = {.flags = scan_flags(protects),
                                         .category_anyof_mask = CATEGORY_PRESENT | CATEGORY_SWAPPED,
                                         .return_mask = CATEGORY_WRITTEN};
    return scan(userfault->pagemap, range, request, visit_change,
                &(struct visitor){visit, data, 0});
}

bool pagemap_visit_populated(int pagemap, struct range range, range_visitor visit, void *data)
{
    const struct scan_request plain = {.category_anyof_mask = CATEGORY_PRESENT | CATEGORY_SWAPPED,
                                       .return_mask = CATEGORY_PRESENT};
    struct scan_request without_guards = plain;
    without_guards.category_mask = without_guards.category_inverted = CATEGORY_GUARD;
    struct visitor visitor = {visit, data, 0};
    return scan(pagemap, range, without_guards, visit_region, &visitor) ||
           scan(pagemap, range, plain, visit_region, &visitor);
}

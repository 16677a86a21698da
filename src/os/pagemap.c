#include "os/pagemap.h"

#include <fcntl.h>

#include "base/range.h"
#include "os/syscall.h"

/* /proc/self is the main thread's folder, and is empty once that thread has exited. */
int pagemap_open(void)
{
    return (int)os_syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
}

static unsigned uses_of(uint64_t entry)
{
    enum { FILE_SHIFT = 61, USE_SHIFT = 62 };
    const unsigned uses = (unsigned)(entry >> USE_SHIFT);
    return (uses & PAGE_IS_PRESENT) && !(entry >> FILE_SHIFT & 1) ? uses | PAGE_IS_ANONYMOUS : uses;
}

static bool read_entries(int pagemap, uintptr_t start, size_t count, uint64_t *entries)
{
    const size_t size = count * sizeof *entries, offset = (start >> PAGE_SHIFT) * sizeof *entries;
    return os_syscall(SYS_pread64, pagemap, entries, size, offset) == (long)size;
}

bool pagemap_find(int pagemap, uintptr_t start, size_t count, unsigned uses, uint8_t *found)
{
    enum { BATCH = 256 };
    for (size_t done = 0; done < count; done += BATCH) {
        uint64_t entries[BATCH] = {0};
        const size_t batch = min_size(BATCH, count - done);
        if (!read_entries(pagemap, start + done * PAGE_BYTES, batch, entries))
            return false;
        for (size_t i = 0; i < batch; i++)
            found[done + i] |= (uses_of(entries[i]) & uses) != 0;
    }
    return true;
}

bool pagemap_shows_protection(int pagemap, uintptr_t page)
{
    enum { PROTECTION_SHIFT = 57 };
    uint64_t entry = 0;
    return read_entries(pagemap, page, 1, &entry) && (entry >> PROTECTION_SHIFT & 1);
}

bool pagemap_page_is_present(uintptr_t page)
{
    uint8_t is_present = 0;
    const int pagemap = pagemap_open();
    if (pagemap < 0)
        return false;
    pagemap_find(pagemap, page, 1, PAGE_IS_PRESENT, &is_present);
    os_syscall(SYS_close, pagemap);
    return is_present;
}

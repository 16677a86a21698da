// A program's own operator new and delete, which only work as a pair.
#include <new>

#include "lose.h"

static constexpr size_t header = 16;
static long calls;

void *operator new(size_t size)
{
    calls++;
    return static_cast<char *>(memcpy(malloc(header + size), "header", sizeof "header")) + header;
}

void operator delete(void *block) noexcept
{
    if (!block)
        return;
    CHECK(strcmp(static_cast<char *>(block) - header, "header") == 0);
    free(static_cast<char *>(block) - header);
}

void operator delete(void *block, size_t) noexcept
{
    operator delete(block);
}

void *operator new(size_t size, const std::nothrow_t &) noexcept
{
    return operator new(size);
}

void operator delete(void *block, const std::nothrow_t &) noexcept
{
    operator delete(block);
}

static __attribute__((destructor)) void report()
{
    printf("%ld calls\n", calls);
}

// Every form of operator new and delete, whoever defines them.
#include <cstdint>
#include <new>
#include <string>
#include <vector>

#include "lose.h"

// Not every compiler declares these.
void operator delete(void *, size_t) noexcept;
void operator delete[](void *, size_t) noexcept;
void operator delete(void *, size_t, std::align_val_t) noexcept;
void operator delete[](void *, size_t, std::align_val_t) noexcept;

using std::nothrow;

static constexpr std::align_val_t wide{4096};
static volatile size_t too_much = SIZE_MAX / 4;

// A constructor makes this one, and a destructor deletes it.
static std::vector<std::string> early(100, std::string(100, 'x'));

static void *aligned(void *block)
{
    CHECK(reinterpret_cast<uintptr_t>(block) % static_cast<size_t>(wide) == 0);
    return block;
}

static void *make(long form)
{
    switch (form % 8) {
    case 0:
        return operator new(LOST_BYTES);
    case 1:
        return operator new[](LOST_BYTES);
    case 2:
        return operator new(LOST_BYTES, nothrow);
    case 3:
        return operator new[](LOST_BYTES, nothrow);
    case 4:
        return aligned(operator new(LOST_BYTES, wide));
    case 5:
        return aligned(operator new[](LOST_BYTES, wide));
    case 6:
        return aligned(operator new(LOST_BYTES, wide, nothrow));
    default:
        return aligned(operator new[](LOST_BYTES, wide, nothrow));
    }
}

static void delete_in_every_form()
{
    operator delete(make(0));
    operator delete[](make(1));
    operator delete(make(0), LOST_BYTES);
    operator delete[](make(1), LOST_BYTES);
    operator delete(make(2), nothrow);
    operator delete[](make(3), nothrow);
    operator delete(make(4), wide);
    operator delete[](make(5), wide);
    operator delete(make(4), LOST_BYTES, wide);
    operator delete[](make(5), LOST_BYTES, wide);
    operator delete(make(6), wide, nothrow);
    operator delete[](make(7), wide, nothrow);
    operator delete(nullptr);
}

// The allocators differ in this, so it is printed and compared with a plain run.
static void fail()
{
    setvbuf(stdout, nullptr, _IONBF, 0);
    puts(operator new(too_much, nothrow) ? "nothrow succeeded" : "nothrow gave null");
    std::set_new_handler([] {
        puts("new_handler");
        std::set_new_handler(nullptr);
    });
    try {
        operator delete(operator new(too_much));
    } catch (const std::bad_alloc &) {
        puts("bad_alloc");
    }
}

int main(int, char **argv)
{
    if (strcmp(argv[1], "fail") == 0)
        fail();
    delete_in_every_form();
    for (long count = count_in(argv); count--;)
        lose(make(count));
    CHECK(early.back() == std::string(100, 'x'));
    return 0;
}

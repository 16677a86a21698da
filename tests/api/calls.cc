// The API from C++. Addresses are kept complemented, where the collector cannot see them.
#include <gleaner.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (std::puts(#condition), std::exit(1)))
#define NOINLINE __attribute__((noinline))

namespace
{

constexpr size_t count = 1000, block_bytes = 200;
void **volatile holder;
uintptr_t hidden[count];

NOINLINE void fill(void *(*allocate)(size_t))
{
    if (holder)
        std::memset(holder, 0, count * sizeof(void *)); // a stale copy of its address may remain
    holder = static_cast<void **>(allocate(count * sizeof(void *)));
    for (size_t i = 0; i < count; i++)
        gleaner_store(&holder[i], std::malloc(block_bytes));
}

NOINLINE void keep_hidden_blocks()
{
    for (uintptr_t &address : hidden) {
        char *block = static_cast<char *>(std::memset(std::malloc(block_bytes), 7, block_bytes));
        gleaner_keep(block + 1);
        address = ~reinterpret_cast<uintptr_t>(block);
    }
}

uint64_t blocks_reclaimed_by_a_cycle()
{
    gleaner_stats before, after;
    gleaner_get_stats(&before);
    gleaner_collect();
    gleaner_get_stats(&after);
    CHECK(after.cycles > before.cycles && after.barrier);
    return after.reclaimed_blocks - before.reclaimed_blocks;
}

void collect()
{
    fill(gleaner_malloc_tracked);
    keep_hidden_blocks();
    CHECK(blocks_reclaimed_by_a_cycle() < count / 10);
    fill(gleaner_malloc_leaf);
    CHECK(blocks_reclaimed_by_a_cycle() > 2 * count - count / 10);
    CHECK(!gleaner_malloc_leaf(SIZE_MAX) && !gleaner_malloc_tracked(SIZE_MAX));

    gleaner_stats before, after;
    while (gleaner_step(4096))
        continue;
    gleaner_get_stats(&before);
    fill(std::malloc);
    while (gleaner_step(4096))
        continue;
    gleaner_get_stats(&after);
    CHECK(after.cycles > before.cycles);
    CHECK(!gleaner_check_leaks());
}

// The marker steps aside for each setuid.
void collect_beside_setuid()
{
    std::atomic<bool> done{false};
    std::thread other([&] {
        for (; !done; usleep(100))
            CHECK(setuid(getuid()) == 0);
    });
    for (int i = 0; i < 200; i++)
        blocks_reclaimed_by_a_cycle();
    done = true;
    other.join();
}

void check_leaks()
{
    fill(gleaner_malloc_tracked);
    keep_hidden_blocks();
    CHECK(!gleaner_check_leaks());
    fill(gleaner_malloc_leaf);
    CHECK(gleaner_check_leaks());
}

} // namespace

int main(int argc, char **argv)
{
    if (argc > 1 && std::strcmp(argv[1], "leaks") == 0)
        check_leaks();
    else if (argc > 1 && std::strcmp(argv[1], "setuid") == 0)
        collect_beside_setuid();
    else
        collect();
}

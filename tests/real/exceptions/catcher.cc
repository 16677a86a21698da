// Usage: catcher RELAY-LIBRARY. Prints digests of the exceptions that several threads caught.
// Half-way through, it waits for its input.
#include <cstdio>
#include <dlfcn.h>
#include <err.h>
#include <future>

#include "failure.h"

namespace
{

constexpr unsigned rounds = 8, threads = 4, throws = 300;
using Caught = std::vector<std::exception_ptr>;

Caught catch_many(decltype(&relay) thrower, unsigned first)
{
    Caught caught;
    for (unsigned number = first; number < first + throws; number++) {
        try {
            thrower(number);
        } catch (const std::nested_exception &wrapper) {
            caught.push_back(wrapper.nested_ptr());
        }
    }
    return caught;
}

size_t digest(const Caught &caught)
{
    std::string all;
    for (const std::exception_ptr &exception : caught) {
        try {
            std::rethrow_exception(exception);
        } catch (const Failure &failure) {
            all += failure.what();
            for (const std::string &step : failure.trail)
                all += step;
        }
    }
    return std::hash<std::string>{}(all);
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "which library?");
    for (unsigned round = 0; round < rounds; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        if (!library)
            errx(1, "%s", dlerror());
        auto thrower = reinterpret_cast<decltype(&relay)>(dlsym(library, "relay"));

        std::future<Caught> results[threads];
        unsigned first = round * threads * throws;
        for (std::future<Caught> &result : results)
            result = std::async(std::launch::async, catch_many, thrower, first += throws);
        if (round == rounds / 2)
            std::getchar();
        for (std::future<Caught> &result : results) {
            const Caught caught = result.get();
            std::printf("%zu %zx\n", caught.size(), digest(caught));
        }
        dlclose(library);
    }
}

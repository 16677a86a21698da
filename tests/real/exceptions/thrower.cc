#include "failure.h"

namespace
{

// Takes over, and overwrites, any part of the exception that was reclaimed in flight.
struct Scribbler {
    ~Scribbler()
    {
        for (size_t size = 16; size <= 256; size += 16)
            scrawls.emplace_back(size, '#');
    }
    std::vector<std::string> scrawls;
};

} // namespace

Failure::Failure(unsigned number) : std::runtime_error("failure " + std::to_string(number))
{
    for (unsigned step = 0; step < 8; step++)
        trail.emplace_back(20 + step * 20, static_cast<char>('a' + (number + step) % 26));
}

void descend(unsigned number, unsigned depth) // NOLINT(misc-no-recursion)
{
    Scribbler scribbler;
    if (depth == 0)
        throw Failure(number);
    descend(number, depth - 1);
}

#include "failure.h"

namespace
{

// Takes over, and overwrites, any part of the exception that was reclaimed in flight.
class Scribbler
{
  public:
    ~Scribbler()
    {
        for (size_t size = 16; size <= 256; size += 16)
            scrawls.emplace_back(size, '#');
    }

  private:
    std::vector<std::string> scrawls;
};

Failure make_failure(unsigned number)
{
    Failure failure("failure " + std::to_string(number));
    for (unsigned step = 0; step < 8; step++)
        failure.trail.emplace_back(20 + step * 20, static_cast<char>('a' + (number + step) % 26));
    return failure;
}

} // namespace

void descend(unsigned number, unsigned depth) // NOLINT(misc-no-recursion)
{
    Scribbler scribbler;
    if (depth == 0)
        throw make_failure(number);
    descend(number, depth - 1);
}

// An exception is thrown in a linked library, wrapped in a loaded one, and caught in the program.
// While it is in flight, only the unwinder and the C++ runtime know where it is.
#ifndef FAILURE_H
#define FAILURE_H

#include <stdexcept>
#include <string>
#include <vector>

struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
    std::vector<std::string> trail;
};

// Throws a Failure through frames whose destructors allocate.
void descend(unsigned number, unsigned depth);

// Throws a std::logic_error, with the Failure nested in it.
extern "C" void relay(unsigned number);

#endif

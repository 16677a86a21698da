#include "failure.h"

void relay(unsigned number)
{
    try {
        descend(number, number % 8);
    } catch (Failure &failure) {
        failure.trail.push_back("relayed by a loaded library as " + std::to_string(number));
        std::throw_with_nested(std::logic_error("relay"));
    }
}

// C++: new and delete, containers, smart pointers and exceptions.
#include <list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "case.h"

namespace
{

struct alignas(128) Aligned {
    char bytes[128];
};

struct Counted {
    ~Counted()
    {
        ESCAPE(this);
    }
};

struct Partner {
    std::shared_ptr<Partner> other;
};

struct Careless {
    char *buffer = new char[90];
};

} // namespace

CASE(forms_of_new, "direct 4/1; direct 40/1; direct 128/1; direct 11/1")
{
    ESCAPE(new (std::nothrow) int);
    ESCAPE(new int[10]);
    ESCAPE(new Aligned);
    ESCAPE(new Counted[3]); // with its count in front
}

CASE(held_by_statics, "")
{
    static const std::map<int, std::string> names = {{1, std::string(100, 'x')}};
    static const auto *const never_destroyed = new std::list<int>(10);
    thread_local const std::vector<int> numbers(100);
    kept = new Counted[3];
    ESCAPE(never_destroyed);
    std::thread([] { ESCAPE(std::make_unique<int>().get()); }).join();
}

CASE(vector_of_strings, "direct 24/1 holding 266/3")
{
    ESCAPE(new std::vector<std::string>(2, std::string(100, 'x')));
}

CASE(short_string, "direct 32/1")
{
    ESCAPE(new std::string("short"));
}

CASE(linked_container, "cycle 96/4")
{
    ESCAPE(new std::list<long>(3));
}

CASE(shared_pointers_in_a_cycle, "cycle 64/2")
{
    const auto one = std::make_shared<Partner>(), two = std::make_shared<Partner>();
    one->other = two;
    two->other = one;
}

CASE(destructor_forgets_a_member, "direct 90/1 freeing in destructor_forgets_a_member")
{
    const auto owner = std::make_unique<Careless>();
    ESCAPE(owner.get());
}

static NOINLINE void hold_and_throw()
{
    const std::string tidy(100, 'x');
    char *careless = new char[91];
    ESCAPE(careless);
    if (!kept)
        throw std::runtime_error(tidy);
    delete[] careless;
}

CASE(thrown_past, "direct 91/1; direct 93/1")
{
    try {
        hold_and_throw();
    } catch (const std::runtime_error &) {
        lose(93);
    }
}

ENDING_CASE(never_caught, KILLED_BY(SIGABRT), "direct 92/1")
{
    close(STDERR_FILENO);
    lose(92);
    move_on();
    throw std::runtime_error("the exception itself is no leak");
}

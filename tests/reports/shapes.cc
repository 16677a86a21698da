// A plugin that leaks from a C++ method.
namespace shapes
{
struct Factory {
    static int *make(int count);
};

__attribute__((noinline)) int *Factory::make(int count)
{
    int *numbers = new int[count];
    numbers[0] = count;
    return numbers;
}
} // namespace shapes

extern "C" void plugin_leak()
{
    __asm__ volatile("" : : "r"(shapes::Factory::make(11)) : "memory");
}

// C++ containers, which reach the allocator through operator new and sized delete.
#include <cstdio>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

int main()
{
    std::map<unsigned, std::list<std::shared_ptr<std::string>>> index;
    unsigned long sum = 0;
    for (unsigned i = 0; i < 12000000; i++) {
        auto &recent = index[i * 2654435761U >> 24];
        recent.push_back(std::make_shared<std::string>(20 + i % 200, 'x'));
        if (recent.size() > 16) {
            sum += std::vector<char>(recent.front()->begin(), recent.front()->end()).size();
            recent.pop_front();
        }
    }
    std::printf("%lu\n", sum);
}

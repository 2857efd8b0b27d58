// The program never names std::bad_alloc, so a static runtime does not link that class.
#include <cstring>
#include <exception>

int main() {
    try {
        void *volatile block = operator new(std::size_t{1} << 60);
        return block ? 1 : 2;
    } catch (const std::exception &error) {
        return std::strcmp(error.what(), "std::bad_alloc");
    }
}

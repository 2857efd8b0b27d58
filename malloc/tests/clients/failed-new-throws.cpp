// Link with `-static`, or with `-lhakmem -static-libstdc++`. Expected: exit status 0.
#include <cstddef>
#include <new>

int main() {
    try {
        char *volatile block = new char[std::size_t{1} << 60];
        return block ? 1 : 2;
    } catch (const std::bad_alloc &) {
        return 0;
    }
}

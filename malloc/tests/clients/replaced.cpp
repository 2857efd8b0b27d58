// A program that replaces only the four basic forms. The standard sends all others to them.
#include "holds.hpp"
#include <new>

using std::align_val_t;
using std::nothrow;
using std::size_t;

constexpr align_val_t WIDE{64};
static int live;

// What these hand out is not the start of a block, so only they can free it.
void *operator new(size_t size) { return live++, (char *)std::malloc(size + 16) + 16; }
void operator delete(void *p) noexcept { live--, std::free((char *)p - 16); }

void *operator new(size_t size, align_val_t align) {
    return live++, (char *)std::aligned_alloc(size_t(align), size + size_t(align)) + size_t(align);
}

void operator delete(void *p, align_val_t align) noexcept {
    HOLDS(align == WIDE);
    live--, std::free((char *)p - size_t(align));
}

#define PAIR(allocate, release) \
    do {                        \
        void *p = allocate;     \
        HOLDS(live == 1);       \
        release;                \
        HOLDS(live == 0);       \
    } while (0)

int main() {
    const size_t n = 256;
    PAIR(operator new(n), operator delete(p, n));
    PAIR(operator new(n, nothrow), operator delete(p, nothrow));
    PAIR(operator new[](n), operator delete[](p));
    PAIR(operator new[](n), operator delete[](p, n));
    PAIR(operator new[](n, nothrow), operator delete[](p, nothrow));
    PAIR(operator new(n, WIDE), operator delete(p, n, WIDE));
    PAIR(operator new(n, WIDE, nothrow), operator delete(p, WIDE, nothrow));
    PAIR(operator new[](n, WIDE), operator delete[](p, WIDE));
    PAIR(operator new[](n, WIDE), operator delete[](p, n, WIDE));
    PAIR(operator new[](n, WIDE, nothrow), operator delete[](p, WIDE, nothrow));
}

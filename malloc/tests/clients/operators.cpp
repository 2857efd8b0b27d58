// Every form of new and delete, and what each does when memory runs out.
#include "holds.hpp"
#include <cstdint>
#include <hakmem.h>
#include <new>
#include <sys/resource.h>
#include <vector>

using std::nothrow;
using std::size_t;

constexpr size_t MIB = 1 << 20;
constexpr std::align_val_t WIDE{512};

struct Form {
    void *(*allocate)(size_t);
    void (*release)(void *, size_t);
    size_t alignment;
    bool throws;
};

#define FORM(allocate, release, alignment, throws) \
    Form { [](size_t n) { return allocate; }, [](void *p, size_t n) { (void)n, release; }, alignment, throws }

const Form forms[] = {
    FORM(operator new(n), operator delete(p), 16, true),
    FORM(operator new(n), operator delete(p, n), 16, true),
    FORM(operator new(n, nothrow), operator delete(p, nothrow), 16, false),
    FORM(operator new[](n), operator delete[](p), 16, true),
    FORM(operator new[](n), operator delete[](p, n), 16, true),
    FORM(operator new[](n, nothrow), operator delete[](p, nothrow), 16, false),
    FORM(operator new(n, WIDE), operator delete(p, WIDE), 512, true),
    FORM(operator new(n, WIDE), operator delete(p, n, WIDE), 512, true),
    FORM(operator new(n, WIDE, nothrow), operator delete(p, WIDE, nothrow), 512, false),
    FORM(operator new[](n, WIDE), operator delete[](p, WIDE), 512, true),
    FORM(operator new[](n, WIDE), operator delete[](p, n, WIDE), 512, true),
    FORM(operator new[](n, WIDE, nothrow), operator delete[](p, WIDE, nothrow), 512, false),
};

static int handler_calls;
static void *reserve;

static void allocates(const Form &form) {
    for (size_t size : {size_t{0}, size_t{1}, size_t{100}, size_t{5000}, 100 * MIB}) {
        // More rounds than the limit on address space would allow if a block leaked.
        for (int round = 0; round < 10; round++) {
            void *first = form.allocate(size), *second = form.allocate(size);
            HOLDS(first && second && first != second);
            HOLDS((uintptr_t(first) | uintptr_t(second)) % form.alignment == 0);
            form.release(first, size);
            form.release(second, size);
        }
    }
    form.release(nullptr, 0);
}

static void fails(const Form &form, size_t size, std::new_handler handler, int calls) {
    handler_calls = 0;
    std::set_new_handler(handler);
    try {
        HOLDS(form.allocate(size) == nullptr && !form.throws);
    } catch (const std::bad_alloc &) {
        HOLDS(form.throws);
    }
    HOLDS(handler_calls == calls);
}

static void recovers(const Form &form) {
    reserve = operator new(400 * MIB);
    std::set_new_handler([] {
        operator delete(reserve);
        reserve = nullptr;
        std::set_new_handler(nullptr);
    });
    void *block = form.allocate(400 * MIB);
    HOLDS(block && !reserve);
    form.release(block, 400 * MIB);
}

int main() {
    rlimit space{700 * MIB, 700 * MIB};
    HOLDS(setrlimit(RLIMIT_AS, &space) == 0);
    for (const Form &form : forms) {
        allocates(form);
        recovers(form);
        for (size_t size : {800 * MIB, SIZE_MAX / 2 + 1}) {
            fails(form, size, nullptr, 0);
            fails(form, size, [] { if (++handler_calls == 3) std::set_new_handler(nullptr); }, 3);
            fails(form, size, [] { handler_calls++, throw std::bad_alloc(); }, 1);
        }
    }
    HOLDS(std::vector<int>(handler_calls + 100, 7).back() == 7);
    return 0;
}

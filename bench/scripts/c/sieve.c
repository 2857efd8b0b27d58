#include "checked.h"

typedef ARRAY(bool) Bools;

static i64 count_primes(i64 n) {
    Bools composite = NEW(Bools, add(n, 1));
    i64 count = 0;
    for (i64 i = 2; i <= n; i++) {
        if (AT(composite, i)) continue;
        count = add(count, 1);
        for (i64 multiple = mul(i, i); multiple <= n; multiple = add(multiple, i))
            AT(composite, multiple) = true;
    }
    release(composite.items);
    return count;
}

void run(i64 n) {
    i64 total = 0;
    for (i64 round = 0; round < 20; round++) total = add(total, count_primes(add(n, round)));
    print(total);
}

#include "checked.h"

static void quicksort(Ints items, i64 low, i64 high) {
    if (low >= high) return;
    i64 pivot = AT(items, low), i = low, j = high;
    while (i <= j) {
        while (AT(items, i) < pivot) i = add(i, 1);
        while (AT(items, j) > pivot) j = sub(j, 1);
        if (i <= j) {
            swap(items, i, j);
            i = add(i, 1);
            j = sub(j, 1);
        }
    }
    quicksort(items, low, j);
    quicksort(items, i, high);
}

void run(i64 n) {
    Ints items = NEW(Ints, n);
    i64 seed = 42, digest = 0;
    for (i64 i = 0; i < n; i++) AT(items, i) = seed = rem(mul(seed, 16807), 2147483647);
    quicksort(items, 0, sub(n, 1));
    for (i64 i = 0; i < n; i++) digest = rem(add(mul(digest, 31), AT(items, i)), 1000000007);
    print(digest);
}

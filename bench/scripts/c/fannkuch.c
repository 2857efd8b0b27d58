#include "checked.h"

static i64 count_flips(Ints order, Ints scratch, i64 n) {
    for (i64 i = 0; i < n; i++) AT(scratch, i) = AT(order, i);
    i64 flips = 0;
    for (; AT(scratch, 0) != 0; flips = add(flips, 1))
        for (i64 low = 0, high = AT(scratch, 0); low < high; low = add(low, 1), high = sub(high, 1))
            swap(scratch, low, high);
    return flips;
}

static bool advance(Ints order, Ints turns, i64 n) {
    for (i64 i = 1; i < n; i++) {
        if (AT(turns, i) < i) {
            swap(order, rem(i, 2) == 0 ? 0 : AT(turns, i), i);
            AT(turns, i) = add(AT(turns, i), 1);
            return true;
        }
        AT(turns, i) = 0;
    }
    return false;
}

void run(i64 n) {
    Ints order = NEW(Ints, n), scratch = NEW(Ints, n), turns = NEW(Ints, n);
    for (i64 i = 0; i < n; i++) AT(order, i) = i;
    i64 sum = 0, most = 0, sign = 1;
    do {
        i64 flips = count_flips(order, scratch, n);
        sum = add(sum, mul(sign, flips));
        sign = sub(0, sign);
        if (flips > most) most = flips;
    } while (advance(order, turns, n));
    print(sum);
    print(most);
}

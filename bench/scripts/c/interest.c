#include "checked.h"

static i64 grow(i64 balance, i64 basis_points, i64 periods) {
    for (i64 period = 0; period < periods; period++)
        balance = add(balance, quot(mul(balance, basis_points), 10000));
    return balance;
}

void run(i64 unused) {
    i64 total = 0;
    for (i64 scenario = 0; scenario < 200000; scenario++)
        total = add(total, grow(add(100000, rem(scenario, 1000)), add(10, rem(scenario, 90)), 60));
    print(total);
}

#include "checked.h"

static const i64 WORD = 282429536481, HALF = 282429536481 / 2;

static inline i64 wrap(i64 x) {
    i64 r = rem(x, WORD);
    return r > HALF ? sub(r, WORD) : r < -HALF ? add(r, WORD) : r;
}

static inline i64 div_nearest(i64 a, i64 b) {
    i64 twice = mul(2, rem(a, b));
    return twice > b ? add(quot(a, b), 1) : twice < sub(0, b) ? sub(quot(a, b), 1) : quot(a, b);
}

static i64 local_loop(i64 n) {
    i64 s = 0;
    for (i64 i = 0; i < n; i = add(i, 1)) s = wrap(add(s, div_nearest(wrap(mul(i, i)), 7)));
    return s;
}

static i64 nested_locals(i64 n) {
    i64 s = 0;
    for (i64 i = 0; i < n; i++)
        for (i64 j = 0; j < n; j++) s = wrap(add(s, div_nearest(mul(i, j), 7)));
    return s;
}

static i64 leaf(i64 i) { return div_nearest(wrap(add(wrap(mul(i, i)), i)), 7); }

static i64 total;

void run(i64 unused) {
    print(local_loop(10000000));

    for (i64 i = 0; i < 3000; i++)
        for (i64 j = 0; j < 3000; j++) total = wrap(add(total, div_nearest(mul(i, j), 7)));
    print(total);
    print(nested_locals(3000));

    total = 0;
    for (i64 i = 0; i < 1000000; i++) total = wrap(add(total, leaf(i)));
    print(total);
}

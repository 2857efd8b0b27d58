#include "checked.h"

void run(i64 n) {
    i64 longest = 0;
    for (i64 start = 1; start <= n; start++) {
        i64 steps = 0;
        for (i64 x = start; x != 1; steps = add(steps, 1))
            x = rem(x, 2) == 0 ? quot(x, 2) : add(mul(3, x), 1);
        if (steps > longest) longest = steps;
    }
    print(longest);
}

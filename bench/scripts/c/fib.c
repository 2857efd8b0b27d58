#include "checked.h"

static i64 fib(i64 n) { return n < 2 ? n : add(fib(sub(n, 1)), fib(sub(n, 2))); }

void run(i64 n) { print(fib(n)); }

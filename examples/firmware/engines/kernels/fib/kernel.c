#include <stdint.h>

int32_t run(int32_t n) { return n < 2 ? n : run(n - 1) + run(n - 2); }

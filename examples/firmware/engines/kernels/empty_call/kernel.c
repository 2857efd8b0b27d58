#include <stdint.h>

int32_t run(int32_t value) { return value; }

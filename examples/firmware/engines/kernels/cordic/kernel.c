#include <stdint.h>

enum { STEP_COUNT = 12 };
static const int16_t angles[STEP_COUNT] = {12868, 7596, 4014, 2037, 1023, 512, 256, 128, 64, 32, 16, 8};

static int32_t compute_sine(int32_t angle) {
    int32_t x = 9949, y = 0, rest = angle;
    for (int step = 0; step < STEP_COUNT; step++) {
        int32_t dx = y >> step, dy = x >> step;
        if (rest >= 0) x -= dx, y += dy, rest -= angles[step];
        else x += dx, y -= dy, rest += angles[step];
    }
    return y;
}

int32_t run(int32_t angle_count) {
    int32_t total = 0;
    for (int32_t i = 0; i < angle_count; i++) total += compute_sine(i * 400);
    return total;
}

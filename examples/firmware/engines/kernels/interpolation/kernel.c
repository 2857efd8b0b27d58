#include <stdint.h>

enum { POINT_COUNT = 12 };
static const int16_t readings[POINT_COUNT] = {0, 190, 420, 760, 1230, 1800, 2400, 2950, 3390, 3700, 3900, 4096};
static const int16_t temperatures[POINT_COUNT] = {0, 150, 300, 450, 600, 750, 900, 1050, 1200, 1350, 1500, 1650};

static int32_t interpolate_temperature(int32_t reading) {
    int low = 0, high = POINT_COUNT - 1;
    while (high - low > 1) {
        int middle = (low + high) >> 1;
        if (readings[middle] <= reading) low = middle;
        else high = middle;
    }
    int32_t rise = temperatures[high] - temperatures[low];
    return temperatures[low] + rise * (reading - readings[low]) / (readings[high] - readings[low]);
}

int32_t run(int32_t reading_count) {
    int32_t total = 0;
    for (int32_t i = 0; i < reading_count; i++) total += interpolate_temperature(i * 773 & 4095);
    return total;
}

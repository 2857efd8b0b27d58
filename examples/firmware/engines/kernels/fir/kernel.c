#include <stdint.h>

static const int16_t taps[16] = {
    -120, -340, -210, 610, 2100, 3900, 5200, 5244, 5244, 5200, 3900, 2100, 610, -210, -340, -120,
};
static int16_t samples[144];

void setup(void) {
    for (int i = 0; i < 144; i++) samples[i] = i * 773 % 4096 - 2048;
}

int32_t run(int32_t output_count) {
    int32_t total = 0;
    for (int32_t i = 0; i < output_count; i++) {
        int32_t sum = 0;
        for (int j = 0; j < 16; j++) sum += taps[j] * samples[i + j];
        total += sum >> 15;
    }
    return total;
}

#include <stddef.h>
#include <stdint.h>

static const float B0 = 0.0675f, B1 = 0.135f, B2 = 0.0675f, A1 = -1.143f, A2 = 0.413f;

int32_t run(const uint8_t *samples, size_t length) {
    float state1 = 0, state2 = 0, peak = 0;
    for (size_t i = 0; i < length; i++) {
        float input = samples[i];
        float output = B0 * input + state1;
        state1 = B1 * input - A1 * output + state2;
        state2 = B2 * input - A2 * output;
        if (output > peak) peak = output;
    }
    return peak * 100.0f;
}

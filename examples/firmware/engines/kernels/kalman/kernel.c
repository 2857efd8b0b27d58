#include <stddef.h>
#include <stdint.h>

int32_t run(const uint8_t *samples, size_t length) {
    float estimate = 0, variance = 100;
    for (size_t i = 0; i < length; i++) {
        variance += 0.5f;
        float gain = variance / (variance + 16.0f);
        estimate += gain * (samples[i] - estimate);
        variance *= 1.0f - gain;
    }
    return estimate * 10.0f;
}

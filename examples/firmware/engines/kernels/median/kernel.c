#include <stddef.h>
#include <stdint.h>

enum { WIDTH = 5 };

int32_t run(const uint8_t *samples, size_t length) {
    int32_t window[WIDTH], total = 0;
    for (size_t start = 0; start + WIDTH <= length; start++) {
        for (int i = 0; i < WIDTH; i++) {
            int32_t sample = samples[start + i];
            int j = i;
            for (; j > 0 && window[j - 1] > sample; j--) window[j] = window[j - 1];
            window[j] = sample;
        }
        total += window[WIDTH / 2];
    }
    return total;
}

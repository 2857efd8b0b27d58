#include <stddef.h>
#include <stdint.h>

uint8_t frame[256];

int32_t run(const uint8_t *data, size_t length) {
    size_t code_index = 0, end = 1;
    for (size_t i = 0; i < length; i++) {
        if (data[i] == 0) {
            frame[code_index] = end - code_index;
            code_index = end;
        } else {
            frame[end] = data[i];
        }
        end++;
    }
    frame[code_index] = end - code_index;

    int32_t sum = 0, checksum = 0;
    for (size_t i = 0; i < end; i++) {
        sum += frame[i];
        checksum += sum;
    }
    return checksum;
}

#include <stddef.h>
#include <stdint.h>

static const uint8_t alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
uint8_t text[256];

int32_t run(const uint8_t *data, size_t length) {
    size_t end = 0;
    for (size_t i = 0; i + 2 < length; i += 3) {
        uint32_t group = data[i] << 16 | data[i + 1] << 8 | data[i + 2];
        text[end] = alphabet[group >> 18];
        text[end + 1] = alphabet[group >> 12 & 63];
        text[end + 2] = alphabet[group >> 6 & 63];
        text[end + 3] = alphabet[group & 63];
        end += 4;
    }
    int32_t sum = 0;
    for (size_t i = 0; i < end; i++) sum += text[i];
    return sum;
}

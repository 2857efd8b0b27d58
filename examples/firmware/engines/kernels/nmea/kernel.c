#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int32_t run(const uint8_t *text, size_t length) {
    int32_t total = 0, sum = 0, field = 0, checksum = 0;
    bool is_trailer = false;
    for (size_t i = 0; i < length; i++) {
        int32_t byte = text[i];
        if (byte == '$') {
            sum = field = checksum = 0;
            is_trailer = false;
        } else if (is_trailer) {
            if (byte == '\r' && field == checksum) total += sum;
            field = field << 4 | (byte > '9' ? byte - 55 : byte & 15);
        } else if (byte == '*') {
            sum += field;
            field = 0;
            is_trailer = true;
        } else {
            checksum ^= byte;
            if (byte == ',') {
                sum += field;
                field = 0;
            } else if (byte >= '0' && byte <= '9') {
                field = field * 10 + byte - '0';
            }
        }
    }
    return total;
}

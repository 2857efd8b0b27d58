#include <stddef.h>
#include <stdint.h>

enum state { SYNC, LENGTH, PAYLOAD, CHECKSUM };

int32_t run(const uint8_t *data, size_t length) {
    enum state state = SYNC;
    int32_t remaining = 0, sum = 0, total = 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = data[i];
        if (state == PAYLOAD) {
            sum += byte;
            if (--remaining == 0) state = CHECKSUM;
        } else if (state == SYNC) {
            if (byte == 0x7E) state = LENGTH;
        } else if (state == LENGTH) {
            remaining = byte;
            sum = 0;
            state = byte == 0 || byte > 32 ? SYNC : PAYLOAD;
        } else {
            if ((sum & 0xFF) == byte) total += sum;
            state = SYNC;
        }
    }
    return total;
}

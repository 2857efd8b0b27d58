#include <stddef.h>
#include <stdint.h>

int32_t run(const uint8_t *data, size_t length) {
    uint32_t hash = 0x811C9DC5;
    for (size_t i = 0; i < length; i++) hash = (hash ^ data[i]) * 0x01000193;
    return hash;
}

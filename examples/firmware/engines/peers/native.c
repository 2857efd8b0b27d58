// The kernels as machine code. An image is only a kernel's name.
#include <string.h>

#include "engine.h"

// `run` has one of two signatures, and `setup` is optional.
#define KERNEL(name) int32_t name##_run(); __attribute__((weak)) void name##_setup(void) {}
#include "kernels.inc"
#undef KERNEL

static void (*run)(void);
static const uint8_t *input_bytes;
static size_t input_length;

void engine_load(void *heap, const uint8_t *image, size_t size, size_t linear_memory_size) {
#define KERNEL(name)                                              \
    if (size == strlen(#name) && !memcmp(image, #name, size)) {   \
        run = (void (*)(void))name##_run;                         \
        name##_setup();                                           \
    }
#include "kernels.inc"
}

void engine_copy_input(const uint8_t *input, size_t length) {
    input_bytes = input;
    input_length = length;
}

int32_t engine_call_with_integer(int32_t value) {
    return ((int32_t (*)(int32_t))run)(value);
}

int32_t engine_call_with_input(void) {
    return ((int32_t (*)(const uint8_t *, size_t))run)(input_bytes, input_length);
}

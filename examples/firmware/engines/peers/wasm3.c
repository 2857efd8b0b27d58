// wasm3, with a linear memory of the size that the module uses instead of a 64 KiB page.
#include <string.h>

#include "allocator.h"
#include "engine.h"
#include "m3_env.h"

static IM3Runtime runtime;
static IM3Function run;
static uint32_t input_address, input_length;

static void check_result(M3Result error) {
    if (error) host_fail(error);
}

void engine_load(void *heap, const uint8_t *image, size_t size, size_t linear_memory_size) {
    peer_heap = heap;
    IM3Environment environment = m3_NewEnvironment();
    runtime = m3_NewRuntime(environment, VALUE_STACK_SIZE, NULL);
    runtime->memoryLimit = linear_memory_size;
    IM3Module module;
    check_result(m3_ParseModule(environment, &module, image, size));
    check_result(m3_LoadModule(runtime, module));
    check_result(m3_FindFunction(&run, runtime, "run"));
    IM3Function setup;
    M3Result error = m3_FindFunction(&setup, runtime, "setup");
    if (error != m3Err_functionLookupFailed) check_result(error ? error : m3_Call(setup, 0, NULL));
}

void engine_copy_input(const uint8_t *input, size_t length) {
    input_address = runtime->memoryLimit;
    input_length = length;
    runtime->memoryLimit += length;
    check_result(ResizeMemory(runtime, 1));
    uint32_t memory_size;
    memcpy(m3_GetMemory(runtime, &memory_size, 0) + input_address, input, length);
}

static inline int32_t call_run(uint32_t argument_count, const void *arguments[]) {
    int32_t result;
    check_result(m3_Call(run, argument_count, arguments));
    check_result(m3_GetResults(run, 1, (const void *[]){&result}));
    return result;
}

int32_t engine_call_with_integer(int32_t value) {
    return call_run(1, (const void *[]){&value});
}

int32_t engine_call_with_input(void) {
    return call_run(2, (const void *[]){&input_address, &input_length});
}

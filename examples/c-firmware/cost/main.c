/* Counts the instructions of calls from C, under QEMU's `-icount shift=7`. examples/firmware/calls
 * makes the same calls from Rust. */

#include <stdio.h>
#include <stdlib.h>

#include "calls_image.h"
#include "crowny.h"
#include "hakmem_embedded.h"

#define REPEAT_COUNT 1000
/* It counts down, 16 times in 5 instructions. */
#define TIMER ((volatile struct { uint32_t control, value, reload; } *)0x40000000)

static crowny_vm vm;
static crowny_function do_nothing, add, scale, is_odd, read_first, call_host;

static void negate(crowny_vm *vm, const crowny_value *arguments, void *context)
{
    (void)context;
    crowny_return(vm, crowny_i32(-arguments[0].as.i32));
}

#define CALL(function, arguments, count, result) \
    if (crowny_call(&vm, function, arguments, count, result) != CROWNY_OK) exit(EXIT_FAILURE)

static int32_t run_baseline(int32_t input)
{
    return input;
}

static int32_t run_do_nothing(int32_t input)
{
    CALL(do_nothing, NULL, 0, NULL);
    return input;
}

static int32_t run_add(int32_t input)
{
    crowny_value arguments[] = {crowny_i32(input), crowny_i32(1)}, result;
    CALL(add, arguments, 2, &result);
    return result.as.i32;
}

static int32_t run_scale(int32_t input)
{
    crowny_value argument = crowny_f32((float)input), result;
    CALL(scale, &argument, 1, &result);
    return (int32_t)result.as.f32;
}

static int32_t run_is_odd(int32_t input)
{
    crowny_value argument = crowny_u16((uint16_t)input), result;
    CALL(is_odd, &argument, 1, &result);
    return result.as.boolean;
}

static int32_t run_read_first(int32_t input)
{
    uint8_t packet[] = {(uint8_t)input};
    crowny_value argument = crowny_bytes(packet, sizeof packet), result;
    CALL(read_first, &argument, 1, &result);
    return (int32_t)result.as.i64;
}

static int32_t run_call_host(int32_t input)
{
    crowny_value argument = crowny_i32(input), result;
    CALL(call_host, &argument, 1, &result);
    return result.as.i32;
}

static int32_t run_malloc_and_free(int32_t input)
{
    void *volatile block = malloc(24);
    free(block);
    return input;
}

/* Prints the instructions of one `run`, and the sum of its results. */
__attribute__((noipa)) static void measure(const char *name, int32_t (*run)(int32_t))
{
    int32_t sum = run(0);
    uint32_t start = TIMER->value;
    for (int32_t input = 0; input < REPEAT_COUNT; input++) sum += run(input);
    uint32_t instruction_count = (start - TIMER->value) * 5 / 16;
    printf("cost: %s %u %d\n", name, (unsigned)((instruction_count + REPEAT_COUNT / 2) / REPEAT_COUNT), (int)sum);
}

int main(void)
{
    static uint8_t heap[8 * 1024];
    static const crowny_binding bindings[] = {{"fn negate(i32) -> i32", negate}};
    static const crowny_entry_point entry_points[] = {
        {"fn do_nothing()", &do_nothing},
        {"fn add(i32, i32) -> i32", &add},
        {"fn scale(f32) -> f32", &scale},
        {"fn is_odd(u16) -> bool", &is_odd},
        {"fn read_first(bytes) -> int", &read_first},
        {"fn call_host(i32) -> i32", &call_host},
    };
    static const crowny_config config = {
        .allocator = hakmem_resize_sized,
        .fuel_per_call = 1000,
        .bindings = bindings,
        .binding_count = CROWNY_COUNT(bindings),
        .entry_points = entry_points,
        .entry_point_count = CROWNY_COUNT(entry_points),
    };
    hakmem_add_region(heap, sizeof heap, HAKMEM_CAP_DEFAULT);
    if (crowny_load(&vm, &config, calls_image, calls_image_size) != CROWNY_OK) return EXIT_FAILURE;

    TIMER->reload = UINT32_MAX;
    TIMER->control = 1;
    measure("baseline", run_baseline);
    measure("do_nothing", run_do_nothing);
    measure("add", run_add);
    measure("scale", run_scale);
    measure("is_odd", run_is_odd);
    measure("read_first", run_read_first);
    measure("call_host", run_call_host);
    measure("malloc_and_free", run_malloc_and_free);
    printf("passed\n");
    return EXIT_SUCCESS;
}

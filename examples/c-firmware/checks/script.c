/* Values cross the ABI of crowny.h intact. capi/tests has the rest of its behaviour. */

#include <string.h>

#include "check.h"
#include "checks_image.h"
#include "crowny.h"

static void describe(crowny_vm *vm, const crowny_value *arguments, void *context)
{
    char text[32];
    (void)context;
    snprintf(text, sizeof text, "%d %u %d %d %d", arguments[0].as.i8, arguments[1].as.u16,
             (int)(arguments[2].as.i64 >> 40), (int)(arguments[3].as.f32 * 2), arguments[4].as.boolean);
    crowny_return(vm, crowny_str(text));
}

static void fill(crowny_vm *vm, const crowny_value *arguments, void *context)
{
    int16_t *samples = arguments[0].as.array.data;
    (void)vm;
    for (size_t index = 0; index < arguments[0].as.array.length; index++) samples[index] = *(int16_t *)context;
}

#define SAMPLE "Sample { channel: u8, level: f32, time: u64, flags: u16 }"
typedef struct {
    uint8_t channel;
    float level;
    uint64_t time;
    uint16_t flags;
} sample;

static crowny_callback handler;

static void subscribe(crowny_vm *vm, const crowny_value *arguments, void *context)
{
    (void)context;
    CHECK(arguments[0].type == CROWNY_TYPE_CALLBACK && crowny_keep_callback(vm, 0, &handler) == CROWNY_OK);
}

static bool is_text(crowny_text text, const char *expected)
{
    return text.length == strlen(expected) && memcmp(text.data, expected, text.length) == 0;
}

void check_script(void)
{
    int16_t level = -7, samples[3];
    crowny_function relay, acquire, divide;
    const crowny_binding bindings[] = {
        {"fn describe(i8, u16, int, f32, bool) -> str", describe},
        {"fn fill(mut samples: [i16])", fill},
        {"fn subscribe(handler: fn(" SAMPLE ") -> u16)", subscribe},
    };
    const crowny_entry_point entry_points[] = {
        {"fn relay(i8, u16, int, f32, bool) -> str", &relay},
        {"fn acquire([i16])", &acquire},
        {"fn divide(i32, i32) -> i32", &divide},
    };
    const crowny_config config = {
        .allocator = hakmem_resize_sized,
        .fuel = 1000,
        .bindings = bindings,
        .binding_count = CROWNY_COUNT(bindings),
        .entry_points = entry_points,
        .entry_point_count = CROWNY_COUNT(entry_points),
        .context = &level,
    };
    crowny_vm vm = {0};
    CHECK(crowny_load(&vm, &config, checks_image, checks_image_size) == CROWNY_OK);

    crowny_value result, scalars[] = {
        crowny_i8(-3), crowny_u16(65535), crowny_i64(-5 * (1LL << 40)), crowny_f32(1.5f), crowny_bool(true),
    };
    CHECK(crowny_call(&vm, relay, scalars, CROWNY_COUNT(scalars), &result) == CROWNY_OK);
    CHECK(result.type == CROWNY_TYPE_STR && is_text(result.as.str, "-3 65535 -5 3 1"));

    crowny_value buffer = crowny_i16_array_mut(samples, 3);
    CHECK(crowny_call(&vm, acquire, &buffer, 1, NULL) == CROWNY_OK && samples[0] == -14 && samples[2] == -7);

    sample reading = {.channel = 3, .level = 2.5f, .time = 1ULL << 40, .flags = 0x10};
    crowny_value lent = CROWNY_STRUCT_MUT(&reading);
    CHECK(crowny_call_callback(&vm, handler, &lent, 1, &result) == CROWNY_OK);
    CHECK(reading.flags == 0x110 && result.as.u16 == 0x113);
    CHECK(crowny_release_callback(&vm, handler) == CROWNY_OK);

    crowny_value operands[] = {crowny_i32(7), crowny_i32(0)};
    crowny_trap trap;
    char message[64];
    CHECK(crowny_call(&vm, divide, operands, 2, &result) == CROWNY_ERROR_TRAP);
    CHECK(crowny_get_trap(&vm, &trap) == CROWNY_OK && trap.kind == CROWNY_TRAP_DIVISION_BY_ZERO);
    CHECK(is_text(trap.frame.function, "divide") && trap.frame.line == 17);
    crowny_format_error(&vm, CROWNY_ERROR_TRAP, message, sizeof message);
    CHECK(strcmp(message, "division by zero in `divide`, line 17") == 0);

    operands[1] = crowny_i32(-2);
    CHECK(crowny_set_fuel(&vm, 0) == CROWNY_OK && crowny_call(&vm, divide, operands, 2, NULL) == CROWNY_OUT_OF_FUEL);
    CHECK(crowny_add_fuel(&vm, 100) == CROWNY_OK && crowny_resume(&vm, &result) == CROWNY_OK && result.as.i32 == -3);

    CHECK(crowny_reload(&vm, &config, checks_image, checks_image_size) == CROWNY_OK);
    CHECK(crowny_get_global(&vm, "call_count", &result) == CROWNY_OK && result.as.i64 == 1);
    CHECK(crowny_destroy(&vm) == CROWNY_OK && crowny_call(&vm, divide, operands, 2, NULL) == CROWNY_ERROR_STALE_HANDLE);
}

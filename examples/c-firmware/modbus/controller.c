#include "controller.h"

#include "hakmem_embedded.h"

/* QEMU has no oven, so this is a first-order model of one. */
static struct oven {
    float temperature, duty;
} oven = {.temperature = 20.0f};

static void simulate_oven(void)
{
    oven.temperature += (20.0f + 200.0f * oven.duty - oven.temperature) / 50.0f;
}

static void read_temperature(crowny_vm *vm, const crowny_value *arguments, void *context)
{
    const struct oven *oven = context;
    (void)arguments;
    crowny_return(vm, crowny_f32(oven->temperature));
}

static void set_heater(crowny_vm *vm, const crowny_value *arguments, void *context)
{
    struct oven *oven = context;
    float duty = arguments[0].as.f32;
    if (duty >= 0.0f && duty <= 1.0f) oven->duty = duty;
    else crowny_fail(vm, "duty is not between 0 and 1");
}

static crowny_vm vm;
static crowny_function update, read_register, write_register;

static const crowny_binding bindings[] = {
    {"fn read_temperature() -> f32", read_temperature},
    {"fn set_heater(duty: f32)", set_heater},
};

/* A script that lacks one of these is refused. */
static const crowny_entry_point entry_points[] = {
    {"fn update()", &update},
    {"fn read_register(address: u16) -> i32", &read_register},
    {"fn write_register(address: u16, value: u16) -> bool", &write_register},
};

static const crowny_config config = {
    .allocator = hakmem_resize_sized,
    .memory_limit = 3 * 1024,
    .fuel_per_call = 2000,
    .copies_image = true,
    .bindings = bindings,
    .binding_count = CROWNY_COUNT(bindings),
    .entry_points = entry_points,
    .entry_point_count = CROWNY_COUNT(entry_points),
    .context = &oven,
};

crowny_status controller_install(const void *image, size_t size)
{
    static bool is_loaded;
    crowny_status status = (is_loaded ? crowny_reload : crowny_load)(&vm, &config, image, size);
    is_loaded |= status == CROWNY_OK;
    return status;
}

void controller_update(void)
{
    /* A script that traps, or loops until its fuel is gone, must not leave the heater on. */
    if (crowny_call(&vm, update, NULL, 0, NULL) != CROWNY_OK) oven.duty = 0.0f;
    simulate_oven();
}

bool controller_read_register(uint16_t address, uint16_t *value)
{
    crowny_value argument = crowny_u16(address), result;
    if (crowny_call(&vm, read_register, &argument, 1, &result) != CROWNY_OK) return false;
    *value = (uint16_t)result.as.i32;
    return result.as.i32 >= 0;
}

bool controller_write_register(uint16_t address, uint16_t value)
{
    crowny_value arguments[] = {crowny_u16(address), crowny_u16(value)}, result;
    return crowny_call(&vm, write_register, arguments, 2, &result) == CROWNY_OK && result.as.boolean;
}

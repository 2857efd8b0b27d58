// CoreMark as machine code, with the clock and the driver that `bench/modules` gives the module.
#include "engine.h"

#include "coremark.h"

// The fourth seed is the iteration count, which 0 leaves to the clock.
volatile ee_s32 seed1_volatile, seed2_volatile, seed3_volatile = 0x66, seed4_volatile, seed5_volatile;
ee_u32 default_num_contexts = 1;
static int32_t valid_count;

void start_time(void) {}
void stop_time(void) {}
CORE_TICKS get_time(void) { return 11; }
secs_ret time_in_secs(CORE_TICKS ticks) { return ticks; }

void portable_fini(core_portable *port) {
    valid_count += ((core_results *)(port - offsetof(core_results, port)))->err == 0;
}

int run_coremark(void);

void engine_load(void *heap, const uint8_t *image, size_t size, size_t linear_memory_size) {}

int32_t engine_call_with_integer(int32_t round_count) {
    valid_count = 0;
    while (round_count--) run_coremark();
    return valid_count;
}

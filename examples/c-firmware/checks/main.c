/* Tests the ports and the VM on a C library. */

#include "FreeRTOS.h"
#include "check.h"

/* newlib's semihosting console, which its own startup code would open. */
extern void initialise_monitor_handles(void) __attribute__((weak));

hakmem_statistics get_heap_statistics(void)
{
    hakmem_statistics heap;
    CHECK(hakmem_get_statistics(HAKMEM_CAP_DEFAULT, &heap) == HAKMEM_OK);
    return heap;
}

int main(void)
{
    static uint8_t first[16 * 1024], second[8 * 1024];
    vPortDefineHeapRegions((HeapRegion_t[]){{first + 1, sizeof first - 1}, {second, sizeof second}, {NULL, 0}});
    if (initialise_monitor_handles != NULL) initialise_monitor_handles();

    /* newlib allocates the buffer of `stdout` here. */
    printf("heap: %u bytes in two regions\n", (unsigned)get_heap_statistics().capacity);
    void (*const checks[])(void) = {check_c_library, check_capabilities, check_freertos, check_interrupts, check_script};
    size_t bytes_in_use = get_heap_statistics().bytes_in_use;
    for (size_t index = 0; index < sizeof checks / sizeof checks[0]; index++) {
        checks[index]();
        CHECK(get_heap_statistics().bytes_in_use == bytes_in_use);
        CHECK(hakmem_check_heap() == HAKMEM_OK);
    }
    printf("passed\n");
    exit(EXIT_SUCCESS);
}

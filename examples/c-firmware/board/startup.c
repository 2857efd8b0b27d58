/* The vector table and the reset handler, for newlib. */

#include <stdint.h>
#include <string.h>

#define CPACR (*(volatile uint32_t *)0xE000ED88)
#define CPACR_FPU_ENABLED (0xFu << 20)

extern char stack_top[], data_start[], data_end[], data_source[], bss_start[], end[];

int main(void);
void arm_systick_isr(void);

void handle_reset(void)
{
    CPACR |= CPACR_FPU_ENABLED;
    __asm__ volatile("dsb; isb" ::: "memory");
    memcpy(data_start, data_source, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(end - bss_start));
    main();
    for (;;) {}
}

__attribute__((section(".vectors"), used)) static const uintptr_t vectors[] = {
    [0] = (uintptr_t)stack_top,
    [1] = (uintptr_t)handle_reset,
    [15] = (uintptr_t)arm_systick_isr,
};

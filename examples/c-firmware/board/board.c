#include "board.h"

#include "hakmem_embedded.h"

#define CLOCK_MHZ 25

#define SYSTICK ((volatile struct { uint32_t control, reload, value; } *)0xE000E010)
#define SYSTICK_ENABLED_WITH_INTERRUPT 7

#define UART ((volatile struct { uint32_t data, state, control, interrupts, divider; } *)0x40004000)
#define UART_TX_FULL 1
#define UART_RX_FULL 2
#define UART_TX_AND_RX_ENABLED 3

/* The heap's lock. Masking interrupts is enough on one core. */
size_t hakmem_lock(void)
{
    size_t mask;
    __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(mask)::"memory");
    return mask;
}

void hakmem_unlock(size_t mask)
{
    __asm__ volatile("msr primask, %0" ::"r"(mask) : "memory");
}

static void (*volatile timer_handler)(void);

void arm_systick_isr(void)
{
    timer_handler();
}

void board_start_timer(uint32_t period_us, void (*handler)(void))
{
    timer_handler = handler;
    SYSTICK->reload = period_us * CLOCK_MHZ - 1;
    SYSTICK->value = 0;
    SYSTICK->control = SYSTICK_ENABLED_WITH_INTERRUPT;
}

void board_stop_timer(void)
{
    SYSTICK->control = 0;
}

void board_start_uart(void)
{
    UART->divider = CLOCK_MHZ * 1000000 / 19200;
    UART->control = UART_TX_AND_RX_ENABLED;
}

bool board_read_uart(char *character)
{
    if (!(UART->state & UART_RX_FULL)) return false;
    *character = (char)UART->data;
    return true;
}

void board_write_uart(char character)
{
    while (UART->state & UART_TX_FULL) {}
    UART->data = (uint8_t)character;
}

/* The peripherals of QEMU's mps2-an386. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Calls `handler` from the SysTick interrupt every `period_us`. */
void board_start_timer(uint32_t period_us, void (*handler)(void));
void board_stop_timer(void);

void board_start_uart(void);
/* Takes the received character, if there is one. */
bool board_read_uart(char *character);
void board_write_uart(char character);

/* The script that controls the oven and defines its registers. */

#pragma once

#include "crowny.h"

/* Loads the first script, or replaces the current one and keeps its state. `image` is copied. After
 * an error the current script keeps running. */
crowny_status controller_install(const void *image, size_t size);

/* Runs one step of the control loop. */
void controller_update(void);

/* Each returns whether the script has such a register. */
bool controller_read_register(uint16_t address, uint16_t *value);
bool controller_write_register(uint16_t address, uint16_t value);

/* Capabilities, and allocation in an interrupt handler. */

#include <string.h>

#include "board.h"
#include "check.h"

void check_capabilities(void)
{
    static uint8_t dma_memory[2048];
    CHECK(hakmem_allocate(64, 32, HAKMEM_CAP_DMA) == NULL);
    CHECK(hakmem_add_region(dma_memory, sizeof dma_memory, HAKMEM_CAP_DMA | HAKMEM_CAP_RESERVED) == HAKMEM_OK);
    uint8_t *buffer = hakmem_allocate(64, 32, HAKMEM_CAP_DMA);
    CHECK(buffer >= dma_memory && buffer < dma_memory + sizeof dma_memory && (uintptr_t)buffer % 32 == 0);
    free(buffer);
}

struct client {
    uint8_t *blocks[16];
    uint32_t step_count, random;
};

/* Replaces a random block. Each holds its length, and is filled with that. */
static void replace_block(struct client *client)
{
    client->random = client->random * 1664525 + 1013904223;
    uint8_t **block = &client->blocks[client->random >> 28], size = 1 + (client->random >> 16) % 200;
    if (*block != NULL) {
        for (size_t index = 0; index < **block; index++) CHECK((*block)[index] == **block);
    }
    free(*block);
    CHECK((*block = malloc(size)) != NULL);
    memset(*block, size, size);
    client->step_count++;
}

static struct client thread = {.random = 1}, handler = {.random = 2};

static void handle_interrupt(void)
{
    replace_block(&handler);
}

void check_interrupts(void)
{
    board_start_timer(500, handle_interrupt);
    while (*(volatile uint32_t *)&handler.step_count < 2000) replace_block(&thread);
    board_stop_timer();
    printf("heap: %u allocations beside %u in interrupts\n", (unsigned)thread.step_count, (unsigned)handler.step_count);
    for (size_t index = 0; index < 16; index++) {
        free(thread.blocks[index]);
        free(handler.blocks[index]);
    }
}

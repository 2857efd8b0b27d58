/* A mock of the declarations in FreeRTOS's headers that ports/freertos.c uses. */

#pragma once

#include <stddef.h>
#include <stdint.h>

extern unsigned failed_assertion_count;

#define configASSERT(condition) (failed_assertion_count += !(condition))
#define configUSE_MALLOC_FAILED_HOOK 1
#define portBYTE_ALIGNMENT 16
#define traceMALLOC(address, size)
#define traceFREE(address, size)

typedef struct {
    uint8_t *pucStartAddress;
    size_t xSizeInBytes;
} HeapRegion_t;

typedef struct {
    size_t xAvailableHeapSpaceInBytes, xSizeOfLargestFreeBlockInBytes, xSizeOfSmallestFreeBlockInBytes,
        xNumberOfFreeBlocks, xMinimumEverFreeBytesRemaining, xNumberOfSuccessfulAllocations, xNumberOfSuccessfulFrees;
} HeapStats_t;

void *pvPortMalloc(size_t);
void *pvPortCalloc(size_t, size_t);
void vPortFree(void *);
void vPortDefineHeapRegions(const HeapRegion_t *);
void vPortGetHeapStats(HeapStats_t *);
size_t xPortGetFreeHeapSize(void);
size_t xPortGetMinimumEverFreeHeapSize(void);

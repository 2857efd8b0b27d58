/* FreeRTOS's heap functions. Compile this file instead of heap_4.c or heap_5.c. As with heap_5.c, add
 * memory before the first allocation, with `vPortDefineHeapRegions` or `hakmem_add_region`. */

#include <stdint.h>
#include <string.h>

/* Keeps task.h from redirecting the kernel's functions to their MPU wrappers. */
#define MPU_WRAPPERS_INCLUDED_FROM_API_FILE
#include "FreeRTOS.h"
#include "task.h"
#undef MPU_WRAPPERS_INCLUDED_FROM_API_FILE

#include "hakmem_embedded.h"

#if configUSE_MALLOC_FAILED_HOOK == 1
/* Only newer kernels declare it. */
extern void vApplicationMallocFailedHook(void);
#endif

static size_t allocation_count, free_count;

static void increment_counter(size_t *counter)
{
    size_t state = hakmem_lock();
    ++*counter;
    hakmem_unlock(state);
}

static hakmem_statistics get_statistics(void)
{
    hakmem_statistics heap;
    hakmem_get_statistics(HAKMEM_CAP_DEFAULT, &heap);
    return heap;
}

void vPortDefineHeapRegions(const HeapRegion_t *const regions)
{
    for (const HeapRegion_t *region = regions; region->xSizeInBytes != 0; region++) {
        hakmem_status status = hakmem_add_region(region->pucStartAddress, region->xSizeInBytes, HAKMEM_CAP_DEFAULT);
        configASSERT(status == HAKMEM_OK);
        (void)status;
    }
}

void *pvPortMalloc(size_t size)
{
    void *block = NULL;
    /* FreeRTOS's own heaps refuse size 0. */
    if (size != 0) {
        block = portBYTE_ALIGNMENT <= 2 * sizeof(void *) ? hakmem_malloc(size)
                                                         : hakmem_allocate(size, portBYTE_ALIGNMENT, HAKMEM_CAP_DEFAULT);
    }
    traceMALLOC(block, size);
    if (block != NULL) increment_counter(&allocation_count);
#if configUSE_MALLOC_FAILED_HOOK == 1
    if (block == NULL) vApplicationMallocFailedHook();
#endif
    return block;
}

void *pvPortCalloc(size_t count, size_t size)
{
    if (size != 0 && count > SIZE_MAX / size) return NULL;
    void *block = pvPortMalloc(count * size);
    return block != NULL ? memset(block, 0, count * size) : NULL;
}

void vPortFree(void *block)
{
    if (block == NULL) return;
    traceFREE(block, hakmem_get_usable_size(block));
    hakmem_status status = hakmem_free(block);
    configASSERT(status == HAKMEM_OK);
    if (status == HAKMEM_OK) increment_counter(&free_count);
}

/* It does nothing in heap_4.c either. */
void vPortInitialiseBlocks(void) {}

size_t xPortGetFreeHeapSize(void)
{
    return get_statistics().bytes_free;
}

size_t xPortGetMinimumEverFreeHeapSize(void)
{
    hakmem_statistics heap = get_statistics();
    return heap.capacity - heap.peak_bytes;
}

/* The heap does not count its free extents, so their number and smallest size are 0. */
void vPortGetHeapStats(HeapStats_t *statistics)
{
    *statistics = (HeapStats_t){
        .xAvailableHeapSpaceInBytes = xPortGetFreeHeapSize(),
        .xSizeOfLargestFreeBlockInBytes = hakmem_get_largest_block(HAKMEM_CAP_DEFAULT),
        .xMinimumEverFreeBytesRemaining = xPortGetMinimumEverFreeHeapSize(),
        .xNumberOfSuccessfulAllocations = allocation_count,
        .xNumberOfSuccessfulFrees = free_count,
    };
}

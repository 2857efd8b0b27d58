/* ports/freertos.c. */

#include "FreeRTOS.h"
#include "check.h"

unsigned failed_assertion_count;
static unsigned failure_count;

void vApplicationMallocFailedHook(void)
{
    failure_count++;
}

void check_freertos(void)
{
    size_t bytes_free = xPortGetFreeHeapSize();
    uint32_t *block = pvPortCalloc(2500, sizeof *block);
    CHECK(block != NULL && (uintptr_t)block % portBYTE_ALIGNMENT == 0 && block[2499] == 0);
    CHECK(xPortGetFreeHeapSize() <= bytes_free - 10000);
    vPortFree(block);
    vPortFree(NULL);
    CHECK(xPortGetFreeHeapSize() == bytes_free && xPortGetMinimumEverFreeHeapSize() <= bytes_free - 10000);

    CHECK(pvPortMalloc(0) == NULL && pvPortMalloc(bytes_free) == NULL && failure_count == 2);
    CHECK(pvPortCalloc(SIZE_MAX / 2 + 2, 2) == NULL && failed_assertion_count == 0);
    vPortFree(block);
    CHECK(failed_assertion_count == 1);

    HeapStats_t heap;
    vPortGetHeapStats(&heap);
    CHECK(heap.xNumberOfSuccessfulAllocations == 1 && heap.xNumberOfSuccessfulFrees == 1);
    CHECK(heap.xAvailableHeapSpaceInBytes == bytes_free && heap.xSizeOfLargestFreeBlockInBytes > 10000);
}

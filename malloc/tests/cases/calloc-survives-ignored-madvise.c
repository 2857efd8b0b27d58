/* Some emulators report success from MADV_DONTNEED and keep the pages' contents. */
#include "workload.h"

static volatile int call_count;

int madvise(void *start, size_t length, int advice) {
    call_count++;
    return 0;
}

int main(void) {
    void *block = filled(5 * MIB, 0xa5), *segment_pin = filled(MIB, 1);
    free(block);
    call_count = 0;
    malloc_trim(0);
    CHECK(call_count > 0, "malloc_trim to call madvise, saw no call");
    check_bytes(calloc(4, MIB), 4 * MIB, 0);
    free(segment_pin);
}

/* glibc frees a thread's `strerror` buffer after its last key destructor. That free must not create
   a thread cache, whatever number of allocator calls the thread made before. */
#include "workload.h"

enum { MAX_BLOCK_COUNT = 16, THREAD_COUNT = 2000 };

static void *run_request(void *argument) {
    size_t call_count = (size_t)argument;
    void *blocks[MAX_BLOCK_COUNT];
    for (size_t i = 0; i < call_count / 2; i++) blocks[i] = filled(64, 1);
    for (size_t i = 0; i < call_count / 2; i++) free(blocks[i]);
    CHECK(strerror(9999), "a message for an unknown error code");
    return call_count % 2 ? malloc(64) : NULL;
}

int main(void) {
    long before = rss_mib();
    for (size_t call_count = 0; call_count < 2 * MAX_BLOCK_COUNT; call_count++)
        for (int i = 0; i < THREAD_COUNT; i++) free(join(spawn(run_request, (void *)call_count)));
    malloc_trim(0);
    check_growth(before, 8);
}

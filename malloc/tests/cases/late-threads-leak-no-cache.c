/* Each thread first calls the allocator in the last round of key destructors, so no destructor that
   the allocator registers can run. */
#include "workload.h"
#include <limits.h>

enum { THREAD_COUNT = 2000, BLOCK_COUNT = 40 };
static pthread_key_t key;

static void allocate_in_last_round(void *round) {
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, (char *)round + 1);
    else
        for (size_t i = 1; i <= BLOCK_COUNT; i++) free(filled(i * 24, 1));
}

static void *set_key(void *unused) {
    pthread_setspecific(key, (void *)1);
    return unused;
}

int main(void) {
    pthread_key_create(&key, allocate_in_last_round);
    long before = rss_mib();
    for (int i = 0; i < THREAD_COUNT; i++) join(spawn(set_key, NULL));
    malloc_trim(0);
    check_growth(before, 6);
}

/* The counters and the order switch, under HAKMEM_STATS=1. */
#include "../cases/workload.h"
#include <hakmem.h>

#define HOLDS(condition) CHECK(condition, "%s", #condition)

static pthread_barrier_t barrier;

static struct hakmem_counters counters(void) {
    struct hakmem_counters now;
    hakmem_read_counters(&now, sizeof now);
    return now;
}

static void warm_up(void) {
    for (int i = 0; i < 100; i++) free_chain(new_chain(KIB, 64));
}

static enum hakmem_order observed_order(void) {
    warm_up();
    void *older = malloc(64), *newer = malloc(64);
    uintptr_t newest = (uintptr_t)newer;
    free(older);
    free(newer);
    void *next = malloc(64);
    enum hakmem_order order = (uintptr_t)next == newest ? HAKMEM_LIFO : HAKMEM_FIFO;
    free(next);
    return order;
}

static void *lag_behind(void *unused) {
    warm_up();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    hakmem_poll();
    HOLDS(hakmem_caches_behind() == 0 && observed_order() == HAKMEM_FIFO);
    return unused;
}

static void switching(void) {
    HOLDS(hakmem_set_order(HAKMEM_LIFO) == 0 && observed_order() == HAKMEM_LIFO);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t other = spawn(lag_behind, NULL);
    pthread_barrier_wait(&barrier);
    HOLDS(hakmem_set_order(HAKMEM_FIFO) == 0 && observed_order() == HAKMEM_FIFO);
    HOLDS(hakmem_caches_behind() == 1);
    HOLDS(hakmem_set_cache_order(HAKMEM_LIFO) == 0 && observed_order() == HAKMEM_LIFO);
    pthread_barrier_wait(&barrier);
    join(other);
    HOLDS(hakmem_set_order((enum hakmem_order)7) == EINVAL && hakmem_cache_order() == HAKMEM_LIFO);
}

static void counting(void) {
    warm_up();
    struct hakmem_counters before = counters();
    void *small = malloc(64), *large = malloc(MIB);
    free(small);
    struct hakmem_counters after = counters();
    HOLDS(after.bytes_in_use == before.bytes_in_use + MIB);
    HOLDS(after.capacity >= after.peak_bytes && after.peak_bytes >= after.bytes_in_use);
    HOLDS(after.alloc_hits == before.alloc_hits + 1 && after.free_hits == before.free_hits + 1);
    HOLDS(after.alloc_fallbacks.size == before.alloc_fallbacks.size + 1);
    HOLDS(after.lock_acquisitions > before.lock_acquisitions && after.refills > 0);
    free(large);
    HOLDS(counters().free_fallbacks.class_ == before.free_fallbacks.class_ + 1);
    HOLDS(!malloc(SIZE_MAX / 8) && counters().failures == before.failures + 1);

    /* A program that was built with an older, shorter struct. */
    after.peak_bytes = 42;
    hakmem_read_counters(&after, sizeof after.bytes_in_use);
    HOLDS(after.bytes_in_use == before.bytes_in_use && after.peak_bytes == 42);
}

int main(void) {
    switching();
    counting();
    HOLDS(hakmem_check());
}

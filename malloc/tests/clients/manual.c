/* The corners of each function, as glibc's manual has them. */
#include "../cases/workload.h"
#include <hakmem.h>

#define HOLDS(condition) CHECK(condition, "%s, with errno %d", #condition, errno)
#define FAILS(call, error) (errno = 0, HOLDS(!(call) && errno == error))

void cfree(void *block);

static volatile size_t most = SIZE_MAX, odd = 48;

static size_t bytes_in_use(void) {
    struct hakmem_counters counters;
    hakmem_read_counters(&counters, sizeof counters);
    return counters.bytes_in_use;
}

static void size_zero(void) {
    void *aligned = NULL;
    HOLDS(posix_memalign(&aligned, 64, 0) == 0);
    void *blocks[] = {malloc(0), malloc(0), calloc(0, 8), calloc(8, 0), realloc(NULL, 0),
                      valloc(0), pvalloc(0), memalign(0, 0), aligned_alloc(MIB, 0), aligned};
    for (size_t i = 0; i < COUNT(blocks); i++) {
        HOLDS(blocks[i]);
        for (size_t j = 0; j < i; j++) HOLDS(blocks[i] != blocks[j]);
    }
    for (size_t i = 0; i < COUNT(blocks); i++) free(blocks[i]);
    free(NULL);
    HOLDS(malloc_usable_size(NULL) == 0);
}

static void every_way_to_free(void) {
    size_t before = bytes_in_use();
    errno = EDOM;
    HOLDS(realloc(malloc(100), 0) == NULL);
    HOLDS(reallocarray(malloc(100), 0, 5) == NULL);
    free_sized(malloc(100), 100);
    free_sized(NULL, 0);
    cfree(malloc(100));
    free_aligned_sized(aligned_alloc(256, 512), 256, 512);
    HOLDS(errno == EDOM && bytes_in_use() == before);
}

/* Every usable byte may be written, and survives a reallocation. */
static void usable_sizes(void) {
    for (size_t size = 1; size < 80 * MIB; size += 1 + (size < 2 * KIB ? 0 : size * 3 / 2)) {
        char *blocks[] = {malloc(size), calloc(1, size), realloc(malloc(size / 2), size)};
        for (size_t i = 0; i < COUNT(blocks); i++) {
            HOLDS((uintptr_t)blocks[i] % 16 == 0 && malloc_usable_size(blocks[i]) >= size);
            blocks[i][malloc_usable_size(blocks[i]) - 1] = 7;
        }
        for (size_t i = 0; i < COUNT(blocks); i++) {
            size_t usable = malloc_usable_size(blocks[i]);
            char *grown = realloc(blocks[i], usable + 1);
            HOLDS(grown[usable - 1] == 7);
            free(grown);
        }
    }
}

static void alignments(void) {
    size_t page = sysconf(_SC_PAGESIZE);
    for (size_t size = 1; size < MIB; size *= 5) {
        void *block = valloc(size), *rounded = pvalloc(size);
        HOLDS((uintptr_t)block % page == 0 && (uintptr_t)rounded % page == 0);
        HOLDS(malloc_usable_size(rounded) >= (size + page - 1) / page * page);
        free(block);
        free(rounded);
    }
    FAILS(aligned_alloc(odd, odd), EINVAL);
    FAILS(aligned_alloc(0, 8), EINVAL);
    for (int i = 0; i < 4; i++) {
        void *block = memalign(odd, 8);
        HOLDS(block && (uintptr_t)block % 64 == 0);
    }
    FAILS(memalign(most / 2 + 2, 8), EINVAL);
    FAILS(memalign(most / 2 + 1, 8), ENOMEM);
    FAILS(memalign(most / 4 + 1, 8), ENOMEM);
    FAILS(valloc(most), ENOMEM);
    FAILS(pvalloc(most), ENOMEM);

    void *untouched = &page;
    errno = EDOM;
    HOLDS(posix_memalign(&untouched, 0, 8) == EINVAL);
    HOLDS(posix_memalign(&untouched, sizeof(void *) / 2, 8) == EINVAL);
    HOLDS(posix_memalign(&untouched, 64, most / 8) == ENOMEM);
    HOLDS(untouched == &page && errno == EDOM);
}

static void trimming(void) {
    malloc_trim(0);
    long before = rss_mib();
    free_chain(new_chain(16 * MIB, 200));
    HOLDS(malloc_trim(0) == 1);
    HOLDS(malloc_trim(0) == 0);
    check_growth(before, 4);
}

int main(void) {
    size_zero();
    every_way_to_free();
    usable_sizes();
    alignments();
    trimming();
    HOLDS(hakmem_check());
}

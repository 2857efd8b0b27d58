/* khugepaged refills a range that is eligible for huge pages, within minutes. So after malloc_trim,
   no released block may lie in a mapping with that advice. */
#include "workload.h"

enum { BLOCK_COUNT = 50000, BLOCK_SIZE = 2000, SURVIVOR_STRIDE = 500 };
static void *blocks[BLOCK_COUNT];

/* The number of blocks in mappings that have the flag of MADV_HUGEPAGE. */
static size_t count_advised_blocks(void) {
    FILE *smaps = fopen("/proc/self/smaps", "r");
    CHECK(smaps, "to open smaps, saw errno %d", errno);
    size_t count = 0;
    uintptr_t start = 0, end = 0, first, second;
    for (char line[512]; fgets(line, sizeof line, smaps);) {
        if (sscanf(line, "%lx-%lx", &first, &second) == 2) start = first, end = second;
        if (strncmp(line, "VmFlags:", 8) || !strstr(line, " hg")) continue;
        for (size_t i = 0; i < BLOCK_COUNT; i++) count += (uintptr_t)blocks[i] - start < end - start;
    }
    fclose(smaps);
    return count;
}

int main(void) {
    long before = rss_mib();
    for (size_t i = 0; i < BLOCK_COUNT; i++) blocks[i] = filled(BLOCK_SIZE, 1);
    size_t count = count_advised_blocks();
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) == 0)
        CHECK(count > BLOCK_COUNT / 2, "most dense blocks to get huge pages, saw %zu", count);

    for (size_t i = 0; i < BLOCK_COUNT; i++)
        if (i % SURVIVOR_STRIDE) free(blocks[i]);
    malloc_trim(0);
    count = count_advised_blocks();
    CHECK(count == 0, "no block with the advice, saw %zu", count);
    check_growth(before, 8);
}

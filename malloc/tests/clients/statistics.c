/* glibc's statistics functions describe the heap that serves malloc. */
#include "../cases/workload.h"

int main(void) {
    CHECK(mallopt(M_ARENA_MAX, 1) == 1, "mallopt to return 1");
    size_t before = mallinfo2().uordblks;
    void *block = filled(3 * MIB, 1);
    struct mallinfo2 info = mallinfo2();
    CHECK(info.uordblks >= before + 3 * MIB, "3 MiB more than %zu, saw %zu", before, info.uordblks);
    CHECK(info.arena == info.uordblks + info.fordblks, "arena to equal uordblks + fordblks");
    CHECK((size_t)mallinfo().uordblks == info.uordblks, "mallinfo to agree with mallinfo2");

    char xml[512] = {0}, expected[80];
    FILE *stream = fmemopen(xml, sizeof xml, "w");
    CHECK(malloc_info(1, stream) == EINVAL, "EINVAL for options 1");
    CHECK(malloc_info(0, stream) == 0 && fclose(stream) == 0, "success for options 0");
    sprintf(expected, "<system type=\"current\" size=\"%zu\"/>", info.arena);
    CHECK(strstr(xml, expected), "%s, saw %s", expected, xml);

    malloc_stats();
    free(block);
}

/* The C library's own functions allocate from Hakmem. */

#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <string.h>

#include "check.h"

/* Frees `block`, which must be a live one of Hakmem's with this size and alignment. */
static void check_and_free(void *block, size_t size, size_t alignment)
{
    CHECK(block != NULL && (uintptr_t)block % alignment == 0);
    CHECK(hakmem_get_usable_size(block) >= size && malloc_usable_size(block) == hakmem_get_usable_size(block));
    memset(block, 0xA5, size);
    free(block);
}

void check_c_library(void)
{
    /* `volatile` keeps the compiler from warning of the size. */
    volatile size_t too_large = SIZE_MAX / 2 + 2, odd_alignment = 24;
    char *text = NULL;
    void *block = NULL;

    check_and_free(malloc(0), 0, 8);
    check_and_free(malloc(100), 100, 8);
    check_and_free(memalign(64, 10), 10, 64);
    check_and_free(aligned_alloc(256, 256), 256, 256);
    check_and_free(valloc(1), 1, 4096);
    check_and_free(strdup("oven"), 5, 8);
    CHECK(posix_memalign(&block, 32, 7) == 0);
    check_and_free(block, 7, 32);
    CHECK(asprintf(&text, "%200d", 7) == 200 && text[199] == '7');
    check_and_free(text, 201, 8);

    text = calloc(25, 4);
    for (size_t index = 0; index < 100; index++) CHECK(text[index] == 0);
    text = realloc(strcpy(text, "kept"), 3000);
    CHECK(text != NULL && strcmp(text, "kept") == 0);
    struct mallinfo summary = mallinfo();
    CHECK(summary.uordblks >= 3000 && summary.uordblks + summary.fordblks == summary.arena);

    errno = 0;
    CHECK(realloc(text, too_large) == NULL && errno == ENOMEM && strcmp(text, "kept") == 0);
    CHECK(realloc(text, 0) == NULL);
    errno = 0;
    CHECK(malloc(100 * 1024) == NULL && errno == ENOMEM);
    errno = 0;
    CHECK(calloc(too_large, 2) == NULL && errno == ENOMEM);
    CHECK(memalign(odd_alignment, 8) == NULL && errno == EINVAL);
}

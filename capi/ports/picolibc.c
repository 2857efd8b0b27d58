/* Replaces the allocator of picolibc. Its `valloc`, `reallocarray`, `strdup` and the rest forward to
 * these functions.
 *
 * Link this file as an object, not from an archive, so that it takes precedence over libc.a. */

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "hakmem_embedded.h"

static void *set_errno_if_null(void *block)
{
    if (block == NULL) errno = ENOMEM;
    return block;
}

/* Each function is `used`, because link-time optimisation does not see the calls from libc.a. */

__attribute__((used)) void *malloc(size_t size)
{
    return set_errno_if_null(hakmem_malloc(size));
}

__attribute__((used)) void free(void *block)
{
    hakmem_free(block);
}

__attribute__((used)) void *calloc(size_t count, size_t size)
{
    return set_errno_if_null(hakmem_calloc(count, size));
}

__attribute__((used)) void *realloc(void *block, size_t size)
{
    /* picolibc frees the block. So must this, for programs that rely on it. */
    if (block != NULL && size == 0) {
        hakmem_free(block);
        return NULL;
    }
    return set_errno_if_null(hakmem_realloc(block, size));
}

__attribute__((used)) void *memalign(size_t alignment, size_t size)
{
    if ((alignment & (alignment - 1)) != 0) {
        errno = EINVAL;
        return NULL;
    }
    return set_errno_if_null(hakmem_allocate(size, alignment, HAKMEM_CAP_DEFAULT));
}

__attribute__((used)) void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

__attribute__((used)) size_t malloc_usable_size(void *block)
{
    return hakmem_get_usable_size(block);
}

__attribute__((used)) struct mallinfo mallinfo(void)
{
    hakmem_statistics heap;
    hakmem_get_statistics(HAKMEM_CAP_DEFAULT, &heap);
    return (struct mallinfo){.arena = heap.capacity, .uordblks = heap.bytes_in_use, .fordblks = heap.bytes_free};
}

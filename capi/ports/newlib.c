/* Replaces the allocator of newlib and newlib-nano. Their `malloc`, `free`, `aligned_alloc`,
 * `mallinfo` and the rest forward to these functions, and so does stdio.
 *
 * Link this file as an object, not from an archive, so that it takes precedence over libc.a. */

#include <errno.h>
#include <malloc.h>
#include <reent.h>
#include <stdio.h>
#include <stdlib.h>

#include "hakmem_embedded.h"

static void *set_errno_if_null(struct _reent *reent, void *block)
{
    if (block == NULL) __errno_r(reent) = ENOMEM;
    return block;
}

/* Each function is `used`, because link-time optimisation does not see the calls from libc.a. */

__attribute__((used)) void *_malloc_r(struct _reent *reent, size_t size)
{
    return set_errno_if_null(reent, hakmem_malloc(size));
}

__attribute__((used)) void _free_r(struct _reent *reent, void *block)
{
    (void)reent;
    hakmem_free(block);
}

__attribute__((used)) void *_calloc_r(struct _reent *reent, size_t count, size_t size)
{
    return set_errno_if_null(reent, hakmem_calloc(count, size));
}

__attribute__((used)) void *_realloc_r(struct _reent *reent, void *block, size_t size)
{
    /* newlib-nano frees the block. So must this, for programs that rely on it. */
    if (block != NULL && size == 0) {
        hakmem_free(block);
        return NULL;
    }
    return set_errno_if_null(reent, hakmem_realloc(block, size));
}

__attribute__((used)) void *_memalign_r(struct _reent *reent, size_t alignment, size_t size)
{
    if ((alignment & (alignment - 1)) != 0) {
        __errno_r(reent) = EINVAL;
        return NULL;
    }
    return set_errno_if_null(reent, hakmem_allocate(size, alignment, HAKMEM_CAP_DEFAULT));
}

/* newlib's `aligned_alloc` calls this, but newlib does not define it. */
__attribute__((used)) int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0) return EINVAL;
    void *block = hakmem_allocate(size, alignment, HAKMEM_CAP_DEFAULT);
    if (block == NULL) return ENOMEM;
    *result = block;
    return 0;
}

__attribute__((used)) size_t _malloc_usable_size_r(struct _reent *reent, void *block)
{
    (void)reent;
    return hakmem_get_usable_size(block);
}

__attribute__((used)) struct mallinfo _mallinfo_r(struct _reent *reent)
{
    hakmem_statistics heap;
    (void)reent;
    hakmem_get_statistics(HAKMEM_CAP_DEFAULT, &heap);
    return (struct mallinfo){.arena = heap.capacity, .uordblks = heap.bytes_in_use, .fordblks = heap.bytes_free};
}

/* The full newlib's versions of the next three would link its own `_malloc_r` too. */

__attribute__((used)) void _malloc_stats_r(struct _reent *reent)
{
    struct mallinfo heap = _mallinfo_r(reent);
    fiprintf(stderr, "heap: %u of %u bytes in use\n", (unsigned)heap.uordblks, (unsigned)heap.arena);
}

/* The heap has no options. */
__attribute__((used)) int _mallopt_r(struct _reent *reent, int option, int value)
{
    (void)reent;
    (void)option;
    (void)value;
    return 0;
}

/* A region is never released. */
__attribute__((used)) int _malloc_trim_r(struct _reent *reent, size_t padding)
{
    (void)reent;
    (void)padding;
    return 0;
}

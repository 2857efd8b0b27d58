#include "allocator.h"

#include <string.h>

#include "engine.h"

void *peer_heap;

// A block starts with its size, because `free` and `realloc` are not given it.
void *peer_realloc(void *block, size_t size) {
    uint64_t *header = block ? (uint64_t *)block - 1 : NULL;
    size_t total_size = size + sizeof *header;
    header = host_reallocate(peer_heap, header, header ? *header : 0, total_size);
    if (!header) host_fail("out of memory");
    *header = total_size;
    return header + 1;
}

void *peer_calloc(size_t count, size_t size) {
    return memset(peer_realloc(NULL, count * size), 0, count * size);
}

void peer_free(void *block) {
    if (!block) return;
    uint64_t *header = (uint64_t *)block - 1;
    host_reallocate(peer_heap, header, *header, 0);
}

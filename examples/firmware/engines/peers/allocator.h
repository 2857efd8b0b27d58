// C's allocation functions, on the heap that `engine_load` received.
#pragma once

#include <stddef.h>

extern void *peer_heap;

void *peer_realloc(void *block, size_t size);
void *peer_calloc(size_t count, size_t size);
void peer_free(void *block);

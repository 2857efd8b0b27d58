// The interface between src/peer.rs and an engine written in C.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Loads a kernel, in place of any earlier one, and runs its initialisation.
void engine_load(void *heap, const uint8_t *image, size_t size, size_t linear_memory_size);
// Stores `input` in the form that the engine reads fastest. `input` stays valid.
void engine_copy_input(const uint8_t *input, size_t length);
// Each calls the kernel's `run`, and returns its result.
int32_t engine_call_with_integer(int32_t value);
int32_t engine_call_with_input(void);

// Has the contract of `lua_Alloc`.
void *host_reallocate(void *heap, void *block, size_t old_size, size_t new_size);
_Noreturn void host_fail(const char *message);

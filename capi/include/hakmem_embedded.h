// The Hakmem heap for C firmware. docs/guides/c-firmware.md is the manual.

#pragma once

// `cargo xtask headers` generates this file from capi/src.

#include <stddef.h>
#include <stdint.h>

// In a request: the regions that `hakmem_malloc` uses. In `hakmem_add_region`: no capability.
#define HAKMEM_CAP_DEFAULT 0

// On-chip RAM.
#define HAKMEM_CAP_INTERNAL (1 << 0)

// Off-chip RAM, such as PSRAM or SDRAM.
#define HAKMEM_CAP_EXTERNAL (1 << 1)

// Memory that the DMA controller can address.
#define HAKMEM_CAP_DMA (1 << 2)

// Memory that the CPU can fetch instructions from.
#define HAKMEM_CAP_EXECUTABLE (1 << 3)

// The region serves only requests that name a capability, so `hakmem_malloc` never uses it.
#define HAKMEM_CAP_RESERVED (1 << 14)

// The first of 16 bits that the application defines.
#define HAKMEM_CAP_CUSTOM (1 << 16)

// The result of a call. A code keeps its number in every release.
enum hakmem_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The call succeeded.
  HAKMEM_OK = 0,
  // A pointer is null, or a number is outside its range.
  HAKMEM_ERROR_INVALID_ARGUMENT = 1,
  // The region has no room beside its bookkeeping.
  HAKMEM_ERROR_REGION_TOO_SMALL = 2,
  // The heap has as many regions as the library was built for.
  HAKMEM_ERROR_TOO_MANY_REGIONS = 3,
  // The pointer is outside every region.
  HAKMEM_ERROR_NOT_OWNED = 4,
  // The pointer is not the start of a live block: a second free, or an overwritten prefix.
  HAKMEM_ERROR_NOT_A_BLOCK = 5,
  // The heap's own data has been overwritten.
  HAKMEM_ERROR_CORRUPT = 6,
  // `hakmem_enable_owners` was not called before the first `hakmem_add_region`.
  HAKMEM_ERROR_OWNERS_DISABLED = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum hakmem_status hakmem_status;
#else
typedef int32_t hakmem_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Receives each pointer that the heap refuses to free, resize or measure. No lock is held.
typedef void (*hakmem_fault_handler)(hakmem_status status, void *pointer);

// Returns the index of the calling task. It must not use the heap.
typedef uint8_t (*hakmem_owner_function)(void);

// What an owner has allocated. A block counts with its prefix and its tag.
typedef struct hakmem_owner_usage {
  // A request that would take `bytes_in_use` above this is refused.
  size_t limit;
  // The bytes in live blocks.
  size_t bytes_in_use;
  // The maximum of `bytes_in_use`.
  size_t peak_bytes;
  // The number of live blocks.
  size_t block_count;
  // The requests that were refused because of `limit`.
  size_t refusal_count;
} hakmem_owner_usage;

// The sums over a set of regions. A block counts with its prefix, rounded up to 8 bytes.
typedef struct hakmem_statistics {
  // The bytes that blocks can occupy.
  size_t capacity;
  // The bytes in live blocks.
  size_t bytes_in_use;
  // The bytes in no live block. They need not be contiguous.
  size_t bytes_free;
  // The sum of each region's maximum of live and cached bytes.
  size_t peak_bytes;
  // The requests that returned null, in the whole heap.
  size_t failure_count;
} hakmem_statistics;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Sets the function that learns of an invalid pointer, or with null removes it. The heap itself
// ignores such a call.
void hakmem_set_fault_handler(hakmem_fault_handler handler);

// A block of `size` bytes, aligned to the size of two pointers, or null. Size 0 gets a block too.
void *hakmem_malloc(size_t size);

// As `hakmem_malloc`, for `count` elements of `size` bytes, which are cleared.
void *hakmem_calloc(size_t count, size_t size);

// A block of `size` bytes in a region that has all of `capabilities`, or null. `alignment` is a
// power of two, or 0 for that of `hakmem_malloc`.
void *hakmem_allocate(size_t size, size_t alignment, uint32_t capabilities);

// As `hakmem_reallocate`, with the alignment and the regions of `hakmem_malloc`.
void *hakmem_realloc(void *block, size_t size);

// Resizes `block` and keeps its contents. It moves if it cannot grow in place, or if it lacks
// `alignment` or `capabilities`. A null `block` is allocated, and size 0 keeps an empty block.
// After a null result, `block` is unchanged.
void *hakmem_reallocate(void *block, size_t size, size_t alignment, uint32_t capabilities);

// Frees `block`. Null is ignored. A pointer outside the heap is always an error, and so is a second
// free until the memory is reused.
hakmem_status hakmem_free(void *block);

// How many bytes of `block` may be used, or 0 if it is null or not a live block.
size_t hakmem_get_usable_size(void *block);

// The `allocator` for a `crowny_config`. Its blocks have no prefix, and are aligned to 8, so
// `hakmem_free` does not accept them. `capabilities` is a set of `HAKMEM_CAP_` bits, cast to a
// pointer; null is `HAKMEM_CAP_DEFAULT`.
void *hakmem_resize_sized(void *capabilities, void *block, size_t old_size, size_t new_size);

// The firmware defines this. It excludes every other task, core and interrupt handler that uses
// the heap, and returns the value for `hakmem_unlock`, such as the previous interrupt mask.
// Calls nest, so a mutex or a spin lock must be recursive.
extern size_t hakmem_lock(void);

// The firmware defines this. It undoes the `hakmem_lock` that returned `state`.
extern void hakmem_unlock(size_t state);

// Charges each block to the owner that `get_owner` returns when it is allocated. Call it before the
// first `hakmem_add_region`. A request fails if its owner is not below the library's limit, which
// is 8 by default.
hakmem_status hakmem_enable_owners(hakmem_owner_function get_owner);

// Refuses the requests that would take `owner` above `limit` bytes. Its blocks stay valid.
hakmem_status hakmem_set_owner_limit(uint8_t owner, size_t limit);

// Reads what `owner` has allocated.
hakmem_status hakmem_get_owner_usage(uint8_t owner, struct hakmem_owner_usage *usage);

// Gives the heap `size` bytes at `start`, of any alignment, which nothing else may use afterwards.
// A request tries the regions in the order in which they were added.
hakmem_status hakmem_add_region(void *start, size_t size, uint32_t capabilities);

// The capabilities that the region of `pointer` was added with, or 0 if it is in no region.
uint32_t hakmem_get_capabilities(const void *pointer);

// Checks the free lists of every region. It holds the lock for a time linear in a region's size.
hakmem_status hakmem_check_heap(void);

// Reads the statistics of the regions that can serve a request for `capabilities`.
hakmem_status hakmem_get_statistics(uint32_t capabilities, struct hakmem_statistics *statistics);

// The largest size that `hakmem_allocate(size, 0, capabilities)` can serve now, apart from an
// owner's limit. It empties the regions' caches.
size_t hakmem_get_largest_block(uint32_t capabilities);

// A static description of `status`.
const char *hakmem_get_status_message(int32_t status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

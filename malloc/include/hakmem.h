/* What libhakmem offers beyond <stdlib.h>, <malloc.h> and <new>. Any thread may call any of it. */
#ifndef HAKMEM_H
#define HAKMEM_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
#define HAKMEM_NOEXCEPT noexcept
extern "C" {
#else
#define HAKMEM_NOEXCEPT
#endif

/* C23's frees, for C libraries that do not declare them yet. */
void free_sized(void *block, size_t size) HAKMEM_NOEXCEPT;
void free_aligned_sized(void *block, size_t alignment, size_t size) HAKMEM_NOEXCEPT;

/* The calling thread is counted exactly. Others report from time to time, and the blocks in their
   caches count as in use. Hits are counted only under HAKMEM_STATS=1. */
struct hakmem_counters {
    size_t bytes_in_use; /* in live blocks, each rounded up to its class */
    size_t peak_bytes;   /* the most in live blocks and caches at once, summed over the arenas */
    size_t capacity;     /* address space held from the OS */
    size_t failures;     /* allocations refused for lack of memory */

    size_t alloc_hits;
    struct {           /* Allocations that left the lane, because: */
        size_t size;   /* the size is above every class */
        size_t class_; /* no class has the alignment */
        size_t mask;   /* the gates close the lane for the class */
        size_t refill; /* the bin was empty */
    } alloc_fallbacks;

    size_t free_hits;
    struct {                 /* Frees that left the lane, because: */
        size_t page_aligned; /* a header block lay on a 4 KiB boundary */
        size_t header;       /* the header was not that of a live block */
        size_t class_;       /* the block has no class */
        size_t failure;      /* the bin was full */
        size_t other;        /* the lane is closed, or the cache had not learned the address */
    } free_fallbacks;

    size_t refills; /* batches moved from pages into bins */
    size_t retires; /* batches moved back */
    size_t lock_acquisitions;
};

/* Fills `out`. Pass `sizeof *out`: it lets later versions add fields. */
void hakmem_read_counters(struct hakmem_counters *out, size_t size) HAKMEM_NOEXCEPT;

/* Which of its free blocks a cache hands out next: the oldest, or the newest. */
enum hakmem_order { HAKMEM_FIFO = 0, HAKMEM_LIFO = 1 };

/* Switches every thread's cache: the caller's now, and each other at its next cold call or
   hakmem_poll. Returns 0, or EINVAL if `order` is neither. */
int hakmem_set_order(enum hakmem_order order) HAKMEM_NOEXCEPT;

/* Likewise for the caller's cache alone, until the next hakmem_set_order. */
int hakmem_set_cache_order(enum hakmem_order order) HAKMEM_NOEXCEPT;

/* The order of the caller's cache, once it has obeyed any switch. */
enum hakmem_order hakmem_cache_order(void) HAKMEM_NOEXCEPT;

/* How many threads have yet to obey the last hakmem_set_order or malloc_trim. */
size_t hakmem_caches_behind(void) HAKMEM_NOEXCEPT;

/* Obeys any switch or trim in this thread, and gives idle memory back if that is due. */
void hakmem_poll(void) HAKMEM_NOEXCEPT;

/* Checks the whole heap and the caller's cache, slowly. On false, stderr says what is broken. */
bool hakmem_check(void) HAKMEM_NOEXCEPT;

#ifdef __cplusplus
}
#endif
#undef HAKMEM_NOEXCEPT
#endif

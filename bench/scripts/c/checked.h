/* Crowny's checks for C: overflow, division and bounds. Each program defines `run`. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef int64_t i64;

void run(i64 n);

#define CHECK(holds) ((holds) ? (void)0 : __builtin_trap())

#ifdef __wasm__
/* Wasm has no overflow flag, so a check would cost wasmi several instructions, and a product a
   library call. Its arithmetic wraps, as that of Rust compiled to wasm does. */
#define CHECKED(name, op) \
    static inline i64 name(i64 a, i64 b) { return (i64)((uint64_t)a op (uint64_t)b); }

__attribute__((import_module("host"), import_name("print"))) void print(i64 value);

/* Fresh wasm pages are zero. Nothing is given back. */
static inline void *zeroed(i64 bytes) {
    static uintptr_t next, end;
    uintptr_t size = (bytes + 7) & -8;
    if (end - next < size) {
        uintptr_t pages = size / 65536 + 1;
        next = __builtin_wasm_memory_grow(0, pages) * 65536;
        end = next + pages * 65536;
    }
    next += size;
    return (void *)(next - size);
}

static inline void release(void *block) { (void)block; }
#else
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECKED(name, op)                                  \
    static inline i64 name(i64 a, i64 b) {                 \
        i64 result;                                        \
        CHECK(!__builtin_##name##_overflow(a, b, &result)); \
        return result;                                     \
    }

static inline void print(i64 value) { printf("%" PRId64 "\n", value); }

static inline void *zeroed(i64 bytes) {
    void *block = calloc(bytes, 1);
    CHECK(block);
    return block;
}

static inline void release(void *block) { free(block); }

int main(int argc, char **argv) { run(argc > 1 ? atoll(argv[1]) : 0); }
#endif

CHECKED(add, +)
CHECKED(sub, -)
CHECKED(mul, *)

static inline i64 divisor(i64 a, i64 b) {
    CHECK(b != 0 && (a != INT64_MIN || b != -1));
    return b;
}
static inline i64 quot(i64 a, i64 b) { return a / divisor(a, b); }
static inline i64 rem(i64 a, i64 b) { return a % divisor(a, b); }

static inline i64 within(i64 index, i64 len) {
    CHECK((uint64_t)index < (uint64_t)len);
    return index;
}

#define ARRAY(type) struct { type *items; i64 len; }
#define NEW(Array, count) ((Array){zeroed((count) * sizeof *(Array){0}.items), (count)})
#define AT(array, index) ((array).items[within(index, (array).len)])

typedef ARRAY(i64) Ints;

static inline void swap(Ints array, i64 i, i64 j) {
    i64 held = AT(array, i);
    AT(array, i) = AT(array, j);
    AT(array, j) = held;
}

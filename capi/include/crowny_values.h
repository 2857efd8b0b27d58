// The inline functions of crowny.h, which includes this file.

#pragma once

#include "crowny.h"

// A call costs more than these functions do, but -Os would not inline them.
#ifdef __GNUC__
#define CROWNY_INLINE static inline __attribute__((always_inline))
#else
#define CROWNY_INLINE static inline
#endif

// The length of a table of bindings, entry points or arguments.
#define CROWNY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define CROWNY_DEFINE_SCALAR(name, c_type, tag, member) \
    CROWNY_INLINE crowny_value name(c_type contents)    \
    {                                                   \
        crowny_value value;                             \
        value.type = tag;                               \
        value.is_mutable = 0;                           \
        value.as.member = contents;                     \
        return value;                                   \
    }

CROWNY_DEFINE_SCALAR(crowny_bool, bool, CROWNY_TYPE_BOOL, boolean)
CROWNY_DEFINE_SCALAR(crowny_char, uint32_t, CROWNY_TYPE_CHAR, u32)
CROWNY_DEFINE_SCALAR(crowny_i8, int8_t, CROWNY_TYPE_I8, i8)
CROWNY_DEFINE_SCALAR(crowny_i16, int16_t, CROWNY_TYPE_I16, i16)
CROWNY_DEFINE_SCALAR(crowny_i32, int32_t, CROWNY_TYPE_I32, i32)
CROWNY_DEFINE_SCALAR(crowny_i64, int64_t, CROWNY_TYPE_I64, i64)
CROWNY_DEFINE_SCALAR(crowny_u8, uint8_t, CROWNY_TYPE_U8, u8)
CROWNY_DEFINE_SCALAR(crowny_u16, uint16_t, CROWNY_TYPE_U16, u16)
CROWNY_DEFINE_SCALAR(crowny_u32, uint32_t, CROWNY_TYPE_U32, u32)
CROWNY_DEFINE_SCALAR(crowny_u64, uint64_t, CROWNY_TYPE_U64, u64)
CROWNY_DEFINE_SCALAR(crowny_f32, float, CROWNY_TYPE_F32, f32)
CROWNY_DEFINE_SCALAR(crowny_f64, double, CROWNY_TYPE_F64, f64)

// `name` makes an array that the script may read, and `name_mut` one that it may also write.
#define CROWNY_DEFINE_ARRAY(name, c_type, tag)                         \
    CROWNY_INLINE crowny_value name(const c_type *data, size_t length) \
    {                                                                  \
        crowny_value value;                                            \
        value.type = tag;                                              \
        value.is_mutable = 0;                                          \
        value.as.array.data = (void *)(uintptr_t)data;                 \
        value.as.array.length = length;                                \
        return value;                                                  \
    }                                                                  \
    CROWNY_INLINE crowny_value name##_mut(c_type *data, size_t length) \
    {                                                                  \
        crowny_value value = name(data, length);                       \
        value.is_mutable = 1;                                          \
        return value;                                                  \
    }

CROWNY_DEFINE_ARRAY(crowny_bytes, void, CROWNY_TYPE_BYTES)
CROWNY_DEFINE_ARRAY(crowny_i8_array, int8_t, CROWNY_TYPE_I8_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_i16_array, int16_t, CROWNY_TYPE_I16_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_i32_array, int32_t, CROWNY_TYPE_I32_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_i64_array, int64_t, CROWNY_TYPE_I64_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_u16_array, uint16_t, CROWNY_TYPE_U16_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_u32_array, uint32_t, CROWNY_TYPE_U32_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_u64_array, uint64_t, CROWNY_TYPE_U64_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_f32_array, float, CROWNY_TYPE_F32_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_f64_array, double, CROWNY_TYPE_F64_ARRAY)
CROWNY_DEFINE_ARRAY(crowny_struct, void, CROWNY_TYPE_STRUCT)

// The `extern struct` at `pointer`, which the script may read, or with `_MUT` also write.
#define CROWNY_STRUCT(pointer) crowny_struct(pointer, sizeof *(pointer))
#define CROWNY_STRUCT_MUT(pointer) crowny_struct_mut(pointer, sizeof *(pointer))

#undef CROWNY_DEFINE_SCALAR
#undef CROWNY_DEFINE_ARRAY

// A `str` of `length` bytes of UTF-8.
CROWNY_INLINE crowny_value crowny_str_n(const char *text, size_t length)
{
    crowny_value value = crowny_bytes(text, length);
    value.type = CROWNY_TYPE_STR;
    return value;
}

// A `str` from zero-terminated UTF-8. Null gives a value that the VM refuses.
CROWNY_INLINE crowny_value crowny_str(const char *text)
{
    size_t length = text ? 0 : SIZE_MAX;
    while (text && text[length] != '\0') length++;
    return crowny_str_n(text, length);
}

// In a host function: returns `result` to the script. Its contents are copied at once, so they may be
// on the stack. The script traps if `result` is invalid, or does not have the declared type.
CROWNY_INLINE crowny_status crowny_return(crowny_vm *vm, crowny_value result)
{
    return crowny_return_indirect(vm, &result);
}

#if __STDC_HOSTED__
#include <stdlib.h>

// A `crowny_allocator` on the C library's heap.
static inline void *crowny_resize_with_libc(void *context, void *block, size_t old_size, size_t new_size)
{
    (void)context;
    (void)old_size;
    if (new_size != 0) return realloc(block, new_size);
    free(block);
    return NULL;
}
#endif


/* The integer routines that compilers call without being asked to. The linker keeps those in use.
   None may use the operation that it implements. */
#define SUPPORT __attribute__((used, noinline))
#ifdef __arm__
#define NAME(arm, other) arm
#else
#define NAME(arm, other) other
#endif

#if __SIZEOF_POINTER__ == 4
typedef union { u64 whole; struct { u32 low, high; }; } Halves;

SUPPORT u64 NAME(__aeabi_llsl, __ashldi3)(u64 value, int count) {
    Halves x = {value};
    if (count >= 32) x.high = x.low << (count - 32), x.low = 0;
    else if (count) x.high = x.high << count | x.low >> (32 - count), x.low <<= count;
    return x.whole;
}

SUPPORT u64 NAME(__aeabi_llsr, __lshrdi3)(u64 value, int count) {
    Halves x = {value};
    if (count >= 32) x.low = x.high >> (count - 32), x.high = 0;
    else if (count) x.low = x.low >> count | x.high << (32 - count), x.high >>= count;
    return x.whole;
}

SUPPORT u64 NAME(__aeabi_lasr, __ashrdi3)(u64 value, int count) {
    u64 sign = -(value >> 63);
    return NAME(__aeabi_llsr, __lshrdi3)(value ^ sign, count) ^ sign;
}

#ifdef __arm__
SUPPORT u64 __aeabi_lmul(u64 left, u64 right) {
    Halves x = {left}, y = {right}, product;
    u32 x0 = x.low & 0xFFFF, x1 = x.low >> 16, y0 = y.low & 0xFFFF, y1 = y.low >> 16;
    u32 middle = x1 * y0 + (x0 * y0 >> 16), other = x0 * y1 + (middle & 0xFFFF);
    product.low = x.low * y.low;
    product.high = x1 * y1 + (middle >> 16) + (other >> 16) + x.low * y.high + x.high * y.low;
    return product.whole;
}
#endif
#endif

static inline int count_leading_zeros(u32 value) {
    int count = 0;
    for (int step = 16; step; step >>= 1)
        if (value >> (32 - step) == 0) count += step, value <<= step;
    return count;
}

SUPPORT int __clzsi2(u32 value) { return count_leading_zeros(value); }
SUPPORT int __ctzsi2(u32 value) { return 31 - count_leading_zeros(value & -value); }
SUPPORT int __clzdi2(u64 value) { return value >> 32 ? __clzsi2(value >> 32) : 32 + __clzsi2(value); }
SUPPORT int __ctzdi2(u64 value) { return (u32)value ? __ctzsi2(value) : 32 + __ctzsi2(value >> 32); }

SUPPORT i32 __bswapsi2(volatile u32 value) {
    return value << 24 | (value & 0xFF00) << 8 | (value >> 8 & 0xFF00) | value >> 24;
}

SUPPORT u64 __bswapdi2(u64 value) { return (u64)__bswapsi2(value) << 32 | (u32)__bswapsi2(value >> 32); }

SUPPORT void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
    while (size--) ((volatile m1 *)to)[size] = ((const m1 *)from)[size];
    return to;
}

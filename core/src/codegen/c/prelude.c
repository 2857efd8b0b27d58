/* For gcc, adds the cheap parts of -O2 to -O1, and drops the passes that find nothing here. Older
   versions forget the command line's float options after such a pragma, so they are said again. */
#ifdef __clang__
#define KEEPS_REGISTERS inline
#elif IS_IN_PLACE
#define KEEPS_REGISTERS __attribute__((noinline))
#else
#define KEEPS_REGISTERS __attribute__((noinline))
#pragma GCC optimize("ipa-ra", "caller-saves", "peephole2", "reorder-blocks-algorithm=stc")
#pragma GCC optimize("align-loops", "align-jumps", "align-functions")
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic")
#pragma GCC optimize("no-ivopts", "no-tree-pta", "no-tree-reassoc", "no-tree-slsr", "no-dse")
#pragma GCC optimize("no-tree-dse", "no-tree-bit-ccp", "fp-contract=off", "no-math-errno")
#endif

/* Integers and addresses are all unsigned, so that no arithmetic is undefined. */
typedef unsigned long long u64;
typedef long long i64;
typedef unsigned u32;
typedef int i32;
typedef short i16;
typedef signed char i8;
typedef __UINTPTR_TYPE__ uptr;
typedef __INTPTR_TYPE__ iptr;
typedef struct { u64 value; iptr fuel; } Outcome;
typedef iptr Runtime(uptr context, uptr scalars, uptr refs, iptr fuel, unsigned position);
typedef u64 Helper(uptr context, u64 left, u64 right);
typedef u64 Intrinsic(u64 left, u64 right);

#define OUTCOME(value, fuel) (Outcome){value, fuel}
#define PACK(value, fuel) ((u64)(u32)(fuel) << 32 | (u32)(value))
#define UNPACK(call) ({ u64 packed = call; OUTCOME((u32)packed, (i32)(packed >> 32)); })

/* The stack bound finds a routine's frame by its name, so gcc must not merge identical routines. */
#if IS_IN_PLACE && !defined __clang__
#define ROUTINE inline __attribute__((no_icf))
#else
#define ROUTINE inline
#endif

#define SERVICE(type, index) ((type *const *)(uptr)SERVICES)[index]
#define INTRINSIC(index, left, right) SERVICE(Intrinsic, index)(left, right)

/* Any access may alias any other. Code that runs in place says so with -fno-strict-aliasing, because
   gcc for ARM misplaces a 64-bit argument whose type has both this attribute and a lower alignment. */
#if IS_IN_PLACE
#define MAY_ALIAS
#else
#define MAY_ALIAS may_alias
#endif

/* Memory, by width, at any alignment. */
#define MEMORY __attribute__((aligned(1), MAY_ALIAS))
typedef unsigned char m1;
typedef unsigned short MEMORY m2;
typedef unsigned MEMORY m4;
typedef u64 MEMORY m8;
typedef float MEMORY mf4;
typedef double MEMORY mf8;

/* The same for slots, fields and elements. They are aligned, up to a pointer's size, unless a library
   reads a constant array from an image at any address. */
#define ALIGNED(size) __attribute__((aligned(IS_IN_PLACE ? size : 1), MAY_ALIAS))
typedef unsigned char a1;
typedef unsigned short ALIGNED(2) a2;
typedef unsigned ALIGNED(4) a4;
typedef u64 ALIGNED(sizeof(uptr)) a8;
typedef float ALIGNED(4) af4;
typedef double ALIGNED(sizeof(uptr)) af8;

#define RARE(condition) __builtin_expect(condition, 0)
#define BITS(x) ((union { double from; u64 to; }){x}).to
#define FLOAT(x) ((union { u64 from; double to; }){x}).to
#define BITS32(x) (u64)((union { float from; u32 to; }){x}).to
#define FLOAT32(x) ((union { u32 from; float to; }){(u32)(x)}).to
#define TO_INT(x) \
    (__builtin_fabs(x) < 0x1p63 ? (u64)(i64)(x) : (x) != (x) ? 0 : (1ULL << 63) - ((x) > 0))

/* Takes the exit if the operation overflows. */
#define CHECKED(op, T, U, to, left, right, exit) \
    { T t; if (RARE(__builtin_##op##_overflow((T)left, (T)right, &t))) goto exit; to = (U)t; }

/* Sets `index` to 0 unless it is below `len`, with no branch for the processor to predict. The
   compiler knows that the bounds check has passed, so it would remove the same thing in C. */
#if defined __x86_64__
#define MASK(index, len) \
    __asm__("cmp {%1, %0|%0, %1}; cmovae {%2, %0|%0, %2}" : "+r"(index) : "r"(len), "r"(0ULL) : "cc")
#elif defined __aarch64__
#define MASK(index, len) \
    __asm__("cmp %0, %1\n csel %0, %0, xzr, lo\n hint 20 // csdb" : "+r"(index) : "r"(len) : "cc")
#else
#define MASK(index, len) { __asm__("" : "+r"(index)); index &= -(u64)(index < len); }
#endif

/* Limits the current strip to `limit` more iterations. */
#define AT_MOST(limit) if (limit < remaining) remaining = limit;

/* Appends the journal entry that undoes a store of `width` bytes to `at`. */
static KEEPS_REGISTERS void record_store(uptr c, u64 at, u64 width) {
    uptr entry = JOURNAL;
    ENTRY_ADDRESS = at;
    ENTRY_OLD = width == 8 ? *(m8 *)at : width == 4 ? *(m4 *)at : width == 2 ? *(m2 *)at : *(m1 *)at;
    ENTRY_WIDTH = width;
    JOURNAL = entry + ENTRY_SIZE;
}

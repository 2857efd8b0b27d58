// CoreMark's settings: those of the WebAssembly module, which is a performance run.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAIN_HAS_NOARGC 1
#define MEM_METHOD MEM_STATIC
#define MULTITHREAD 1
#define SEED_METHOD SEED_VOLATILE
#define COMPILER_FLAGS ""
#define COMPILER_VERSION ""
#define MEM_LOCATION ""

typedef uint8_t ee_u8, core_portable;
typedef int16_t ee_s16;
typedef uint16_t ee_u16;
typedef int32_t ee_s32;
typedef uint32_t ee_u32, CORE_TICKS;
typedef uintptr_t ee_ptr_int;
typedef size_t ee_size_t;

#define align_mem(address) (void *)(((ee_ptr_int)(address) + 3) & ~3)
#define ee_printf(...) ((void)0)
#define portable_init(...) ((void)0)

extern ee_u32 default_num_contexts;
void portable_fini(core_portable *port);

// The Crowny VM for C. docs/guides/c-firmware.md is the manual.
//
// No function unwinds or aborts. A null pointer is an error, unless its function allows it.

#pragma once

// `cargo xtask headers` generates this file from capi/src.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The result of a call. A code keeps its number in every release.
enum crowny_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The call succeeded.
  CROWNY_OK = 0,
  // The script is suspended until it is given fuel and resumed, or is cancelled.
  CROWNY_OUT_OF_FUEL = 1,
  // The script is suspended in a host function that called `crowny_suspend`.
  CROWNY_WAITING = 2,
  // The script failed. `crowny_get_trap` says how and where, and the VM stays usable.
  CROWNY_ERROR_TRAP = 3,
  // A pointer is null or unaligned, a length is too large, or text is not UTF-8.
  CROWNY_ERROR_INVALID_ARGUMENT = 4,
  // The VM is not loaded, or is a copy of the handle; or the function or callback is of another script.
  CROWNY_ERROR_STALE_HANDLE = 5,
  // The script and the host give a function or a global different types.
  CROWNY_ERROR_TYPE_MISMATCH = 6,
  // The script has no function or global of this name.
  CROWNY_ERROR_NOT_FOUND = 7,
  // The script needs a host function that has no binding.
  CROWNY_ERROR_UNBOUND = 8,
  // A declaration does not parse, or has a type that cannot cross to C.
  CROWNY_ERROR_DECLARATION = 9,
  // The script does not declare this global `mut`.
  CROWNY_ERROR_IMMUTABLE = 10,
  // The VM is already loaded, running or suspended.
  CROWNY_ERROR_BUSY = 11,
  // There is no suspended call to resume, or no host function call to end.
  CROWNY_ERROR_IDLE = 12,
  // The image is truncated, damaged or not an image.
  CROWNY_ERROR_INVALID_IMAGE = 13,
  // The image needs a feature or a format version that the library was built without.
  CROWNY_ERROR_UNSUPPORTED_IMAGE = 14,
  // The memory limit or the allocator was exhausted while no script was running.
  CROWNY_ERROR_OUT_OF_MEMORY = 15,
  // The buffer is too small.
  CROWNY_ERROR_BUFFER_TOO_SMALL = 16,
  // The snapshot is damaged, or the state cannot be saved.
  CROWNY_ERROR_SNAPSHOT = 17,
  // An index or an address is out of range.
  CROWNY_ERROR_OUT_OF_RANGE = 18,
  // Any other failure. `crowny_format_error` describes it.
  CROWNY_ERROR_OTHER = 19,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum crowny_status crowny_status;
#else
typedef int32_t crowny_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a script did wrong: see "Traps" in docs/reference/language.md. A kind keeps its number in every release.
enum crowny_trap_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  CROWNY_TRAP_OTHER = 0,
  CROWNY_TRAP_OVERFLOW = 1,
  CROWNY_TRAP_DIVISION_BY_ZERO = 2,
  CROWNY_TRAP_SHIFT_COUNT = 3,
  CROWNY_TRAP_INDEX = 4,
  CROWNY_TRAP_RANGE = 5,
  CROWNY_TRAP_MISSING_KEY = 6,
  CROWNY_TRAP_ASSERTION = 7,
  CROWNY_TRAP_NONE = 8,
  CROWNY_TRAP_EMPTY = 9,
  CROWNY_TRAP_PARSE = 10,
  CROWNY_TRAP_UTF8 = 11,
  CROWNY_TRAP_UNDEFINED_GLOBAL = 12,
  CROWNY_TRAP_CALL_DEPTH = 13,
  CROWNY_TRAP_OUT_OF_MEMORY = 14,
  CROWNY_TRAP_STALE_BUFFER = 15,
  CROWNY_TRAP_LENT_BUFFER = 16,
  CROWNY_TRAP_ALIASED = 17,
  CROWNY_TRAP_HOST = 18,
  CROWNY_TRAP_WRONG_KIND = 19,
  CROWNY_TRAP_OUT_OF_FUEL = 20,
  CROWNY_TRAP_READ_ONLY = 21,
  CROWNY_TRAP_INDIRECT_CALL = 22,
  CROWNY_TRAP_PANIC = 23,
  CROWNY_TRAP_MAP_MODIFIED = 24,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum crowny_trap_kind crowny_trap_kind;
#else
typedef int32_t crowny_trap_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why the value of a global was not carried over or restored.
enum crowny_loss
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The script has no global of that name.
  CROWNY_LOSS_REMOVED = 1,
  // The global has another type.
  CROWNY_LOSS_TYPE_CHANGED = 2,
  // The script can no longer change the global.
  CROWNY_LOSS_IMMUTABLE = 3,
  // Values of its type, such as closures, cannot be saved.
  CROWNY_LOSS_UNSUPPORTED = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum crowny_loss crowny_loss;
#else
typedef int32_t crowny_loss;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The type of a `crowny_value`. Each number is the type's code in an image.
enum crowny_type
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // No value.
  CROWNY_TYPE_UNIT = 118,
  // `bool`, in `as.boolean`.
  CROWNY_TYPE_BOOL = 98,
  // `char`, in `as.u32`.
  CROWNY_TYPE_CHAR = 107,
  // `i8`.
  CROWNY_TYPE_I8 = 99,
  // `i16`.
  CROWNY_TYPE_I16 = 104,
  // `i32`.
  CROWNY_TYPE_I32 = 119,
  // `i64`, which is `int`.
  CROWNY_TYPE_I64 = 105,
  // `u8`.
  CROWNY_TYPE_U8 = 111,
  // `u16`.
  CROWNY_TYPE_U16 = 116,
  // `u32`.
  CROWNY_TYPE_U32 = 117,
  // `u64`.
  CROWNY_TYPE_U64 = 113,
  // `f32`.
  CROWNY_TYPE_F32 = 114,
  // `f64`, which is `float`.
  CROWNY_TYPE_F64 = 102,
  // `str`, in `as.str`.
  CROWNY_TYPE_STR = 115,
  // `bytes`. It and the other arrays are in `as.array`.
  CROWNY_TYPE_BYTES = 121,
  // `[i8]`.
  CROWNY_TYPE_I8_ARRAY = 67,
  // `[i16]`.
  CROWNY_TYPE_I16_ARRAY = 72,
  // `[i32]`.
  CROWNY_TYPE_I32_ARRAY = 87,
  // `[i64]`.
  CROWNY_TYPE_I64_ARRAY = 73,
  // `[u16]`.
  CROWNY_TYPE_U16_ARRAY = 84,
  // `[u32]`.
  CROWNY_TYPE_U32_ARRAY = 85,
  // `[u64]`.
  CROWNY_TYPE_U64_ARRAY = 81,
  // `[f32]`.
  CROWNY_TYPE_F32_ARRAY = 82,
  // `[f64]`.
  CROWNY_TYPE_F64_ARRAY = 70,
  // An `extern struct`. `as.array` has its address and its size in bytes.
  CROWNY_TYPE_STRUCT = 38,
  // A function-typed argument of a host function. It has no contents: see `crowny_keep_callback`.
  CROWNY_TYPE_CALLBACK = 124,
  // A result or a global of any other type. It has no contents.
  CROWNY_TYPE_OPAQUE = 63,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum crowny_type crowny_type;
#else
typedef uint8_t crowny_type;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A VM. Initialise it with zeros, and use it from one task at a time. It is valid only at the
// address where it was loaded. Its members are private.
typedef struct crowny_vm {
  size_t tag;
  void *runtime;
  void *host_call;
  uint64_t last_callback_key;
  uint64_t failure[18];
} crowny_vm;

// What a script has used.
typedef struct crowny_usage {
  // The fuel that is left. It is negative by the amount that the last step overran.
  int64_t fuel;
  // The bytes that count against `memory_limit`, garbage included.
  size_t memory;
  // Whether a call or the top level is waiting for `crowny_resume`.
  bool is_suspended;
} crowny_usage;

// A closure or a function of the script, from `crowny_keep_callback`. It is stale in another VM, and
// after `crowny_release_callback`, a successful `crowny_reload` or `crowny_destroy`. Its members are
// private.
typedef struct crowny_callback {
  uint64_t key;
  size_t vm_address;
} crowny_callback;

// UTF-8 text with no terminating zero. Print it with `"%.*s"`.
typedef struct crowny_text {
  // The first byte.
  const char *data;
  // The number of bytes.
  size_t length;
} crowny_text;

// The elements of an array.
typedef struct crowny_elements {
  // The first element. Write through it only if the value `is_mutable`.
  void *data;
  // The number of elements.
  size_t length;
} crowny_elements;

// The contents of a `crowny_value`.
typedef union crowny_payload {
  int64_t i64;
  int32_t i32;
  int16_t i16;
  int8_t i8;
  uint64_t u64;
  uint32_t u32;
  uint16_t u16;
  uint8_t u8;
  double f64;
  float f32;
  bool boolean;
  struct crowny_text str;
  struct crowny_elements array;
} crowny_payload;

// An argument, a result or a global. Make one with `crowny_i32`, `crowny_bytes` and the like.
typedef struct crowny_value {
  // A `crowny_type`.
  uint8_t type;
  // Non-zero if the elements of the array may be written.
  uint8_t is_mutable;
  // The member that `type` selects.
  union crowny_payload as;
} crowny_value;

// A script function that has been looked up. It is stale in a VM with another image.
typedef struct crowny_function {
  // Private.
  uint32_t bits[2];
} crowny_function;

// A position in a script.
typedef struct crowny_frame {
  // The function's name. It is empty for the top level.
  struct crowny_text function;
  // The source line, or 0 if it is not known.
  uint32_t line;
} crowny_frame;

// A script's failure. Its text is valid until the next error, reload or destruction of the VM.
typedef struct crowny_trap {
  // What went wrong.
  crowny_trap_kind kind;
  // Where it went wrong.
  struct crowny_frame frame;
  // The message of `crowny_fail`, or of the script. It may be empty.
  struct crowny_text message;
} crowny_trap;

// Allocates if `block` is null, frees if `new_size` is 0, and otherwise reallocates. A block is
// aligned to 8. A null result means that memory is exhausted, and that `block` is unchanged.
typedef void *(*crowny_allocator)(void *context, void *block, size_t old_size, size_t new_size);

// A function that scripts call. `arguments` have the declared types, and are valid until it
// returns. It ends with `crowny_return`, `crowny_fail` or `crowny_suspend`, or with none of them if
// it has no result. It must not call `longjmp` or throw.
typedef void (*crowny_host_function)(struct crowny_vm *vm, const struct crowny_value *arguments, void *context);

// A host function for a script's `extern fn`. One that the script does not use is ignored.
typedef struct crowny_binding {
  // As in the script, such as `"fn read_adc(channel: u8) -> i32"`. Put `mut` before an array
  // or a struct that `function` writes. Write a struct with its fields, as `Name { a: u8, b: u8 }`.
  const char *declaration;
  // The implementation.
  crowny_host_function function;
} crowny_binding;

// A function that the script must define.
typedef struct crowny_entry_point {
  // As in the script, such as `"fn update(level: f32) -> f32"`.
  const char *declaration;
  // Where each successful load and reload stores its handle.
  struct crowny_function *function;
} crowny_entry_point;

// Receives the name of each global whose value was not carried over or restored.
typedef void (*crowny_loss_handler)(struct crowny_text name, crowny_loss reason, void *context);

// The settings of a VM. Only `allocator` is required, and zero is the default of every other
// member. The VM keeps no pointer to this struct, nor to its tables.
typedef struct crowny_config {
  // `hakmem_resize_sized`, `crowny_resize_with_libc`, or the firmware's own.
  crowny_allocator allocator;
  // The first argument of `allocator`.
  void *allocator_context;
  // The most bytes that the script may hold, or 0 for as many as the allocator has.
  size_t memory_limit;
  // The fuel for the top level and for each call. A call that exhausts it traps.
  uint64_t fuel_per_call;
  // If `fuel_per_call` is 0: the VM's one supply of fuel, or 0 for no limit. A call that exhausts
  // it is suspended.
  uint64_t fuel;
  // A secret that keeps a script's input from choosing map keys that collide.
  uint64_t hash_seed;
  // How deep calls may nest, or 0 for 1,000.
  uint32_t max_call_depth;
  // Whether the VM keeps a copy of the image. If not, the image must not change while it is loaded.
  bool copies_image;
  // Null, or a buffer that holds a WebAssembly guest's linear memory instead of `allocator`. Nothing
  // else may use it while the guest is loaded, so a reload needs another.
  void *guest_memory;
  // The size of `guest_memory`.
  size_t guest_memory_size;
  // The host functions.
  const struct crowny_binding *bindings;
  // The length of `bindings`.
  size_t binding_count;
  // The functions that the host will call.
  const struct crowny_entry_point *entry_points;
  // The length of `entry_points`.
  size_t entry_point_count;
  // Learns of the state that `crowny_reload` could not keep.
  crowny_loss_handler on_state_lost;
  // The last argument of each host function, and of `on_state_lost`.
  void *context;
} crowny_config;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Sets the VM's supply of fuel. A unit is about one instruction of the script.
crowny_status crowny_set_fuel(struct crowny_vm *vm, uint64_t fuel);

// Adds to the VM's supply of fuel, which first pays for any overrun.
crowny_status crowny_add_fuel(struct crowny_vm *vm, uint64_t fuel);

// Frees the objects that the script can no longer reach. This costs the script no fuel.
crowny_status crowny_collect_garbage(struct crowny_vm *vm);

// Reads the fuel and the memory of `vm`.
crowny_status crowny_get_usage(struct crowny_vm *vm, struct crowny_usage *usage);

// In a host function: keeps the argument `argument_index`, which must have a function type, and stores
// its handle in `callback`. The closure counts against the memory limit until it is released.
crowny_status crowny_keep_callback(struct crowny_vm *vm,
                                   size_t argument_index,
                                   struct crowny_callback *callback);

// As `crowny_call`, for a closure that `crowny_keep_callback` has kept.
crowny_status crowny_call_callback(struct crowny_vm *vm,
                                   struct crowny_callback callback,
                                   const struct crowny_value *arguments,
                                   size_t argument_count,
                                   struct crowny_value *result);

// Releases a closure, so that the collector can free what it captures. A host function may call this,
// even for the closure that is running.
crowny_status crowny_release_callback(struct crowny_vm *vm, struct crowny_callback callback);

// Looks up a function by a `declaration` such as `"fn update(level: f32) -> f32"`. Unlike an entry
// point's, the handle is not updated by `crowny_reload`.
crowny_status crowny_find_function(struct crowny_vm *vm,
                                   const char *declaration,
                                   struct crowny_function *function);

// Calls a script function, and on success stores its result, unless `result` is null.
//
// An array or a struct is lent without a copy until this returns, even with the call suspended. One
// that is mutable must not overlap another. A string or an array in `result` points into the VM: it
// is invalid as soon as the next call on `vm` begins, so copy it before passing it back.
crowny_status crowny_call(struct crowny_vm *vm,
                          struct crowny_function function,
                          const struct crowny_value *arguments,
                          size_t argument_count,
                          struct crowny_value *result);

// Prepares a call and leaves it suspended, for `crowny_resume`. Every argument is copied.
crowny_status crowny_start(struct crowny_vm *vm,
                           struct crowny_function function,
                           const struct crowny_value *arguments,
                           size_t argument_count);

// Continues the suspended call or top level. `result` is as for `crowny_call`.
crowny_status crowny_resume(struct crowny_vm *vm, struct crowny_value *result);

// Abandons the suspended call, if there is one. Its changes to the globals remain.
crowny_status crowny_cancel(struct crowny_vm *vm);

// Reads a global. `value` is valid for as long as the result of `crowny_call`.
crowny_status crowny_get_global(struct crowny_vm *vm, const char *name, struct crowny_value *value);

// Writes a copy of `value` to a global that the script declares `mut`.
crowny_status crowny_set_global(struct crowny_vm *vm, const char *name, struct crowny_value value);

// Reads the trap after `CROWNY_ERROR_TRAP`. It is `CROWNY_ERROR_NOT_FOUND` if there is none.
crowny_status crowny_get_trap(const struct crowny_vm *vm, struct crowny_trap *trap);

// Reads frame `index` of the trap's backtrace, where 0 is the innermost. It is
// `CROWNY_ERROR_OUT_OF_RANGE` after the last. A trap in a load or reload has no backtrace.
crowny_status crowny_get_trap_frame(const struct crowny_vm *vm, size_t index, struct crowny_frame *frame);

// Describes `status`, which the last call on `vm` returned, with names, types and lines. Like
// `snprintf`, it writes at most `size` bytes with a terminating zero, and returns the full length.
size_t crowny_format_error(const struct crowny_vm *vm, int32_t status, char *buffer, size_t size);

// Checks that a WebAssembly guest has `size` bytes at `address`, and points `bytes` to them. They may
// be unaligned, and are valid until the guest runs again. A host function may call this before it
// ends its call. The library needs the `wasm` feature.
crowny_status crowny_get_guest_bytes(struct crowny_vm *vm,
                                     uint32_t address,
                                     uint32_t size,
                                     const void **bytes);

// As `crowny_get_guest_bytes`, for bytes that the host writes.
crowny_status crowny_get_guest_bytes_mut(struct crowny_vm *vm, uint32_t address, uint32_t size, void **bytes);

// `crowny_return`, with `result` passed by address.
crowny_status crowny_return_indirect(struct crowny_vm *vm, const struct crowny_value *result);

// In a host function: makes the script trap with `CROWNY_TRAP_HOST`. `message` is not copied, so pass
// a string literal, or null.
crowny_status crowny_fail(struct crowny_vm *vm, const char *message);

// In a host function: suspends the script with `CROWNY_WAITING`. `crowny_resume` calls the function
// again, with the same arguments.
crowny_status crowny_suspend(struct crowny_vm *vm);

// Verifies and loads an image, binds the host functions, checks the entry points, and runs the top
// level. Bytes after the end of the image are ignored.
//
// After `CROWNY_OUT_OF_FUEL` or `CROWNY_WAITING` the VM is loaded, and its top level is suspended.
// After an error it holds no memory, and `crowny_format_error` can still be called.
crowny_status crowny_load(struct crowny_vm *vm,
                          const struct crowny_config *config,
                          const void *image,
                          size_t image_size);

// Replaces the script, and keeps its state. The new script is loaded beside the old one, and its top
// level runs. Then each `mut` global takes the value of the old one with its name and type.
//
// After any error the old script is still loaded, and its handles are valid. The error is
// `CROWNY_ERROR_BUSY` if the old script is suspended, or if the new one's top level suspends.
crowny_status crowny_reload(struct crowny_vm *vm,
                            const struct crowny_config *config,
                            const void *image,
                            size_t image_size);

// Frees all the memory of `vm`, and makes its handle stale. It accepts a VM whose load failed.
crowny_status crowny_destroy(struct crowny_vm *vm);

// Writes a snapshot of the script's globals to `buffer`, and its size to `size`. After
// `CROWNY_ERROR_BUFFER_TOO_SMALL`, `size` is the capacity that it needs.
crowny_status crowny_save_state(struct crowny_vm *vm, void *buffer, size_t capacity, size_t *size);

// Restores the globals that have the names and types of those in a snapshot, which may be of another
// version of the script. Bytes after its end are ignored. `on_state_lost` may be null. After an
// error no global has changed.
crowny_status crowny_restore_state(struct crowny_vm *vm,
                                   const void *snapshot,
                                   size_t size,
                                   crowny_loss_handler on_state_lost,
                                   void *context);

// A static description of `status`. `crowny_format_error` adds names, types and lines.
const char *crowny_get_status_message(int32_t status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#include "crowny_values.h"

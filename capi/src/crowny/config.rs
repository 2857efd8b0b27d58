//! What the firmware gives a script: memory, budgets and functions.

use core::ffi::{c_char, c_void};

use super::handle::crowny_vm;
use super::value::{crowny_text, crowny_value};

/// Allocates if `block` is null, frees if `new_size` is 0, and otherwise reallocates. A block is
/// aligned to 8. A null result means that memory is exhausted, and that `block` is unchanged.
pub type crowny_allocator = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        block: *mut c_void,
        old_size: usize,
        new_size: usize,
    ) -> *mut c_void,
>;

/// A function that scripts call. `arguments` have the declared types, and are valid until it
/// returns. It ends with `crowny_return`, `crowny_fail` or `crowny_suspend`, or with none of them if
/// it has no result. It must not call `longjmp` or throw.
pub type crowny_host_function = Option<
    unsafe extern "C" fn(vm: *mut crowny_vm, arguments: *const crowny_value, context: *mut c_void),
>;

/// Why the value of a global was not carried over or restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum crowny_loss {
    /// The script has no global of that name.
    CROWNY_LOSS_REMOVED = 1,
    /// The global has another type.
    CROWNY_LOSS_TYPE_CHANGED = 2,
    /// The script can no longer change the global.
    CROWNY_LOSS_IMMUTABLE = 3,
    /// Values of its type, such as closures, cannot be saved.
    CROWNY_LOSS_UNSUPPORTED = 4,
}

/// Receives the name of each global whose value was not carried over or restored.
pub type crowny_loss_handler =
    Option<unsafe extern "C" fn(name: crowny_text, reason: crowny_loss, context: *mut c_void)>;

/// A script function that has been looked up. It is stale in a VM with another image.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct crowny_function {
    /// Private.
    pub bits: [u32; 2],
}

/// A host function for a script's `extern fn`. One that the script does not use is ignored.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crowny_binding {
    /// As in the script, such as `"fn read_adc(channel: u8) -> i32"`. Put `mut` before an array
    /// or a struct that `function` writes. Write a struct with its fields, as `Name { a: u8, b: u8 }`.
    pub declaration: *const c_char,
    /// The implementation.
    pub function: crowny_host_function,
}

/// A function that the script must define.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crowny_entry_point {
    /// As in the script, such as `"fn update(level: f32) -> f32"`.
    pub declaration: *const c_char,
    /// Where each successful load and reload stores its handle.
    pub function: *mut crowny_function,
}

/// The settings of a VM. Only `allocator` is required, and zero is the default of every other
/// member. The VM keeps no pointer to this struct, nor to its tables.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crowny_config {
    /// `hakmem_resize_sized`, `crowny_resize_with_libc`, or the firmware's own.
    pub allocator: crowny_allocator,
    /// The first argument of `allocator`.
    pub allocator_context: *mut c_void,
    /// The most bytes that the script may hold, or 0 for as many as the allocator has.
    pub memory_limit: usize,
    /// The fuel for the top level and for each call. A call that exhausts it traps.
    pub fuel_per_call: u64,
    /// If `fuel_per_call` is 0: the VM's one supply of fuel, or 0 for no limit. A call that exhausts
    /// it is suspended.
    pub fuel: u64,
    /// A secret that keeps a script's input from choosing map keys that collide.
    pub hash_seed: u64,
    /// How deep calls may nest, or 0 for 1,000.
    pub max_call_depth: u32,
    /// Whether the VM keeps a copy of the image. If not, the image must not change while it is loaded.
    pub copies_image: bool,
    /// Null, or a buffer that holds a WebAssembly guest's linear memory instead of `allocator`. Nothing
    /// else may use it while the guest is loaded, so a reload needs another.
    pub guest_memory: *mut c_void,
    /// The size of `guest_memory`.
    pub guest_memory_size: usize,
    /// The host functions.
    pub bindings: *const crowny_binding,
    /// The length of `bindings`.
    pub binding_count: usize,
    /// The functions that the host will call.
    pub entry_points: *const crowny_entry_point,
    /// The length of `entry_points`.
    pub entry_point_count: usize,
    /// Learns of the state that `crowny_reload` could not keep.
    pub on_state_lost: crowny_loss_handler,
    /// The last argument of each host function, and of `on_state_lost`.
    pub context: *mut c_void,
}

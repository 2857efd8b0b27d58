//! The C++ runtime of the program, found without depending on one.
//!
//! Weak references find a runtime that was linked in or loaded at start-up. One that came later
//! with a plug-in, as in a Python extension, is found by its name.

use std::arch::global_asm;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

use crate::host::die;

const RUNTIMES: [&CStr; 2] = [c"libstdc++.so.6", c"libc++.so.1"];

type Handler = extern "C-unwind" fn();

/// Symbols of the C++ runtime, each null if the linkers found none.
#[repr(C)]
struct Linked {
    get_new_handler: Option<extern "C" fn() -> Option<Handler>>,
    throw_bad_alloc: Option<extern "C-unwind" fn() -> !>,
    allocate_exception: Option<extern "C" fn(usize) -> *mut c_void>,
    throw: Option<unsafe extern "C-unwind" fn(*mut c_void, *const c_void, *const c_void) -> !>,
    bad_alloc_type: *const c_void,
    exception_type: *const c_void,
}

// Stable Rust has no weak references.
global_asm!(
    ".pushsection .data.rel.ro.hakmem_linked, \"aw\"",
    ".globl hakmem_linked",
    ".hidden hakmem_linked",
    ".balign 8",
    "hakmem_linked:",
    ".irp symbol, _ZSt15get_new_handlerv, _ZSt17__throw_bad_allocv, __cxa_allocate_exception, \
        __cxa_throw, _ZTISt9bad_alloc, _ZTISt9exception",
    ".weak \\symbol",
    ".quad \\symbol",
    ".endr",
    ".popsection",
);

// A static runtime contributes only the objects that the program names, which may not include
// `std::bad_alloc`. These are its `type_info` and vtable; libstdc++ compares types by name.
global_asm!(
    ".weak _ZTVN10__cxxabiv120__si_class_type_infoE, _ZTISt9exception",
    ".pushsection .data.rel.ro.hakmem_bad_alloc, \"aw\"",
    ".globl hakmem_bad_alloc_type, hakmem_bad_alloc_vtable",
    ".hidden hakmem_bad_alloc_type, hakmem_bad_alloc_vtable",
    ".balign 8",
    "hakmem_bad_alloc_type:",
    ".quad _ZTVN10__cxxabiv120__si_class_type_infoE + 16, .Lhakmem_type_name, _ZTISt9exception",
    ".quad 0, hakmem_bad_alloc_type",
    "hakmem_bad_alloc_vtable: .quad {destroy}, {destroy}, {what}",
    ".Lhakmem_type_name: .asciz \"St9bad_alloc\"",
    ".popsection",
    destroy = sym destroy_bad_alloc,
    what = sym describe_bad_alloc,
);

extern "C" fn destroy_bad_alloc(_this: *mut c_void) {}

extern "C" fn describe_bad_alloc(_this: *const c_void) -> *const c_char {
    c"std::bad_alloc".as_ptr()
}

// SAFETY: the table above has this layout, and is written only before the program runs.
unsafe extern "C" {
    #[link_name = "hakmem_linked"]
    safe static LINKED: Linked;
    static hakmem_bad_alloc_type: c_void;
    static hakmem_bad_alloc_vtable: c_void;
}

/// A function of the shared C++ runtime, if one is loaded.
///
/// # Safety
/// `F` is the type of a pointer to the function called `name`.
#[cold]
pub unsafe fn function<F>(name: &CStr) -> Option<F> {
    // SAFETY: the names are C strings, and nothing is loaded. The handle is never closed, so the
    // function stays.
    let address: NonNull<c_void> = RUNTIMES.iter().find_map(|runtime| unsafe {
        let handle = libc::dlopen(runtime.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        NonNull::new(libc::dlsym(NonNull::new(handle)?.as_ptr(), name.as_ptr()))
    })?;
    // SAFETY: the caller says that `F` is such a pointer.
    Some(unsafe { std::mem::transmute_copy(&address) })
}

/// What `std::set_new_handler` was last given.
#[cold]
pub fn new_handler() -> Option<Handler> {
    // SAFETY: the field has the type of the function.
    LINKED.get_new_handler.or_else(|| unsafe { function(c"_ZSt15get_new_handlerv") })?()
}

#[cold]
pub fn throw_bad_alloc(size: usize) -> ! {
    if let Some(throw) = LINKED.throw_bad_alloc {
        throw();
    }
    if let (Some(allocate), Some(throw)) = (LINKED.allocate_exception, LINKED.throw)
        && !LINKED.exception_type.is_null()
    {
        let is_type_linked = !LINKED.bad_alloc_type.is_null();
        let type_info =
            if is_type_linked { LINKED.bad_alloc_type } else { &raw const hakmem_bad_alloc_type };
        let exception = allocate(size_of::<*const c_void>());
        // SAFETY: a `std::bad_alloc` consists of a vtable pointer, and needs no destructor.
        unsafe {
            exception.cast::<*const c_void>().write(&raw const hakmem_bad_alloc_vtable);
            throw(exception, type_info, std::ptr::null());
        }
    }
    // SAFETY: this is the type of `std::__throw_bad_alloc`.
    match unsafe { function::<extern "C-unwind" fn() -> !>(c"_ZSt17__throw_bad_allocv") } {
        Some(throw) => throw(),
        None => die(format_args!("new({size}): out of memory, and no C++ runtime to throw with")),
    }
}

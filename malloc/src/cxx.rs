//! The twenty replaceable forms of C++'s `new` and `delete`, by their Itanium names.
//!
//! Four forms do the work. The standard defines the others as calls to those, and that can be
//! seen: a program may replace only `new(size_t)` and `delete(void *)`, and still expects every
//! array and sized form to reach its own. So they call through the dynamic linker's choice.
//! The common ones skip those calls once the constructor has found that nothing is replaced.
//!
//! # Safety
//! Every pointer passed in is null or a live block from the matching `new`, as C++ requires.

use std::arch::{global_asm, naked_asm};
use std::ffi::{CStr, c_void};
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::c::{ALIGN, alloc, alloc_in_lane, release};
use crate::cxx_catch::{ThrowingNew, call_and_catch, can_catch};
use crate::cxx_runtime;

/// `const std::nothrow_t &`.
type Nothrow = *const c_void;

/// Calls the new-handler for as long as there is one and no room.
fn alloc_or_handle(size: usize, align: usize) -> Option<NonNull<u8>> {
    loop {
        match alloc(size, align) {
            None => cxx_runtime::new_handler()?(),
            block => return block,
        }
    }
}

#[unsafe(export_name = "_Znwm")]
#[unsafe(link_section = "hakmem_operators")]
extern "C-unwind" fn new(size: usize) -> NonNull<u8> {
    let Some(block) = alloc_in_lane(size) else { return alloc_or_throw(size, ALIGN) };
    block
}

#[unsafe(export_name = "_ZnwmSt11align_val_t")]
#[unsafe(link_section = "hakmem_operators")]
extern "C-unwind" fn new_aligned(size: usize, align: usize) -> NonNull<u8> {
    alloc_or_throw(size, align)
}

/// The program's exceptions pass through here and `new`. Our private unwinder could not serve a
/// landing pad for them, so neither has a destructor, nor a closure that a debug build would drop.
#[inline(never)]
extern "C-unwind" fn alloc_or_throw(size: usize, align: usize) -> NonNull<u8> {
    let Some(block) = alloc_or_handle(size, align) else { cxx_runtime::throw_bad_alloc(size) };
    block
}

#[unsafe(export_name = "_ZdlPv")]
#[unsafe(link_section = "hakmem_operators")]
unsafe extern "C" fn delete(ptr: *mut c_void) {
    // SAFETY: the contract is the same.
    unsafe { release(ptr) }
}

#[unsafe(export_name = "_ZdlPvSt11align_val_t")]
unsafe extern "C" fn delete_aligned(ptr: *mut c_void, _align: usize) {
    // SAFETY: the contract is the same.
    unsafe { release(ptr) }
}

/// Whether `new`, `delete` and `delete[]` are known to be this library's.
static HAS_OWN_FORMS: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = detect_replacements;

extern "C" fn detect_replacements() {
    let forms = [THROWING_FORMS[0][0] as _, DELETE_FORMS[0] as _, DELETE_FORMS[1] as _];
    HAS_OWN_FORMS.store(!forms.into_iter().any(is_replaced), Relaxed);
}

#[unsafe(export_name = "_Znam")]
#[unsafe(link_section = "hakmem_operators")]
extern "C-unwind" fn new_array(size: usize) -> Option<NonNull<u8>> {
    if HAS_OWN_FORMS.load(Relaxed)
        && let Some(block) = alloc_in_lane(size)
    {
        return Some(block);
    }
    // SAFETY: the form takes a size, and ignores the second argument.
    unsafe { THROWING_FORMS[0][0](size, ALIGN) }
}

/// Defines forms that free a block, or else call the form of an index in `DELETE_FORMS`.
macro_rules! deleting {
    ($($name:ident = $symbol:literal => $index:literal;)*) => {$(
        #[unsafe(export_name = $symbol)]
        #[unsafe(link_section = "hakmem_operators")]
        unsafe extern "C" fn $name(ptr: *mut c_void) {
            // SAFETY: the contract is the same.
            unsafe { if HAS_OWN_FORMS.load(Relaxed) { release(ptr) } else { DELETE_FORMS[$index](ptr) } }
        }
    )*};
}

deleting! {
    delete_sized = "_ZdlPvm" => 0;
    delete_array = "_ZdaPv" => 0;
    delete_array_sized = "_ZdaPvm" => 1;
}

/// Defines forms that jump to another form, whoever provides it: a call in Rust might be bound to
/// ours, or inlined. Arguments stay in their registers, unless an alignment moves up over a size.
macro_rules! forward {
    ($($name:ident = $symbol:literal => $target:ident $(, $moves:ident)?;)*) => {$(
        #[unsafe(naked)]
        #[unsafe(link_section = "hakmem_operators")]
        #[unsafe(export_name = $symbol)]
        unsafe extern "C" fn $name() {
            naked_asm!($(instruction!($moves),)? instruction!(jump), sym $target);
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
macro_rules! instruction {
    (jump) => {
        "jmp qword ptr [rip + {}@GOTPCREL]"
    };
    (without_size) => {
        "mov rsi, rdx"
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! instruction {
    (jump) => {
        "b {}"
    };
    (without_size) => {
        "mov x1, x2"
    };
}

forward! {
    new_array_aligned = "_ZnamSt11align_val_t" => new_aligned;
    delete_nothrow = "_ZdlPvRKSt9nothrow_t" => delete;
    delete_aligned_sized = "_ZdlPvmSt11align_val_t" => delete_aligned, without_size;
    delete_aligned_nothrow = "_ZdlPvSt11align_val_tRKSt9nothrow_t" => delete_aligned;
    delete_array_nothrow = "_ZdaPvRKSt9nothrow_t" => delete_array;
    delete_array_aligned = "_ZdaPvSt11align_val_t" => delete_aligned;
    delete_array_aligned_sized = "_ZdaPvmSt11align_val_t" => delete_array_aligned, without_size;
    delete_array_aligned_nothrow = "_ZdaPvSt11align_val_tRKSt9nothrow_t" => delete_array_aligned;
}

// The definitions of the forms that the linkers chose: the program's, or those above.
global_asm!(
    ".pushsection .data.rel.ro.hakmem_throwing_forms, \"aw\"",
    ".globl hakmem_throwing_forms, hakmem_delete_forms",
    ".hidden hakmem_delete_forms",
    ".hidden hakmem_throwing_forms, __start_hakmem_operators, __stop_hakmem_operators",
    ".balign 8",
    "hakmem_throwing_forms: .quad _Znwm, _Znam, _ZnwmSt11align_val_t, _ZnamSt11align_val_t",
    "hakmem_delete_forms: .quad _ZdlPv, _ZdaPv",
    ".popsection",
);

// SAFETY: the tables above have these types and are constant after relocation. The linker defines the
// bounds of the section.
unsafe extern "C" {
    /// Indexed by whether the form is aligned, and then by whether it is for arrays.
    #[link_name = "hakmem_throwing_forms"]
    safe static THROWING_FORMS: [[ThrowingNew; 2]; 2];
    /// Indexed by whether the form is for arrays.
    #[link_name = "hakmem_delete_forms"]
    safe static DELETE_FORMS: [unsafe extern "C" fn(*mut c_void); 2];
    static __start_hakmem_operators: c_void;
    static __stop_hakmem_operators: c_void;
}

fn is_replaced(form: *const c_void) -> bool {
    let own_code = &raw const __start_hakmem_operators..&raw const __stop_hakmem_operators;
    !own_code.contains(&form)
}

/// Defines the forms that call a throwing one and catch what it throws. If the C++ runtime was
/// loaded after this library, the runtime's form of the same name does that.
macro_rules! catching {
    ($($name:ident($size:ident $(, $align:ident)?) = $symbol:literal, $alignment:expr,
        [$is_aligned:literal][$is_array:literal];)*) => {$(
        #[unsafe(export_name = $symbol)]
        extern "C" fn $name($size: usize, $($align: usize,)? tag: Nothrow) -> Option<NonNull<u8>> {
            let forms = &THROWING_FORMS[$is_aligned];
            if can_catch() {
                // SAFETY: the runtime is linked, and the form takes these arguments.
                return unsafe { call_and_catch($size, $alignment, forms[$is_array]) };
            }
            type Form = extern "C" fn(usize, $($align: usize,)? Nothrow) -> Option<NonNull<u8>>;
            const NAME: &CStr = match CStr::from_bytes_with_nul(concat!($symbol, "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => unreachable!(),
            };
            static THEIRS: OnceLock<Option<Form>> = OnceLock::new();
            // Not `get_or_init`: the look-up takes the dynamic linker's lock, whose holder may be
            // running a constructor that comes here.
            let theirs = THEIRS.get().copied().unwrap_or_else(|| {
                // SAFETY: the name spells out the type.
                let found = unsafe { cxx_runtime::function(NAME) };
                *THEIRS.get_or_init(|| found)
            });
            match theirs {
                Some(theirs) => theirs($size, $($align,)? tag),
                // SAFETY: the form takes these arguments, and cannot throw without a runtime.
                None if is_replaced(forms[0] as _) || is_replaced(forms[$is_array] as _) => unsafe {
                    forms[$is_array]($size, $alignment)
                },
                None => alloc_or_handle($size, $alignment),
            }
        }
    )*};
}

catching! {
    new_nothrow(size) = "_ZnwmRKSt9nothrow_t", ALIGN, [0][0];
    new_array_nothrow(size) = "_ZnamRKSt9nothrow_t", ALIGN, [0][1];
    new_aligned_nothrow(size, align) = "_ZnwmSt11align_val_tRKSt9nothrow_t", align, [1][0];
    new_array_aligned_nothrow(size, align) = "_ZnamSt11align_val_tRKSt9nothrow_t", align, [1][1];
}

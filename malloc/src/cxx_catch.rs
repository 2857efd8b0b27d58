//! `try { return function(size, align); } catch (...) { return nullptr; }` in assembly, because Rust
//! cannot catch a C++ exception. It follows the Itanium C++ ABI, with weak references to the runtime.

use std::arch::global_asm;
use std::ffi::c_void;
use std::ptr::NonNull;

/// A throwing `operator new`. The unaligned forms ignore the second argument register.
pub type ThrowingNew = unsafe extern "C-unwind" fn(usize, usize) -> Option<NonNull<u8>>;

#[cfg(target_arch = "x86_64")]
macro_rules! function_body {
    () => {
        "push rax
        .cfi_def_cfa_offset 16
        .Lhakmem_call: call rdx
        .Lhakmem_return: pop rcx
        .cfi_def_cfa_offset 8
        ret
        .cfi_def_cfa_offset 16
        .Lhakmem_landing_pad: mov rdi, rax
        call qword ptr [rip + __cxa_begin_catch@GOTPCREL]
        call qword ptr [rip + __cxa_end_catch@GOTPCREL]
        xor eax, eax
        jmp .Lhakmem_return"
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! function_body {
    () => {
        "stp x29, x30, [sp, -16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x29, -16
        .cfi_offset x30, -8
        .Lhakmem_call: blr x2
        .Lhakmem_return: ldp x29, x30, [sp], 16
        .cfi_def_cfa_offset 0
        ret
        .cfi_def_cfa_offset 16
        .Lhakmem_landing_pad: bl __cxa_begin_catch
        bl __cxa_end_catch
        mov x0, 0
        b .Lhakmem_return"
    };
}

global_asm!(
    ".weak __gxx_personality_v0, __cxa_begin_catch, __cxa_end_catch",
    ".pushsection .data.rel.ro.hakmem_catch_runtime, \"aw\"",
    ".globl hakmem_catch_runtime",
    ".hidden hakmem_catch_runtime",
    ".balign 8",
    "hakmem_catch_runtime: .quad __gxx_personality_v0, __cxa_begin_catch, __cxa_end_catch",
    ".popsection",
    //
    ".pushsection .text.hakmem_call_and_catch, \"ax\"",
    ".globl hakmem_call_and_catch",
    ".hidden hakmem_call_and_catch",
    ".type hakmem_call_and_catch, %function",
    ".balign 16",
    "hakmem_call_and_catch:",
    ".cfi_startproc",
    ".cfi_personality 0x9b, hakmem_catch_runtime", // indirect, pcrel, sdata4
    ".cfi_lsda 0x1b, .Lhakmem_lsda",               // pcrel, sdata4
    function_body!(),
    ".cfi_endproc",
    ".popsection",
    //
    ".pushsection .gcc_except_table.hakmem_call_and_catch, \"a\"",
    ".balign 4",
    ".Lhakmem_lsda:",
    ".byte 0xff, 0x9b, 13", // no landing pad base; type encoding; offset to the type table's end
    ".byte 0x01, 4",        // call-site encoding (uleb128) and table length
    ".byte .Lhakmem_call - hakmem_call_and_catch, .Lhakmem_return - .Lhakmem_call",
    ".byte .Lhakmem_landing_pad - hakmem_call_and_catch, 1", // landing pad, first action
    ".byte 1, 0, 0", // action: type 1, no successor; padding
    ".long 0",       // type 1 is null, which matches every exception
    ".popsection",
);

// SAFETY: the assembly above defines both with these types. The table is constant after relocation.
unsafe extern "C" {
    #[link_name = "hakmem_catch_runtime"]
    safe static RUNTIME: [*const c_void; 3];

    /// Returns `function(size, align)`, or `None` if that throws. Requires [`can_catch`].
    #[link_name = "hakmem_call_and_catch"]
    pub fn call_and_catch(size: usize, align: usize, function: ThrowingNew) -> Option<NonNull<u8>>;
}

/// Whether the linkers found the parts of a C++ runtime that [`call_and_catch`] needs.
pub fn can_catch() -> bool {
    RUNTIME.iter().all(|function| !function.is_null())
}

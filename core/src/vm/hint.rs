//! Hints to the optimiser.

/// Emits assembly that holds no instruction, on the targets that have inline assembly.
macro_rules! emit_barrier {
    ($($arguments:tt)*) => {
        #[cfg(all(
            not(miri),
            any(
                target_arch = "arm",
                target_arch = "aarch64",
                target_arch = "riscv32",
                target_arch = "riscv64",
                target_arch = "x86_64"
            )
        ))]
        #[allow(clippy::pointers_in_nomem_asm_block, reason = "it accesses no memory")]
        // SAFETY: the assembly is empty.
        unsafe {
            core::arch::asm!($($arguments)*, options(nomem, nostack, preserves_flags));
        }
    };
}

/// Returns `pointer`, as a value that the optimiser knows nothing about.
#[inline(always)]
#[allow(unused_mut, reason = "not every target has inline assembly")]
pub(super) fn hide_pointer<T>(mut pointer: *const T) -> *const T {
    emit_barrier!("/* {} */", inout(reg) pointer);
    pointer
}

/// Returns `value`, as a value that the optimiser knows nothing about.
#[inline(always)]
#[allow(unused_mut, reason = "not every target has inline assembly")]
pub(super) fn hide_integer(mut value: usize) -> usize {
    emit_barrier!("/* {} */", inout(reg) value);
    value
}

/// Returns `pointer`. On Thumb-2, it is first computed into a register, so that adjacent words at it
/// are accessed by one `ldrd` or `strd`, which take no index register.
#[inline(always)]
#[allow(unused_mut, reason = "only one target has the assembly")]
pub(super) fn pin_address<T>(mut pointer: *mut T) -> *mut T {
    #[cfg(all(not(miri), target_arch = "arm", target_has_atomic = "32"))]
    #[allow(clippy::pointers_in_nomem_asm_block, reason = "it accesses no memory")]
    // SAFETY: the assembly is empty.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) pointer, options(pure, nomem, nostack, preserves_flags));
    }
    pointer
}

/// Keeps the enclosing block from being merged with another, unless the build is compact.
///
/// A merged tail costs a jump. An empty cold block has its register moves hoisted into the hot path.
#[inline(always)]
pub(super) fn keep_block() {
    if !cfg!(any(compact, tail_calls)) {
        emit_barrier!("");
    }
}

/// Calls `body` with each index below `count`, in a loop that stays rolled.
///
/// `count` is typically 2 or 3. If the optimiser unrolled the loop or called `memset`, the
/// enclosing handler would have to save registers.
#[inline(always)]
pub(super) fn for_each_rolled(count: usize, mut body: impl FnMut(usize)) {
    let mut index = count;
    while index != 0 {
        index -= 1;
        body(index);
        index = hide_integer(index);
    }
}

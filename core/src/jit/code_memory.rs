//! Executable memory: what the embedder supplies, and the code that lives in it.

use crate::codegen::fallible::{NoMemory, boxed};
use crate::codegen::generator::Assembly;
use crate::jit::backend::Failure;
use crate::jit::example::example;
use alloc::boxed::Box;
use core::ptr::NonNull;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Where [`Native`](super::native::Native) gets pages for its code.
///
/// A block is allocated, written, sealed, run, and released, in that order, so it is never
/// writable and executable at once. The back end flushes the instruction cache before sealing. If
/// the memory refuses, the script goes on interpreted.
///
/// # Safety
/// A block must be as the methods say, and nobody else's, until it is released.
///
#[doc = example!()]
/// # fn protect(start: NonNull<u8>, size: usize, access: i32) -> bool {
/// #     unsafe { libc::mprotect(start.as_ptr().cast(), size, access) == 0 }
/// # }
/// # const READ_EXECUTE: i32 = libc::PROT_READ | libc::PROT_EXEC;
/// # const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
/// use core::{alloc::Layout, ptr::NonNull};
/// use std::alloc::{alloc, dealloc};
///
/// const PAGE: usize = 1 << 16;
///
/// /// Pages of the heap. `protect` stands for the kernel's change to its page tables.
/// struct CodePages;
///
/// // SAFETY: a block is whole pages of the heap, which gets them back as it gave them.
/// unsafe impl ExecutableMemory for CodePages {
///     fn page_size(&self) -> usize { PAGE }
///
///     fn allocate(&self, size: usize) -> Option<NonNull<u8>> {
///         NonNull::new(unsafe { alloc(Layout::from_size_align(size.max(PAGE), PAGE).ok()?) })
///     }
///
///     unsafe fn seal(&self, start: NonNull<u8>, size: usize) -> bool {
///         protect(start, size, READ_EXECUTE)
///     }
///
///     unsafe fn release(&self, start: NonNull<u8>, size: usize) {
///         protect(start, size, READ_WRITE);
///         unsafe { dealloc(start.as_ptr(), Layout::from_size_align_unchecked(size, PAGE)) }
///     }
/// }
///
/// let report = report_of("for _ in 0..100_000 {}", Native::new(CodePages));
/// assert_eq!(report[0].status, Status::Adopted);
/// ```
pub unsafe trait ExecutableMemory: Send + Sync + 'static {
    /// The size of a page, which is not 0. Every `size` below is one or more of them.
    ///
    #[doc = example!()]
    /// assert!(Pages.page_size().is_power_of_two());
    /// ```
    fn page_size(&self) -> usize;

    /// A block of whole pages that can be written and not executed.
    ///
    #[doc = example!()]
    /// let size = Pages.page_size();
    /// let block = Pages.allocate(size).unwrap();
    /// assert_eq!(block.addr().get() % size, 0);
    /// ```
    fn allocate(&self, size: usize) -> Option<NonNull<u8>>;

    /// Makes a block readable and executable, and no longer writable, on every processor that may
    /// run the script: another CPU must have dropped its old translation, and have serialised its
    /// instruction stream, before it takes the VM over. Returns whether it could.
    ///
    /// # Safety
    /// The block must have come from [`allocate`](Self::allocate), with this size.
    ///
    #[doc = example!()]
    /// let size = Pages.page_size();
    /// let block = Pages.allocate(size).unwrap();
    /// // SAFETY: the block is from `allocate`, with this size.
    /// assert!(unsafe { Pages.seal(block, size) });
    /// ```
    unsafe fn seal(&self, start: NonNull<u8>, size: usize) -> bool;

    /// Takes a block back, sealed or not.
    ///
    /// # Safety
    /// As for [`seal`](Self::seal), and nothing may use the block again.
    ///
    #[doc = example!()]
    /// let size = Pages.page_size();
    /// let block = Pages.allocate(size);
    /// assert!(block.is_some());
    /// // SAFETY: the block is from `allocate`, with this size, and is not used again.
    /// unsafe { Pages.release(block.unwrap(), size) };
    /// ```
    unsafe fn release(&self, start: NonNull<u8>, size: usize);
}

/// Executable memory, and the total size of its live blocks.
struct AllocatorState<M: ?Sized = dyn ExecutableMemory> {
    allocated_bytes: AtomicUsize,
    memory: M,
}

/// The state that a back end shares with its blocks. `Arc` would abort if its allocation failed.
///
/// A VM drops the blocks first. If any outlives the allocator, the state is leaked.
pub(super) struct CodeAllocator(NonNull<AllocatorState>);

// SAFETY: the state is `Send` and `Sync`, and is only reached through shared references.
unsafe impl Send for CodeAllocator {}
// SAFETY: likewise.
unsafe impl Sync for CodeAllocator {}

impl CodeAllocator {
    pub(super) fn new(memory: impl ExecutableMemory) -> Result<Self, NoMemory> {
        let state: Box<AllocatorState> =
            boxed(AllocatorState { allocated_bytes: AtomicUsize::new(0), memory })?;
        Ok(Self(Box::leak(state).into()))
    }

    fn get_state(&self) -> &AllocatorState {
        // SAFETY: only `drop` frees it.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for CodeAllocator {
    fn drop(&mut self) {
        if self.get_state().allocated_bytes.load(Acquire) == 0 {
            // SAFETY: it came from a box, and no block is left to use it.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}

/// Sealed pages with code in them.
pub(super) struct Block {
    /// Stays valid while it counts this block, which is never empty.
    state: NonNull<AllocatorState>,
    start: NonNull<u8>,
    size: usize,
}

// SAFETY: the block owns its pages, and its memory may be called from any thread.
unsafe impl Send for Block {}

impl Block {
    /// Copies `assembly` into a block of its own, unless the live blocks would then exceed `limit` bytes.
    pub(super) fn new(
        allocator: &CodeAllocator,
        assembly: &Assembly,
        limit: usize,
    ) -> Result<Self, Failure> {
        let Assembly { bytes: code, trap_byte, .. } = assembly;
        let AllocatorState { allocated_bytes, memory } = allocator.get_state();
        let size = code.len().max(1).next_multiple_of(memory.page_size());
        if size > limit.saturating_sub(allocated_bytes.load(Relaxed)) {
            return Err(Failure::Region("the limit on executable memory is reached".into()));
        }
        let start = memory.allocate(size);
        let start = start.ok_or(Failure::Region("there is no executable memory".into()))?;
        allocated_bytes.fetch_add(size, Relaxed);
        let block = Self { state: allocator.0, start, size };
        // SAFETY: the block is fresh from `allocate`, so it is writable, unaliased and `size` long.
        let is_sealed = unsafe {
            start.as_ptr().copy_from_nonoverlapping(code.as_ptr(), code.len());
            // The previous contents of the pages must not become executable.
            start.as_ptr().add(code.len()).write_bytes(*trap_byte, size - code.len());
            // `seal` serialises the other cores, so their caches must be coherent before it runs.
            // On x86-64 they always are.
            #[cfg(target_arch = "aarch64")]
            flush_instruction_cache(core::slice::from_raw_parts(start.as_ptr(), size));
            memory.seal(start, size)
        };
        if !is_sealed {
            return Err(Failure::Backend("the system refuses to make memory executable".into()));
        }
        Ok(block)
    }

    pub(super) fn start(&self) -> *const u8 {
        self.start.as_ptr()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the state counts this block until the last line. The block came from its memory,
        // and the code is not run once it is dropped.
        unsafe {
            let AllocatorState { allocated_bytes, memory } = self.state.as_ref();
            memory.release(self.start, self.size);
            allocated_bytes.fetch_sub(self.size, Release);
        }
    }
}

/// Makes instruction fetch see the current contents of `code`.
#[cfg(target_arch = "aarch64")]
fn flush_instruction_cache(code: &[u8]) {
    use core::arch::asm;
    let sizes: usize;
    // SAFETY: reading the cache type has no effect, and systems allow it to user code.
    unsafe { asm!("mrs {}, ctr_el0", out(reg) sizes, options(nomem, nostack)) };
    let range = code.as_ptr_range();
    let lines = |field: u32| {
        let line = 4 << (sizes >> field & 15);
        (range.start.addr() & !(line - 1)..range.end.addr()).step_by(line)
    };
    // SAFETY: each line holds a part of `code`, so it is mapped; no byte changes. The order is
    // the architecture's: clean the data cache, then drop what every core has fetched.
    unsafe {
        lines(16).for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", options(nostack));
        lines(0).for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", "isb", options(nostack));
    }
}

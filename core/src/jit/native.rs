//! The back end that writes machine code itself, for x86-64 and AArch64.
//!
//! It needs no compiler and no operating system: only a global allocator, and pages from an
//! [`ExecutableMemory`].

pub use super::code_memory::ExecutableMemory;

use super::code_memory::{Block, CodeAllocator};
use super::example::example;
use super::{Backend, Code, Failure, Jit};
use crate::activation::abi::EntryFn;
use crate::codegen::fallible::{NoMemory, boxed};
use crate::codegen::generator::{self, Assembly};
use crate::codegen::ir::Region;
use crate::codegen::target::Target;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

/// Windows and UEFI pass arguments in other registers, and Apple restricts cache maintenance.
const IS_TARGET_SUPPORTED: bool = cfg!(all(
    target_pointer_width = "64",
    target_endian = "little",
    not(any(windows, target_os = "uefi", target_os = "cygwin", target_vendor = "apple"))
));

/// The self-contained [`Backend`]. Pass it to `Builder::jit`, or make a [`Jit`] of it to adjust.
///
#[doc = example!()]
/// let jit = Jit::from(Native::new(Pages)).hot_at(1000);
/// assert_eq!(report_of("for _ in 0..100_000 {}", jit)[0].status, Status::Adopted);
/// ```
pub struct Native {
    allocator: Result<CodeAllocator, NoMemory>,
    limit: usize,
}

impl Native {
    /// How many bytes of executable memory a back end may hold, unless it is told otherwise.
    pub const DEFAULT_LIMIT: usize = 16 << 20;

    /// A back end that keeps its code in `memory`.
    ///
    #[doc = example!()]
    /// assert_eq!(report_of("for _ in 0..100_000 {}", Native::new(Pages))[0].status, Status::Adopted);
    /// ```
    pub fn new(memory: impl ExecutableMemory) -> Self {
        Self { allocator: CodeAllocator::new(memory), limit: Self::DEFAULT_LIMIT }
    }

    /// Caps the executable memory that it holds. A region takes whole pages, and one that does not
    /// fit stays interpreted.
    ///
    #[doc = example!()]
    /// let two_loops = "for _ in 0..100_000 {} for _ in 0..100_000 {}";
    /// let report = report_of(two_loops, Native::new(Pages).limit(Pages.page_size()));
    /// assert!(report[0].status == Status::Adopted && report[1].status != Status::Adopted);
    /// ```
    #[must_use]
    pub fn limit(self, bytes: usize) -> Self {
        Self { limit: bytes, ..self }
    }
}

impl From<Native> for Jit {
    fn from(backend: Native) -> Self {
        Self::new().tier(backend)
    }
}

impl fmt::Debug for Native {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Native").field("limit", &self.limit).finish_non_exhaustive()
    }
}

// SAFETY: the generator translates each step on its own, as the step is described.
unsafe impl Backend for Native {
    fn name(&self) -> &'static str {
        "native"
    }

    fn is_repaid(&self, saving: Duration, instructions: usize) -> bool {
        saving >= Duration::from_nanos(20_000 + 600 * instructions as u64)
    }

    fn masks_indexes(&self) -> bool {
        true
    }

    fn compile(&mut self, region: &Region, target: &Target) -> Result<Box<dyn Code>, Failure> {
        if !IS_TARGET_SUPPORTED {
            return Err(Failure::Backend("it does not know this system's conventions".into()));
        }
        let allocator = self.allocator.as_ref().or(Err(NoMemory))?;
        let assembly = cfg_select! {
            target_arch = "x86_64" => generator::assemble_x86_64(region, target),
            target_arch = "aarch64" => generator::assemble_aarch64(region, target),
        };
        let assembly = assembly.map_err(|error| Failure::Region(error.as_str().into()))?;
        let block = Block::new(allocator, &assembly, self.limit)?;
        let Assembly { entries, frame_size, .. } = assembly;
        Ok(boxed(Compiled { block, entries, frame_size })?)
    }
}

struct Compiled {
    block: Block,
    /// Offsets into the block.
    entries: Vec<usize>,
    frame_size: usize,
}

impl Code for Compiled {
    fn entry(&self, index: usize) -> EntryFn {
        let entry = self.block.start().wrapping_add(self.entries[index]);
        // SAFETY: the generator put a function of this type there, and the block is executable.
        unsafe { core::mem::transmute::<*const u8, EntryFn>(entry) }
    }

    fn frame_size(&self) -> usize {
        self.frame_size
    }
}

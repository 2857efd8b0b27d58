//! Reading the native section, and deciding whether this VM can run it.

use crate::activation::abi::EntryFn;
use crate::bytecode::{
    Image, NATIVE_ALIGNMENT, NativeEntry, NativeExit, NativeHeader, RUNTIME_ID, Record, Section,
    hash_name,
};
use core::fmt;

const TARGET_ID: u32 = hash_name(env!("HAKMEM_TARGET"));

/// Why a VM runs an image's bytecode, and not its native code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fallback {
    /// The image was built without a target.
    NoNativeCode,
    /// The code is for another target triple.
    OtherTarget,
    /// The code is for another version of this crate.
    OtherRuntime,
    /// The image does not start at a multiple of 16 bytes.
    Misaligned,
    /// The host did not call `trust_native_code`.
    NotTrusted,
    /// The host asked for validation, and the image was built without it.
    NotBuiltForValidation,
    /// Validation had too little memory.
    OutOfMemory,
    /// Validation found that the code and the interpreter disagree.
    Mismatch,
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoNativeCode => "the image has no native code",
            Self::OtherTarget => {
                concat!("the native code is not for ", env!("HAKMEM_TARGET"))
            }
            Self::OtherRuntime => "the native code is for another version of hakmem-core",
            Self::Misaligned => "the image is not aligned to 16 bytes",
            Self::NotTrusted => "`trust_native_code` was not called",
            Self::NotBuiltForValidation => "the native code was built without `--validate`",
            Self::OutOfMemory => "too little memory to validate the native code",
            Self::Mismatch => "the native code disagreed with the interpreter",
        })
    }
}

impl core::error::Error for Fallback {}

/// A native section that is for this VM. It is as the builder wrote it, by the host's promise, so
/// its tables are read without checks.
#[derive(Clone, Copy)]
pub(super) struct NativeSection(*const NativeHeader);

// SAFETY: the section is never written.
unsafe impl Send for NativeSection {}

/// Returns the native section of `image`, if this VM could run it.
pub(super) fn find_section(image: Image<'_>) -> Result<&[u8], Fallback> {
    let bytes = image.section(Section::Native);
    let header = NativeHeader::read(bytes);
    if bytes.is_empty() {
        Err(Fallback::NoNativeCode)
    } else if header.target_id != TARGET_ID {
        Err(Fallback::OtherTarget)
    } else if header.runtime_id != RUNTIME_ID {
        Err(Fallback::OtherRuntime)
    } else if !image.as_bytes().as_ptr().addr().is_multiple_of(NATIVE_ALIGNMENT) {
        Err(Fallback::Misaligned)
    } else {
        Ok(bytes)
    }
}

impl NativeSection {
    /// # Safety
    /// `start` is that of a result of [`find_section`], whose image is trusted and outlives this.
    #[inline(always)]
    pub(super) unsafe fn new(start: *const u8) -> Self {
        Self(start.cast())
    }

    #[inline(always)]
    pub(super) fn header(&self) -> &NativeHeader {
        // SAFETY: the builder aligns the section, and every target is little-endian.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> &[NativeEntry] {
        // SAFETY: the entries follow the header.
        unsafe { core::slice::from_raw_parts(self.0.add(1).cast(), self.header().entry_count as _) }
    }

    #[inline(always)]
    pub(super) fn exits(&self) -> &[NativeExit] {
        let start = self.entries().as_ptr_range().end.addr();
        // SAFETY: the exits follow the entries.
        unsafe {
            core::slice::from_raw_parts(
                self.0.with_addr(start).cast(),
                self.header().exit_count as _,
            )
        }
    }

    /// The bytes between the exits and the code.
    #[cfg(feature = "jit")]
    pub(super) fn get_validation_table(&self) -> &[u8] {
        let start = self.exits().as_ptr_range().end.addr();
        let len = self.0.addr() + self.header().code_offset as usize - start;
        // SAFETY: the code follows the exits.
        unsafe { core::slice::from_raw_parts(self.0.with_addr(start).cast(), len) }
    }

    #[inline(always)]
    pub(super) fn get_function(&self, entry: &NativeEntry) -> EntryFn {
        let offset = self.header().code_offset + entry.offset;
        // SAFETY: the builder compiled a function of this type to that offset.
        unsafe { core::mem::transmute(self.0.wrapping_byte_add(offset as usize)) }
    }
}

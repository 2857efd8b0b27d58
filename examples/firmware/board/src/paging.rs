//! RAM mapped to itself in 4 KiB pages, none of them both writable and executable.

use crate::machine::mmu;

/// The unit of protection.
pub const PAGE: usize = 4096;

const ENTRIES: usize = 512;
/// The leaves cover this much from the start of the gigabyte that RAM is in.
const MAPPED: usize = 64 << 20;

/// What may be done to a page, besides reading it.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Execute,
}

#[repr(C, align(4096))]
pub(crate) struct Table<const N: usize = ENTRIES>(pub(crate) [u64; N]);

static mut DIRECTORY: Table = Table([0; ENTRIES]);
static mut LEAVES: Table<{ MAPPED / PAGE }> = Table([0; MAPPED / PAGE]);

/// Changes the access to `len` bytes at `start`. Code written there before a change to
/// [`Access::Execute`] can be run as soon as this returns.
///
/// # Safety
/// The bytes are whole pages of RAM, and nothing still needs the access that they lose.
pub unsafe fn protect(start: *const u8, len: usize, access: Access) {
    assert!(start.addr().is_multiple_of(PAGE) && len.is_multiple_of(PAGE));
    let pages = start.addr()..start.addr() + len;
    // SAFETY: the contract is the same.
    unsafe { map(pages.clone(), access) };
    mmu::publish(pages, access);
}

/// # Safety
/// As for [`protect`].
unsafe fn map(pages: core::ops::Range<usize>, access: Access) {
    for page in pages.step_by(PAGE) {
        // SAFETY: these machines run on one CPU, and no interrupt handler maps pages.
        unsafe {
            (&raw mut LEAVES.0[page % MAPPED / PAGE]).write_volatile(mmu::leaf(page, access))
        };
    }
}

/// Maps the image and the spare RAM, and turns the tables on.
pub(crate) fn start() {
    unsafe extern "C" {
        static __text_start: u8;
        static __rodata_start: u8;
        static __data_start: u8;
        static __spare_end: u8;
    }
    let [text, constants, data, end] = [
        &raw const __text_start,
        &raw const __rodata_start,
        &raw const __data_start,
        &raw const __spare_end,
    ]
    .map(|symbol| symbol.addr());
    // SAFETY: the linker script starts each part on a page, and each gets the access it needs.
    unsafe {
        map(text..constants, Access::Execute);
        map(constants..data, Access::Read);
        map(data..end, Access::Write);
        let directory = &raw mut DIRECTORY;
        for (index, entry) in (0..MAPPED / PAGE / ENTRIES).zip(&mut (*directory).0) {
            *entry = mmu::branch((&raw const LEAVES).addr() + index * PAGE);
        }
        mmu::activate(mmu::branch((&raw const DIRECTORY).addr()));
    }
}

//! Charging each block to the task that allocated it.

use core::alloc::Layout;
use core::mem::{MaybeUninit, transmute};
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use hakmem_core::heap::PointerError;
use hakmem_core::heap::diagnostics::{Capabilities, PointerAlloc, Prefixed, Tagged};

use super::backend::{Backend, get_owner_backend, resize_sized, set_owner_backend};
use super::lock::FirmwareLock;
use super::regions::{HEAP, Heap, parse_limit};
use super::status::hakmem_status::{self, *};

const MAX_OWNERS: usize = parse_limit(option_env!("HAKMEM_MAX_OWNERS"), 8);

/// Returns the index of the calling task. It must not use the heap.
pub type hakmem_owner_function = Option<unsafe extern "C" fn() -> u8>;

/// What an owner has allocated. A block counts with its prefix and its tag.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct hakmem_owner_usage {
    /// A request that would take `bytes_in_use` above this is refused.
    pub limit: usize,
    /// The bytes in live blocks.
    pub bytes_in_use: usize,
    /// The maximum of `bytes_in_use`.
    pub peak_bytes: usize,
    /// The number of live blocks.
    pub block_count: usize,
    /// The requests that were refused because of `limit`.
    pub refusal_count: usize,
}

static OWNER_FUNCTION: AtomicPtr<()> = AtomicPtr::new(null_mut());
static TAGGED: Tagged<Heap, MAX_OWNERS, FirmwareLock> = Tagged::new(&HEAP, get_current_owner);

fn get_current_owner() -> u8 {
    // SAFETY: the pointer is null or an owner function.
    unsafe {
        transmute::<*mut (), hakmem_owner_function>(OWNER_FUNCTION.load(Relaxed))
            .map_or(0, |it| it())
    }
}

/// Charges each block to the owner that `get_owner` returns when it is allocated. Call it before the
/// first `hakmem_add_region`. A request fails if its owner is not below the library's limit, which
/// is 8 by default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hakmem_enable_owners(get_owner: hakmem_owner_function) -> hakmem_status {
    let Some(get_owner) = get_owner else { return HAKMEM_ERROR_INVALID_ARGUMENT };
    if HEAP.counters(Capabilities::ANY).next().is_some() {
        return HAKMEM_ERROR_OWNERS_DISABLED;
    }
    OWNER_FUNCTION.store(get_owner as *mut (), Relaxed);
    set_owner_backend(const { &(&Owners as &dyn Backend) });
    HAKMEM_OK
}

/// Refuses the requests that would take `owner` above `limit` bytes. Its blocks stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_set_owner_limit(owner: u8, limit: usize) -> hakmem_status {
    match get_owner_backend() {
        None => HAKMEM_ERROR_OWNERS_DISABLED,
        Some(_) if TAGGED.set_limit(owner, limit) => HAKMEM_OK,
        Some(_) => HAKMEM_ERROR_INVALID_ARGUMENT,
    }
}

/// Reads what `owner` has allocated.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_get_owner_usage(
    owner: u8,
    usage: Option<&mut MaybeUninit<hakmem_owner_usage>>,
) -> hakmem_status {
    if get_owner_backend().is_none() {
        return HAKMEM_ERROR_OWNERS_DISABLED;
    }
    let (Some(output), Some(usage)) = (usage, TAGGED.usage(owner)) else {
        return HAKMEM_ERROR_INVALID_ARGUMENT;
    };
    output.write(hakmem_owner_usage {
        limit: usage.limit,
        bytes_in_use: usage.bytes_in_use,
        peak_bytes: usage.peak_bytes,
        block_count: usage.block_count,
        refusal_count: usage.refusal_count,
    });
    HAKMEM_OK
}

struct Owners;

/// Checks that `block` and the prefix before it are in a region, so that `Prefixed` may read that.
fn check_bounds(block: *mut u8) -> Result<(), PointerError> {
    HEAP.capabilities_of(block).ok_or(PointerError::NotOwned)?;
    let prefix = block.cast::<[usize; 2]>().wrapping_sub(1);
    HEAP.capabilities_of(prefix).map(drop).ok_or(PointerError::NotABlock)
}

impl Backend for Owners {
    fn malloc(&self, layout: Layout, required: Capabilities) -> *mut u8 {
        Prefixed::new(&TAGGED.select(&[required])).malloc(layout)
    }

    unsafe fn free(&self, block: *mut u8) -> Result<(), PointerError> {
        check_bounds(block)?;
        // SAFETY: the contract is the same.
        unsafe { Prefixed::new(&TAGGED.select(&[])).free(block) }
    }

    unsafe fn resize(
        &self,
        block: *mut u8,
        new: Layout,
        required: Capabilities,
    ) -> Result<*mut u8, PointerError> {
        check_bounds(block)?;
        // SAFETY: the contract is the same.
        unsafe { Prefixed::new(&TAGGED.select(&[required])).resize(block, new) }
    }

    unsafe fn get_usable_size(&self, block: *mut u8) -> Result<usize, PointerError> {
        check_bounds(block)?;
        // SAFETY: the contract is the same.
        unsafe { Prefixed::new(&TAGGED.select(&[])).get_usable_size(block) }
    }

    unsafe fn resize_sized(
        &self,
        block: *mut u8,
        old: Layout,
        new_size: usize,
        required: Capabilities,
    ) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { resize_sized(&TAGGED.select(&[required]), block, old, new_size) }
    }
}

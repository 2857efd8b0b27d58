//! The results of recent map lookups by string key, which generated code reuses without hashing or
//! comparing the strings.

use crate::vm::object::{Cell, Map, Ref};
use alloc::boxed::Box;

/// One lookup. Its addresses are valid only while `stamp` is current.
#[repr(C)]
pub(crate) struct CachedLookup {
    pub(crate) key: usize,
    /// The map's address, plus a non-zero tag for the type of value that was required.
    pub(crate) tagged_map: usize,
    /// The cache's epoch plus the map's version.
    pub(crate) stamp: u64,
    /// The key's value, or null if it is absent.
    pub(crate) cell: *mut Cell,
}

/// A direct-mapped cache. It belongs to the JIT, so its table is from the global allocator.
#[repr(C)]
pub(crate) struct LookupCache {
    pub(crate) table: Option<Box<[CachedLookup; Self::LEN]>>,
    /// A multiple of 2^32, which changes whenever an object or a map's buffer may be freed.
    pub(crate) epoch: u64,
}

impl LookupCache {
    /// Only with this feature does a map have a version.
    pub(crate) const IS_ENABLED: bool = cfg!(feature = "extended-library");

    pub(crate) const LEN: usize = 256;

    /// The index of a lookup is `(key ^ map) >> INDEX_SHIFT`, modulo `LEN`.
    pub(crate) const INDEX_SHIFT: u32 = 4;

    pub(super) const EMPTY: Self = Self { table: None, epoch: 0 };

    #[inline(always)]
    pub(super) fn invalidate(&mut self) {
        self.epoch = self.epoch.wrapping_add(1 << 32);
        if self.epoch == 0 {
            self.table = None;
        }
    }

    /// Records the result of a lookup, unless there is no memory for the table.
    #[inline(always)]
    pub(crate) fn insert(&mut self, map: Map, tag: u8, key: Ref, cell: *mut Cell) {
        let (key, address) = (key.as_ptr().addr(), map.object().as_ptr().addr());
        let Some(table) = &mut self.table else { return self.allocate_table() };
        let (tagged_map, stamp) =
            (address + usize::from(tag), self.epoch + u64::from(map.version()));
        table[((key ^ address) >> Self::INDEX_SHIFT) % Self::LEN] =
            CachedLookup { key, tagged_map, stamp, cell };
    }

    #[cold]
    fn allocate_table(&mut self) {
        let layout = core::alloc::Layout::new::<[CachedLookup; Self::LEN]>();
        // SAFETY: the layout is the box's, and is not empty. Zero bits are an entry that never hits.
        self.table = unsafe {
            let block = alloc::alloc::alloc_zeroed(layout);
            (!block.is_null()).then(|| Box::from_raw(block.cast()))
        };
    }
}

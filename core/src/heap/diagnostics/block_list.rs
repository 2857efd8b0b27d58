//! The list of live blocks behind [`Tracked`](super::Tracked) and [`Hardened`](super::Hardened).
//!
//! ```text
//! | padding | canary | links, size, owner | canary | the caller's bytes | canary |
//!           '-------------- Header ----------------'
//! ```
//!
//! Every critical section relinks one node. Work that takes longer keeps its position in the list
//! with a node on its own stack: a cursor during a walk, and a placeholder during a `realloc`.

use core::alloc::{GlobalAlloc, Layout};
use core::fmt;
use core::mem::MaybeUninit;
use core::ptr::{null_mut, with_exposed_provenance_mut};

use super::callback::call_without_unwinding;
use super::fault::{Fault, FaultKind};
use crate::heap::lock::{Lock, Locked};

/// A live block, as a walk reports it. By then, another task may have freed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Block {
    /// The address that the caller got.
    pub address: usize,
    /// The size that the caller requested.
    pub size: usize,
    /// The alignment that the caller requested.
    pub align: usize,
    /// The generation in which the block was allocated. A resize keeps it.
    pub generation: u16,
    /// What `get_owner` returned when the block was allocated, or 0 if there is no such function.
    pub owner: u8,
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { address, size, generation, owner, .. } = self;
        write!(f, "{size} B at {address:#x}, owner {owner}, generation {generation}")
    }
}

/// `usize`, or `()` for no canaries and no checks.
pub trait Canary: Copy + PartialEq {
    const IS_ENABLED: bool = size_of::<Self>() != 0;

    fn from_word(word: usize) -> Self;

    /// The canary of the live block at `address`. Each byte has its top bit set and the next one
    /// clear, so it differs from zero, from 0xFF and from ASCII.
    fn for_live(address: usize) -> Self {
        const ONES: usize = usize::MAX / 0xFF;
        Self::from_word((address ^ address >> 6) & (ONES * 0x3F) | (ONES * 0x80))
    }

    fn for_freed(address: usize) -> Self {
        Self::from_word(!address)
    }
}

impl Canary for () {
    fn from_word(_: usize) {}
}

impl Canary for usize {
    fn from_word(word: usize) -> usize {
        word
    }
}

/// A node of the list. While it is linked, it is accessed only under the list's lock.
#[repr(C)]
struct Header<C> {
    /// An overrun of the previous block reaches this before it reaches the links.
    leading_canary: C,
    newer: *mut Self,
    older: *mut Self,
    /// Zero in a cursor.
    size: usize,
    generation: u16,
    owner: u8,
    /// The base-2 logarithm of the alignment, with `IS_PLACEHOLDER` set in a placeholder.
    align_log2: u8,
    trailing_canary: C,
}

const IS_PLACEHOLDER: u8 = 0x80;

/// Represents the block at `address` while the heap resizes it.
#[repr(C)]
struct Placeholder<C> {
    header: Header<C>,
    address: usize,
}

impl<C: Canary> Header<C> {
    /// An unlinked header for `block`, with the canaries of a node at `node`.
    fn new(node: *mut Self, block: Block) -> Self {
        let canary = C::for_live(Self::data_address(node));
        Self {
            leading_canary: canary,
            newer: null_mut(),
            older: null_mut(),
            size: block.size,
            generation: block.generation,
            owner: block.owner,
            align_log2: block.align.trailing_zeros() as u8,
            trailing_canary: canary,
        }
    }

    fn data_address(node: *mut Self) -> usize {
        node.addr().wrapping_add(size_of::<Self>())
    }

    fn from_data_address(address: usize) -> *mut Self {
        with_exposed_provenance_mut(address.wrapping_sub(size_of::<Self>()))
    }

    fn tail_canary(block: Block) -> *mut C {
        with_exposed_provenance_mut(block.address + block.size)
    }

    /// The heap's layout for a block, and the offset of the caller's bytes in it.
    fn extend_layout(size: usize, align: usize) -> Option<(Layout, usize)> {
        let align = align.max(align_of::<Self>());
        let offset = (size_of::<Self>() + (align - 1)) & !(align - 1);
        let total = size.checked_add(offset + size_of::<C>())?;
        Some((Layout::from_size_align(total, align).ok()?, offset))
    }

    /// Checks the canaries of `node`, and returns the block that it represents.
    ///
    /// # Safety
    /// The list's lock is held. `node` is linked or, if `C` is enabled, at least readable.
    unsafe fn read_checked(node: *mut Self) -> Result<Block, Fault> {
        let address = Self::data_address(node);
        let canary = C::for_live(address);
        // SAFETY: the caller's contract. The fields are trusted only between intact canaries.
        unsafe {
            if (*node).trailing_canary != canary || (*node).leading_canary != canary {
                let is_freed = (*node).trailing_canary == C::for_freed(address);
                let kind =
                    if is_freed { FaultKind::DoubleFree } else { FaultKind::HeaderOverwritten };
                return Err(Fault { kind, address, owner: None });
            }
            let Self { size, generation, owner, align_log2, .. } = *node;
            let align = 1usize.wrapping_shl(u32::from(align_log2 & !IS_PLACEHOLDER));
            let block = Block { address, size, align, generation, owner };
            if align_log2 & IS_PLACEHOLDER != 0 {
                return Ok(Block { address: (*node.cast::<Placeholder<C>>()).address, ..block });
            }
            if C::IS_ENABLED && size != 0 && Self::tail_canary(block).read_unaligned() != canary {
                return Err(Fault { kind: FaultKind::Overrun, address, owner: Some(owner) });
            }
            Ok(block)
        }
    }

    /// Writes the header and the canaries of `block`, and returns the header.
    ///
    /// # Safety
    /// `block` lies in an exposed allocation as `extend_layout` describes it, and is not linked.
    unsafe fn write_for(block: Block) -> *mut Self {
        let node = Self::from_data_address(block.address);
        // SAFETY: the allocation has room for both, and the header is aligned.
        unsafe {
            node.write(Self::new(node, block));
            if C::IS_ENABLED {
                Self::tail_canary(block).write_unaligned(C::for_live(block.address));
            }
        }
        node
    }
}

/// A null-terminated list, so that moving it invalidates no link.
struct Links<C> {
    newest: *mut Header<C>,
    generation: u16,
}

// SAFETY: the nodes are accessed only through the list, under its lock.
unsafe impl<C> Send for Links<C> {}

/// # Safety
/// For each method: every non-null node is valid, and the result is a well-formed list.
impl<C: Canary> Links<C> {
    unsafe fn connect(&mut self, newer: *mut Header<C>, older: *mut Header<C>) {
        // SAFETY: the caller's contract.
        unsafe {
            *(if newer.is_null() { &mut self.newest } else { &mut (*newer).older }) = older;
            if !older.is_null() {
                (*older).newer = newer;
            }
        }
    }

    unsafe fn insert(
        &mut self,
        newer: *mut Header<C>,
        node: *mut Header<C>,
        older: *mut Header<C>,
    ) {
        // SAFETY: the caller's contract.
        unsafe {
            self.connect(newer, node);
            self.connect(node, older);
        }
    }

    unsafe fn remove(&mut self, node: *mut Header<C>) {
        // SAFETY: the caller's contract.
        unsafe { self.connect((*node).newer, (*node).older) }
    }

    /// Checks the block at `address` against `layout`, unlinks it and marks it as freed. Its header
    /// keeps its links.
    unsafe fn detach(&mut self, address: usize, layout: Layout) -> Result<Block, Fault> {
        let node = Header::<C>::from_data_address(address);
        // SAFETY: the caller's contract. The links are used only if the canaries are intact.
        unsafe {
            let block = Header::read_checked(node)?;
            if C::IS_ENABLED && (block.size, block.align) != (layout.size(), layout.align()) {
                let owner = Some(block.owner);
                return Err(Fault { kind: FaultKind::LayoutMismatch, address, owner });
            }
            self.remove(node);
            (*node).trailing_canary = C::for_freed(address);
            Ok(block)
        }
    }

    /// Moves `cursor` past the next older block, and returns that block.
    unsafe fn advance(&mut self, cursor: *mut Header<C>) -> Result<Option<Block>, Fault> {
        // SAFETY: the caller's contract. The links are used only if the canaries are intact.
        unsafe {
            let mut node = (*cursor).older;
            // Other cursors are skipped in the same step. Otherwise two walks could pass each other
            // alternately for ever.
            while !node.is_null() {
                let block = Header::read_checked(node)?;
                if block.size != 0 {
                    self.remove(cursor);
                    self.insert(node, cursor, (*node).older);
                    return Ok(Some(block));
                }
                node = (*node).older;
            }
            Ok(None)
        }
    }
}

/// The blocks allocated from `heap`, newest first. With `C = ()`, no method returns a fault.
pub struct BlockList<'a, H: ?Sized, L, C> {
    heap: &'a H,
    pub get_owner: Option<fn() -> u8>,
    links: Locked<L, Links<C>>,
}

impl<'a, H: GlobalAlloc + ?Sized, L: Lock, C: Canary> BlockList<'a, H, L, C> {
    pub const fn new(heap: &'a H) -> Self {
        let links = Locked::new(Links { newest: null_mut(), generation: 0 });
        Self { heap, get_owner: None, links }
    }

    pub fn begin_generation(&self) -> u16 {
        self.links.with(|links| {
            links.generation = links.generation.wrapping_add(1);
            links.generation
        })
    }

    /// Allocates and links a block, or returns null.
    ///
    /// # Safety
    /// `layout.size()` is not zero.
    pub unsafe fn allocate(&self, layout: Layout) -> *mut u8 {
        let (size, align) = (layout.size(), layout.align());
        let Some((extended, offset)) = Header::<C>::extend_layout(size, align) else {
            return null_mut();
        };
        let owner = self.get_owner.map_or(0, call_without_unwinding);
        // SAFETY: the header and the caller's bytes lie in the new allocation.
        unsafe {
            let base = self.heap.alloc(extended);
            if base.is_null() {
                return base;
            }
            let address = base.expose_provenance() + offset;
            let node = Header::write_for(Block { address, size, align, generation: 0, owner });
            self.links.with(|links| {
                (*node).generation = links.generation;
                links.insert(null_mut(), node, links.newest);
            });
            base.add(offset)
        }
    }

    /// Unlinks a block, which the caller then passes to [`release`](Self::release). After a fault,
    /// nothing has changed.
    ///
    /// # Safety
    /// As for `GlobalAlloc::dealloc`.
    pub unsafe fn detach(&self, ptr: *mut u8, layout: Layout) -> Result<Block, Fault> {
        // SAFETY: a live block is linked.
        self.links.with(|links| unsafe { links.detach(ptr.addr(), layout) })
    }

    /// Returns the memory of `block` to the heap.
    ///
    /// # Safety
    /// `block` came from [`detach`](Self::detach), and is released once.
    pub unsafe fn release(&self, block: Block) {
        if let Some((extended, offset)) = Header::<C>::extend_layout(block.size, block.align) {
            // SAFETY: `allocate` got this pointer from the heap, with this layout.
            unsafe {
                self.heap.dealloc(with_exposed_provenance_mut(block.address - offset), extended);
            }
        }
    }

    /// Resizes a block through the heap's `realloc`, and keeps its position in the list.
    ///
    /// # Safety
    /// As for `GlobalAlloc::realloc`.
    pub unsafe fn resize(
        &self,
        ptr: *mut u8,
        layout: Layout,
        new_size: usize,
    ) -> Result<*mut u8, Fault> {
        let extend = |size| Header::<C>::extend_layout(size, layout.align());
        let (Some((old, offset)), Some((new, _))) = (extend(layout.size()), extend(new_size))
        else {
            return Ok(null_mut());
        };
        let address = ptr.addr();
        let mut storage = MaybeUninit::<Placeholder<C>>::uninit();
        let placeholder = storage.as_mut_ptr().cast::<Header<C>>();
        // SAFETY: the placeholder is unlinked before it goes out of scope, because nothing here
        // unwinds. The heap may move the block, so the block is unlinked meanwhile.
        unsafe {
            let mut block = self.links.with(|links| {
                let block = links.detach(address, layout)?;
                let mut header = Header::new(placeholder, block);
                header.align_log2 |= IS_PLACEHOLDER;
                placeholder.cast::<Placeholder<C>>().write(Placeholder { header, address });
                let node = Header::<C>::from_data_address(address);
                links.insert((*node).newer, placeholder, (*node).older);
                Ok(block)
            })?;
            let old_base = with_exposed_provenance_mut(address - offset);
            let mut resized = self.heap.realloc(old_base, old, new.size());
            if !resized.is_null() {
                resized = resized.add(offset);
                block = Block { address: resized.expose_provenance(), size: new_size, ..block };
            }
            let node = Header::write_for(block);
            self.links.with(|links| links.insert((*placeholder).newer, node, (*placeholder).older));
            Ok(resized)
        }
    }

    /// Calls `visit`, with no lock held, for each block. It stops at the first fault.
    pub fn walk(&self, mut visit: impl FnMut(Block)) -> Result<(), Fault> {
        /// Unlinks the cursor, even if `visit` unwinds.
        struct CursorGuard<'a, L: Lock, C: Canary>(&'a Locked<L, Links<C>>, *mut Header<C>);

        impl<L: Lock, C: Canary> Drop for CursorGuard<'_, L, C> {
            fn drop(&mut self) {
                // SAFETY: the cursor is linked, and outlives the guard.
                self.0.with(|links| unsafe { links.remove(self.1) });
            }
        }

        let mut storage = MaybeUninit::<Header<C>>::uninit();
        let cursor = storage.as_mut_ptr();
        let no_block = Block { address: 0, size: 0, align: 1, generation: 0, owner: 0 };
        // SAFETY: the guard unlinks the cursor before `storage` goes out of scope.
        unsafe {
            cursor.write(Header::new(cursor, no_block));
            self.links.with(|links| links.insert(null_mut(), cursor, links.newest));
        }
        let _guard = CursorGuard(&self.links, cursor);
        // SAFETY: the cursor is linked.
        while let Some(block) = self.links.with(|links| unsafe { links.advance(cursor) })? {
            visit(block);
        }
        Ok(())
    }
}

//! Allocations and frees that miss the fast path of either interface.

use core::alloc::Layout;
use core::ptr::{NonNull, null_mut};

use super::arenas::Request;
use super::free_tag;
use super::geometry::Large;
use super::growth::Growth;
use super::header;
use super::size_class::{self, Class, MIN_ALIGN};
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::interface::is_aligned_for;
use crate::heap::cache::local::Caches;
use crate::heap::cache::state::State;
use crate::heap::config::Classifier;
use crate::heap::lock::Lock;
use crate::heap::source::{Source, can_supply};
use crate::heap::stats::Event;

impl<const N: usize, L: Lock, C: Caches<Large<N>>, S: Source> CachedHeap<Large<N>, L, C, S> {
    #[cold]
    #[inline(never)]
    pub(super) fn allocate_slow(&self, request: Request) -> *mut u8 {
        let block = self.pop_large(request).or_else(|| self.allocate_attached(request));
        if let Some(block) = block.filter(|_| request.pointer_only && !request.zeroed) {
            // SAFETY: the block is ours.
            unsafe { free_tag::clear(block) };
        }
        block.map_or(null_mut(), NonNull::as_ptr)
    }

    #[inline(never)]
    fn allocate_attached(&self, request: Request) -> Option<NonNull<u8>> {
        // SAFETY: the closure passes on what it is given, and does not call the source.
        let (class, arena_index, cached) = unsafe {
            self.with_attached_state(|state, may_keep| {
                let class = select_class(request, state.config().classifier);
                let cached = match class {
                    Some(class) => self.pop_or_refill(state, class, may_keep).and_then(|block| {
                        state.extension.hint = self.backend.pagemap.find_hint(block.addr().get());
                        self.keep_if_aligned(class, block, request.layout)
                    }),
                    None => Self::pop_large_counted(state, request.layout),
                };
                if class.is_none() && cached.is_none() {
                    let fits_class = request.layout.size() <= size_class::MAX_SIZE;
                    state.count_event(if fits_class {
                        Event::AllocClass
                    } else {
                        Event::AllocSize
                    });
                }
                (class, state.extension.arena_index(), cached)
            })
        };
        if self.has_density_work(arena_index) {
            self.backend.sample_density(&self.guard_source(), arena_index);
        }
        let block = cached
            .or_else(|| self.allocate_cacheable(arena_index, request))
            .or_else(|| self.backend.allocate(arena_index, class, request))
            .or_else(|| {
                self.allocate_under_pressure(
                    || self.allocate_from_source(arena_index, class, request),
                    || self.backend.allocate_in_any_arena(arena_index, class, request),
                )
            });
        if let Some(block) = block.filter(|_| can_supply::<S>()) {
            let owner_index = self.backend.find_owner(block.as_ptr());
            if self.has_density_work(owner_index) {
                self.backend.advise_huge_pages(&self.guard_source(), owner_index, block);
            }
        }
        self.purge_if_due();
        // SAFETY: the block is ours, and has room for the layout and a tag.
        block.inspect(|&block| unsafe {
            if let Some(class) = class.filter(|&class| size_class::is_header_class(class)) {
                header::mark_live(block, class);
            }
            // The backend zeroes large blocks.
            if request.zeroed && (class.is_some() || cached.is_some()) {
                free_tag::clear(block);
                block.write_bytes(0, request.layout.size());
            }
        })
    }

    #[inline(always)]
    fn has_density_work(&self, arena_index: usize) -> bool {
        can_supply::<S>() && self.backend.needs_source(arena_index) && !self.is_in_source()
    }

    /// Returns `block` if it is aligned for `layout`, and otherwise frees it. A bin may hold a block
    /// of a larger class that has shrunk in place, which is aligned only to [`MIN_ALIGN`].
    ///
    /// # Safety
    /// The caller has popped `block` from the bin of `class`, which is that of `layout`.
    #[inline(always)]
    pub(super) unsafe fn keep_if_aligned(
        &self,
        class: Class,
        block: NonNull<u8>,
        layout: Layout,
    ) -> Option<NonNull<u8>> {
        if is_known_aligned(block, layout) {
            return Some(block);
        }
        // SAFETY: the block is the caller's.
        unsafe { self.backend.flush_blocks(class, &[block.as_ptr()]) };
        None
    }

    fn allocate_from_source(
        &self,
        arena_index: usize,
        class: Option<Class>,
        request: Request,
    ) -> Option<NonNull<u8>> {
        while self.can_call_source() {
            match self.backend.grow(&self.guard_source(), arena_index, class, request) {
                Growth::Refused => break,
                Growth::Block(block) => return Some(block),
                // Another thread may take the new memory first.
                Growth::Added => {
                    if let Some(block) = self.backend.allocate(arena_index, class, request) {
                        return Some(block);
                    }
                }
            }
        }
        None
    }

    /// # Safety
    /// As for [`push_or_flush`](Self::push_or_flush).
    #[inline(always)]
    pub(super) unsafe fn free_in_class(
        &self,
        state: &mut State<Large<N>>,
        class: Class,
        block: NonNull<u8>,
        may_keep: bool,
    ) -> Event {
        // A new thread that frees another's blocks has the best locality in that thread's arena.
        if N > 1 && !may_keep {
            state.extension.preferred_arena = self.backend.find_owner(block.as_ptr()) as u8;
        }
        // SAFETY: the contract is the same.
        unsafe { self.push_or_flush(state, class, block, may_keep) }
    }

    /// # Safety
    /// As for [`Arenas::resize_large`](super::arenas::Arenas::resize_large).
    #[inline(never)]
    pub(super) unsafe fn resize_large(
        &self,
        ptr: *mut u8,
        old_size: Option<usize>,
        new: Layout,
    ) -> Option<NonNull<u8>> {
        (!self.is_in_source()).then_some(())?;
        // SAFETY: the contract is the same.
        let block = unsafe { self.backend.resize_large(&self.guard_source(), ptr, old_size, new) };
        if self.backend.has_load_report() {
            self.purge_if_due();
        }
        block
    }
}

/// Whether `block`, from the bin for `layout`, is aligned for it. For most layouts this is constant.
#[inline(always)]
pub fn is_known_aligned(block: NonNull<u8>, layout: Layout) -> bool {
    layout.align() <= MIN_ALIGN || is_aligned_for(block.as_ptr(), layout)
}

#[inline(always)]
fn select_class(request: Request, classifier: Classifier) -> Option<Class> {
    let needs_header = request.pointer_only && classifier == Classifier::Header;
    let header_class = size_class::find_header_class(request.layout).filter(|_| needs_header);
    header_class.or(size_class::find_class(request.layout))
}

/// Calls `allocate` for a block that must move from `old_size` to `new`. A large block that grows
/// by small steps gets a quarter more if possible, so the bytes copied stay linear in its size.
#[inline(always)]
pub fn allocate_with_headroom(
    old_size: usize,
    new: Layout,
    allocate: impl Fn(Layout) -> *mut u8,
) -> *mut u8 {
    let is_small_step = (old_size..old_size + old_size / 8).contains(&new.size());
    let padded = Layout::from_size_align(new.size() + new.size() / 4, new.align()).ok();
    let padded = padded.filter(|_| is_small_step && new.size() > size_class::MAX_SIZE);
    padded.map(&allocate).filter(|block| !block.is_null()).unwrap_or_else(|| allocate(new))
}

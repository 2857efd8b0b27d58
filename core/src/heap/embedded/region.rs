//! The regions of a heap, behind their lock.
//!
//! Every operation takes the lock once for each region that it visits, so the longest critical
//! section depends on neither the size nor the number of the regions.

use core::alloc::Layout;
use core::marker::PhantomData;
use core::num::NonZero;
use core::ops::{ControlFlow, Range};
use core::ptr::{NonNull, with_exposed_provenance_mut};

use super::backing::{Backing, GRANULE, MAX_REGION_SIZE, Request};
use crate::heap::error::{Corruption, RegionError};
use crate::heap::lock::{Lock, Locked, TryLock};
use crate::heap::memory::Memory;
use crate::heap::source::Source;
use crate::heap::stats::Usage;
use crate::heap::sync::{Init, define_init};

impl Request {
    /// # Safety
    /// `layout.size()` is not zero.
    #[inline(always)]
    pub unsafe fn new(layout: Layout) -> Self {
        Self { size: round_to_granule(layout.size()), align: layout.align().max(GRANULE) }
    }
}

/// No size of a `Layout` is large enough for this to overflow.
#[inline(always)]
pub fn round_to_granule(size: usize) -> usize {
    (size + (GRANULE - 1)) & !(GRANULE - 1)
}

/// The start of a region. The backing's bytes follow it.
#[repr(C, align(8))]
struct RegionHeader {
    next: Option<Region>,
    /// The count of the backing's bytes.
    len: u32,
    /// Whether the region is one whole acquisition from the source.
    is_acquired: bool,
}

/// The address of the backing's bytes in a region of the list.
#[derive(Clone, Copy)]
struct Region(NonZero<usize>);

impl Region {
    #[inline(always)]
    fn get_header(self) -> *mut RegionHeader {
        with_exposed_provenance_mut(self.0.get() - size_of::<RegionHeader>())
    }
}

/// What the lock protects, besides the regions themselves.
struct Shared {
    first: Option<Region>,
    totals: Totals,
}

struct Totals {
    usage: Usage,
    /// Wraps. A cursor is valid only while this is unchanged.
    removal_count: usize,
}

/// A region while the lock is held.
struct Visit<'a, B> {
    backing: B,
    bounds: Range<usize>,
    is_acquired: bool,
    usage: &'a mut Usage,
}

/// How an operation takes the lock.
trait Acquire<L>: Copy {
    fn run<R>(self, shared: &Locked<L, Shared>, f: impl FnOnce(&mut Shared) -> R) -> Option<R>;
}

#[derive(Clone, Copy)]
struct Blocking;

impl<L: Lock> Acquire<L> for Blocking {
    #[inline(always)]
    fn run<R>(self, shared: &Locked<L, Shared>, f: impl FnOnce(&mut Shared) -> R) -> Option<R> {
        Some(shared.with(f))
    }
}

#[derive(Clone, Copy)]
struct NonBlocking;

impl<L: TryLock> Acquire<L> for NonBlocking {
    #[inline(always)]
    fn run<R>(self, shared: &Locked<L, Shared>, f: impl FnOnce(&mut Shared) -> R) -> Option<R> {
        shared.try_with(f)
    }
}

/// A list of regions in the order of their addition, which is the order in which they are tried.
pub struct Regions<L, B>(Locked<L, Shared>, PhantomData<fn() -> B>);

impl<L: Lock, B> Init for Regions<L, B> {
    define_init!(Self(
        Locked::new(Shared {
            first: None,
            totals: Totals { usage: Usage::ZERO, removal_count: 0 }
        }),
        PhantomData
    ));
}

impl<L: Lock, B: Backing> Regions<L, B> {
    /// The first result of `visit`, which gets each link of the list under the lock, the final
    /// `None` included. If a region is removed meanwhile, the walk restarts.
    #[inline(always)]
    fn walk_links<R>(
        &self,
        acquire: impl Acquire<L>,
        mut visit: impl FnMut(&mut Option<Region>, &mut Totals) -> Option<R>,
    ) -> Option<R> {
        let mut cursor: Option<(Region, usize)> = None;
        loop {
            let step = acquire.run(
                &self.0,
                #[inline(always)]
                |Shared { first, totals }| {
                    let link = match cursor {
                        // SAFETY: no region has been removed since the cursor's was in the list.
                        Some((region, count)) if count == totals.removal_count => unsafe {
                            &mut (*region.get_header()).next
                        },
                        _ => first,
                    };
                    let next = *link;
                    match (visit(link, totals), next) {
                        (None, Some(region)) => {
                            ControlFlow::Continue((region, totals.removal_count))
                        }
                        (result, _) => ControlFlow::Break(result),
                    }
                },
            );
            match step? {
                ControlFlow::Break(result) => return result,
                ControlFlow::Continue(next) => cursor = Some(next),
            }
        }
    }

    #[inline(always)]
    fn visit_first<R>(&self, visit: impl FnOnce(Visit<'_, B>) -> Option<R>) -> Option<R> {
        self.0.with(
            #[inline(always)]
            // SAFETY: the region is in the list, and the lock is held.
            |shared| visit(unsafe { Visit::new(shared.first?, &mut shared.totals.usage) }),
        )
    }

    /// The first result of `visit` for a region.
    #[inline(always)]
    fn find_map<R>(
        &self,
        acquire: impl Acquire<L>,
        mut visit: impl FnMut(Visit<'_, B>) -> Option<R>,
    ) -> Option<R> {
        self.walk_links(
            acquire,
            #[inline(always)]
            // SAFETY: the region is in the list, and the lock is held.
            |link, totals| visit(unsafe { Visit::new((*link)?, &mut totals.usage) }),
        )
    }

    /// # Safety
    /// As for [`Memory::add_region`]. If `is_acquired`, the bytes are one acquisition, aligned to
    /// [`GRANULE`] at both ends.
    #[inline(always)]
    unsafe fn link_region(&self, start: usize, len: usize, is_acquired: bool) -> Option<()> {
        let prefix_size = start.wrapping_neg() % GRANULE + size_of::<RegionHeader>();
        let len = len.checked_sub(prefix_size)? & !(GRANULE - 1);
        let capacity = NonZero::new(len.saturating_sub(B::compute_overhead(len)))?.get();
        let region = Region(NonZero::new(start + prefix_size)?);
        // SAFETY: the bytes are the heap's, and no other caller can reach them yet.
        unsafe {
            region.get_header().write(RegionHeader { next: None, len: len as u32, is_acquired });
            B::format(region.0.get(), len);
        }
        self.walk_links(Blocking, |link, totals| {
            link.is_none().then(|| {
                *link = Some(region);
                totals.usage.capacity += capacity;
            })
        })
    }

    /// Adds a region from `source` that fits `request`, and returns whether it got one.
    pub fn grow<S: Source>(&self, source: &S, request: Request) -> bool {
        // `FirstFit` needs room for an extent of its own on each side of the block.
        let padded_size = request.size.saturating_add(request.align).saturating_add(8 * GRANULE);
        if padded_size > MAX_REGION_SIZE / 2 {
            return false;
        }
        let overhead = B::compute_overhead(padded_size + padded_size / 16 + 1024);
        let min_len = padded_size + overhead + size_of::<RegionHeader>();
        let add_acquisition = |len| {
            let start = source.acquire(Layout::from_size_align(len, GRANULE).ok()?)?;
            // SAFETY: the source's memory is the heap's, and is aligned.
            unsafe { self.link_region(start.as_ptr().expose_provenance(), len, true) }
        };
        let step = S::STEP.min(MAX_REGION_SIZE);
        min_len < step && add_acquisition(step).is_some() || add_acquisition(min_len).is_some()
    }

    /// Returns every empty acquisition to `source`. The result is whether there was one.
    pub fn release_empty_regions(&self, source: &impl Source) -> bool {
        let unlink_if_empty = |link: &mut Option<Region>, totals: &mut Totals| {
            let region = (*link)?;
            // SAFETY: the region is in the list, and the lock is held.
            let mut visit = unsafe { Visit::<B>::new(region, &mut totals.usage) };
            (visit.is_acquired && visit.backing.is_empty()).then_some(())?;
            let len = visit.bounds.len();
            totals.usage.capacity -= len - B::compute_overhead(len);
            totals.removal_count = totals.removal_count.wrapping_add(1);
            // SAFETY: as above.
            *link = unsafe { (*region.get_header()).next };
            Some((NonNull::new(region.get_header())?, size_of::<RegionHeader>() + len))
        };
        let mut has_released = false;
        while let Some((start, len)) = self.walk_links(Blocking, unlink_if_empty) {
            // SAFETY: this is one whole acquisition, and it has no block.
            unsafe { source.release(start.cast(), len) };
            has_released = true;
        }
        has_released
    }

    /// Tries the first region only, and does not search thoroughly.
    #[inline(always)]
    pub fn allocate_fast(&self, request: Request) -> Option<NonNull<u8>> {
        self.visit_first(
            #[inline(always)]
            |region| region.allocate(request, false),
        )
    }

    #[inline(never)]
    pub fn allocate(&self, request: Request) -> Option<NonNull<u8>> {
        self.find_map(Blocking, |region| region.allocate(request, true))
    }

    /// Frees `block` if it is in the first region, and returns whether it was.
    ///
    /// # Safety
    /// As for [`deallocate`](Self::deallocate).
    #[inline(always)]
    pub unsafe fn deallocate_fast(&self, block: usize, old: Request) -> bool {
        let result = self.visit_first(
            #[inline(always)]
            // SAFETY: the contract is the same.
            |region| unsafe { region.deallocate(block, old) },
        );
        result.is_some()
    }

    /// # Safety
    /// The caller gives up `block`, which has the size and alignment of `old`.
    #[inline(never)]
    pub unsafe fn deallocate(&self, block: usize, old: Request) {
        // SAFETY: the contract is the same.
        self.find_map(Blocking, |region| unsafe { region.deallocate(block, old) });
    }

    /// As [`RegionAllocator::resize`](super::backing::RegionAllocator::resize).
    ///
    /// # Safety
    /// `block` is the caller's, and has the size and alignment of `old`. `new_size` is valid for a
    /// [`Request`].
    pub unsafe fn resize(
        &self,
        block: usize,
        old: Request,
        new_size: usize,
        is_last_resort: bool,
    ) -> bool {
        let resize_block = |mut region: Visit<'_, B>| {
            region.contains(block).then_some(())?;
            // SAFETY: the block is of this region, and the sizes differ.
            let is_resized = unsafe { region.backing.resize(block, old, new_size, is_last_resort) };
            if is_resized {
                region.usage.record_free(old.size);
                region.usage.record_alloc(new_size);
            }
            Some(is_resized)
        };
        new_size == old.size || self.find_map(Blocking, resize_block) == Some(true)
    }

    /// The bounds of the region that contains `address`, and whether the source can get it back.
    pub fn find_region(&self, address: usize) -> Option<(Range<usize>, bool)> {
        self.find_map(Blocking, |it| it.contains(address).then_some((it.bounds, it.is_acquired)))
    }
}

impl<'a, B: Backing> Visit<'a, B> {
    /// # Safety
    /// `region` is in the list whose lock is held, and which `usage` belongs to.
    #[inline(always)]
    unsafe fn new(region: Region, usage: &'a mut Usage) -> Self {
        let (address, header) = (region.0.get(), region.get_header());
        // SAFETY: the caller's contract.
        unsafe {
            let bounds = address..address + (*header).len as usize;
            Self { backing: B::open(address), bounds, is_acquired: (*header).is_acquired, usage }
        }
    }

    #[inline(always)]
    fn allocate(mut self, request: Request, is_thorough: bool) -> Option<NonNull<u8>> {
        let block = self.backing.allocate(request, is_thorough)?;
        self.usage.record_alloc(request.size);
        Some(NonNull::with_exposed_provenance(block))
    }

    /// `None` means that `block` is in another region.
    ///
    /// # Safety
    /// As for [`Regions::deallocate`].
    #[inline(always)]
    unsafe fn deallocate(mut self, block: usize, old: Request) -> Option<()> {
        self.contains(block).then_some(())?;
        self.usage.record_free(old.size);
        // SAFETY: the block is of this region, and the caller gives it up.
        unsafe { self.backing.deallocate(block, old) };
        Some(())
    }

    #[inline(always)]
    fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.bounds.start) < self.bounds.end - self.bounds.start
    }
}

// SAFETY: blocks come from the backing, and every region's provenance is exposed as it is added.
unsafe impl<L: Lock, B: Backing> Memory<L> for Regions<L, B> {
    #[inline]
    unsafe fn add_region(&self, start: *mut u8, mut len: usize) -> Result<(), RegionError> {
        let mut start = start.expose_provenance();
        // SAFETY: the parts are disjoint, and the caller gives all of them to the heap.
        unsafe {
            while usize::BITS > 32 && len > MAX_REGION_SIZE {
                self.link_region(start, MAX_REGION_SIZE / 2, false);
                (start, len) = (start + MAX_REGION_SIZE / 2, len - MAX_REGION_SIZE / 2);
            }
            self.link_region(start, len, false).ok_or(RegionError::TooSmall)
        }
    }

    unsafe fn try_alloc(&self, layout: Layout) -> Option<NonNull<u8>>
    where
        L: TryLock,
    {
        // SAFETY: the size is not zero.
        let request = unsafe { Request::new(layout) };
        self.find_map(NonBlocking, |region| region.allocate(request, true))
    }

    unsafe fn try_dealloc(&self, block: NonNull<u8>, layout: Layout) -> bool
    where
        L: TryLock,
    {
        // SAFETY: the block was allocated with this layout, so its size is not zero.
        let free = |region: Visit<'_, B>| unsafe {
            region.deallocate(block.addr().get(), Request::new(layout))
        };
        self.find_map(NonBlocking, free).is_some()
    }

    fn find_largest_allocatable(&self) -> usize {
        let mut largest_size = 0;
        self.find_map(Blocking, |mut region| {
            largest_size = largest_size.max(region.backing.find_largest_size());
            None::<()>
        });
        largest_size
    }

    fn usage(&self) -> Usage {
        self.0.with(|shared| shared.totals.usage)
    }

    fn check(&self) -> Result<(), Corruption> {
        self.find_map(Blocking, |region| region.backing.check().err()).map_or(Ok(()), Err)
    }

    fn for_each_lock(&self, mut visit: impl FnMut(&L)) {
        visit(&self.0.lock);
    }
}

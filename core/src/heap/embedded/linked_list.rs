//! The backing with the least code and bookkeeping: `linked_list_allocator`.

use core::alloc::Layout;
use core::num::NonZero;
use core::ptr::{NonNull, with_exposed_provenance_mut};

use linked_list_allocator::Heap;

use super::backing::{GRANULE, MAX_REGION_SIZE, RegionAllocator, Request};

/// A [`Backing`](crate::heap::Backing) for the smallest heaps: an address-ordered first fit.
///
/// Neither a block nor a region has more than a few words of bookkeeping. Each call takes time
/// linear in the number of free extents, and `realloc` moves a block to resize it.
///
/// ```
/// use hakmem_core::{SharedHeap, Small, heap::{CriticalSection, FirstFit}};
/// type Heap = SharedHeap<Small<FirstFit>, CriticalSection>;
/// ```
pub struct FirstFit(NonNull<State>);

#[repr(C, align(8))]
struct State {
    list: Heap,
    /// The offset of the first [`Surplus`] from this value, or zero.
    first_surplus: u32,
}

/// The unused tail of a block that shrank when no smaller block could be allocated. The list must
/// get each block back with the layout that it was allocated with, so this records that size.
#[repr(C)]
struct Surplus {
    next: u32,
    allocated_size: u32,
}

impl FirstFit {
    fn get_list(&mut self) -> &mut Heap {
        // SAFETY: this is the only handle to the state.
        unsafe { &mut (*self.0.as_ptr()).list }
    }

    /// The size that `block` was allocated with. It forgets the block's surplus, if it has one.
    fn take_allocated_size(&mut self, block: usize, size: usize) -> usize {
        let origin = self.0.addr().get();
        // SAFETY: each link is the offset of a record that `resize` wrote in a live block.
        unsafe {
            let mut link = &raw mut (*self.0.as_ptr()).first_surplus;
            while *link != 0 {
                let surplus = with_exposed_provenance_mut::<Surplus>(origin + *link as usize);
                if surplus.addr() == block + size {
                    *link = (*surplus).next;
                    return (*surplus).allocated_size as usize;
                }
                link = &raw mut (*surplus).next;
            }
        }
        size
    }
}

// SAFETY: blocks come from the list, and return to it with the layouts that they came with.
unsafe impl RegionAllocator for FirstFit {
    const SPLITS_BLOCKS: bool = false;

    /// The list needs room for a block and for the extent after it, of two words each.
    fn compute_overhead(len: usize) -> usize {
        let is_too_small = len < size_of::<State>() + 4 * size_of::<usize>();
        if is_too_small { len } else { size_of::<State>() }
    }

    #[inline(always)]
    unsafe fn format(address: usize, len: usize) {
        let state = with_exposed_provenance_mut::<State>(address);
        // SAFETY: the region is aligned for the state, and the list gets the bytes after it.
        unsafe {
            let list = Heap::new(state.add(1).cast(), len - size_of::<State>());
            state.write(State { list, first_surplus: 0 });
        }
    }

    #[inline(always)]
    unsafe fn open(address: usize) -> Self {
        // SAFETY: no region is at address zero.
        Self(unsafe { NonNull::new_unchecked(with_exposed_provenance_mut(address)) })
    }

    fn allocate(&mut self, request: Request, _: bool) -> Option<NonZero<usize>> {
        if request.size.max(request.align) >= MAX_REGION_SIZE / 2 {
            return None;
        }
        // SAFETY: the alignment is a power of two, and the sum cannot overflow.
        let layout = unsafe { Layout::from_size_align_unchecked(request.size, request.align) };
        self.get_list().allocate_first_fit(layout).ok().map(NonNull::addr)
    }

    unsafe fn deallocate(&mut self, block: usize, old: Request) {
        let size = self.take_allocated_size(block, old.size);
        // SAFETY: this is the layout that `allocate` passed for `block`.
        unsafe {
            let layout = Layout::from_size_align_unchecked(size, old.align);
            let block = NonNull::new_unchecked(with_exposed_provenance_mut(block));
            self.get_list().deallocate(block, layout);
        }
    }

    unsafe fn resize(
        &mut self,
        block: usize,
        old: Request,
        new_size: usize,
        is_last_resort: bool,
    ) -> bool {
        if !is_last_resort || new_size > old.size {
            return false;
        }
        let allocated_size = self.take_allocated_size(block, old.size) as u32;
        let surplus = with_exposed_provenance_mut::<Surplus>(block + new_size);
        let offset = (surplus.addr() - self.0.addr().get()) as u32;
        // SAFETY: the caller gives up at least one granule at `surplus`.
        unsafe {
            let next = core::mem::replace(&mut (*self.0.as_ptr()).first_surplus, offset);
            surplus.write(Surplus { next, allocated_size });
        }
        true
    }

    /// The list does not show its extents, so this is a binary search by trial.
    fn find_largest_size(&mut self) -> usize {
        let (mut largest_size, mut step) = (0, self.get_list().free().next_power_of_two());
        while step >= GRANULE {
            let request = Request { size: largest_size + step, align: GRANULE };
            if let Some(block) = self.allocate(request, true) {
                // SAFETY: the block was just allocated.
                unsafe { self.deallocate(block.get(), request) };
                largest_size = request.size;
            }
            step /= 2;
        }
        largest_size
    }

    fn is_empty(&mut self) -> bool {
        self.get_list().used() == 0
    }
}

//! The calls that only [`Dense`] has: those with flags, and those that add to the reserve.

use hakmem_core::heap::{Dense, Flags};
use std::alloc::GlobalAlloc;

use super::Driver;
use super::space::{OS_PAGE, pointer};
use crate::tally;

impl<const ZEROED: bool> Driver<'_, '_, Dense, ZEROED> {
    pub(super) fn operate_with_flags(&mut self) {
        match self.choices.below(16) {
            0 => self.add_reserve(),
            1 | 2 => {
                let max_len = self.choices.pick(&[OS_PAGE, 4 * OS_PAGE, usize::MAX]);
                self.shadow.space.max_len.set(max_len);
            }
            _ => self.allocate_with_flags(),
        }
    }

    fn add_reserve(&mut self) {
        let shadow = &mut self.shadow;
        let pages = shadow.space.carve(self.choices.pick(&[1, 5]) * OS_PAGE, OS_PAGE, 0);
        // SAFETY: the pages are open, and nothing else is given them.
        unsafe { shadow.heap.add_reserve(pointer(pages.start), pages.len()) }.unwrap();
        shadow.regions.push(pages);
    }

    /// Some of the blocks stay live, for calls without flags to resize and free.
    fn allocate_with_flags(&mut self) {
        let flags = Flags {
            may_sleep: self.choices.any(),
            may_use_reserve: self.choices.any(),
            zone: self.choices.pick(&[0, 0, 1, u8::MAX]),
            node: self.choices.pick(&[None, None, Some(0), Some(u16::MAX)]),
        };
        for _ in 0..self.choices.pick(&[1, 3, 20]) {
            let (request, shadow) = (self.request(), &mut self.shadow);
            let allocator = shadow.heap.with_flags(flags);
            let block = match request.pointer_only {
                true => allocator.malloc(request.layout),
                // SAFETY: a request for the sized interface is never empty.
                false => unsafe { allocator.alloc(request.layout) },
            };
            let outcome = if block.is_null() { "refused" } else { "served" };
            tally::count("allocations with flags", outcome, 1);
            if block.is_null() {
                continue;
            }
            if flags.zone != 0 {
                assert_eq!(shadow.space.get_zone(block.addr()), flags.zone, "{request:?}");
            }
            shadow.admit(block, request, (0, 0));
            if !request.pointer_only && self.choices.any() {
                shadow.dismiss(block.addr());
                // SAFETY: the block was live until now, and has this layout.
                unsafe { shadow.heap.with_flags(flags).dealloc(block, request.layout) };
            }
        }
    }
}

//! The mistakes that the pointer-only interface promises to notice.

use std::alloc::Layout;
use std::ops::Range;

use hakmem_core::heap::PointerError;

use super::Driver;
use super::shadow::TestedGeometry;
use super::shadow::{Block, Request};
use super::space::{OS_PAGE, pages_of, pointer};
use crate::tally;

impl<G: TestedGeometry, const ZEROED: bool> Driver<'_, '_, G, ZEROED> {
    pub(super) fn misuse(&mut self) {
        match self.choices.below(8) {
            0 => self.free_forged(),
            1 => self.free_beside_memory(),
            2 => self.free_released(),
            3 => {
                let address = self.choices.pick(&[1, 16, OS_PAGE, 1 << 63, !15, usize::MAX]);
                self.assert_foreign(address, "at the ends of the address space");
            }
            _ if !self.scale.has_page_table => self.operate(),
            4 => self.free_interior(),
            _ => self.spoil_header(),
        }
    }

    /// What each call says of a pointer that is no live block. All must agree, and change nothing.
    fn refusal(&mut self, address: usize) -> PointerError {
        let (heap, ptr) = (&self.shadow.heap, pointer(address));
        let before = heap.counters().bytes_in_use;
        // SAFETY: callers name only the mistakes that the interface is documented to report.
        let errors = unsafe {
            let pointers = heap.pointers();
            assert!(!pointers.free_fast(ptr), "the fast path took {ptr:?}");
            let moved = pointers.realloc(ptr, Layout::new::<u64>());
            [pointers.usable_size(ptr).err(), moved.err(), pointers.free(ptr).err()]
        };
        assert!(errors.iter().all(|error| *error == errors[0]), "{ptr:?}: {errors:?}");
        assert!(heap.counters().bytes_in_use <= before);
        errors[0].unwrap_or_else(|| panic!("{ptr:?} was taken for a block"))
    }

    fn assert_foreign(&mut self, address: usize, kind: &'static str) {
        tally::count("foreign pointers", kind, 1);
        assert_eq!(self.refusal(address), PointerError::NotOwned, "{kind}");
    }

    /// Fills pages that are not the heap's with headers, and frees a pointer into them.
    fn forge_in(&mut self, pages: Range<usize>, address: usize, kind: &'static str) {
        let header = 0xA0 | self.choices.below(16) as u8;
        let near = address.saturating_sub(64).max(pages.start)..address;
        // SAFETY: the pages are open, and the caller's.
        unsafe { pointer(near.start).write_bytes(header, near.len()) };
        self.assert_foreign(address, kind);
        self.shadow.space.close(&pages);
    }

    fn free_forged(&mut self) {
        let pages = self.shadow.space.carve(2 * OS_PAGE, OS_PAGE, 0);
        let any = self.choices.below(pages.len());
        let offset = self.choices.pick(&[0, 1, 16, OS_PAGE, OS_PAGE + 16, any, any & !15]);
        self.forge_in(pages.clone(), pages.start + offset, "behind a forged header");
    }

    /// Frees a pointer just outside a region or an acquisition, where any read would fault.
    fn free_beside_memory(&mut self) {
        let (shadow, choices) = (&self.shadow, &mut *self.choices);
        let owned = [shadow.regions.clone(), shadow.space.acquired.borrow().clone()].concat();
        let Some(memory) = owned.get(choices.below(owned.len())) else { return };
        let distance = choices.pick(&[0, 1, 15, 16, 64, OS_PAGE - 16]);
        let address = choices.pick(&[memory.end + distance, memory.start - 1 - distance]);
        self.assert_foreign(address, "beside the heap's memory");
    }

    /// Teaches a cache a block's address, gives the block's segment back, and frees it again.
    fn free_released(&mut self) {
        let Some(Block { address, .. }) = self.tiny_block() else { return };
        let shadow = &mut self.shadow;
        shadow.free(address);
        shadow.on_each_cpu(|| shadow.heap.flush());
        shadow.heap.trim();
        let released = shadow.space.released.borrow().clone();
        let Some(memory) = released.iter().find(|memory| memory.contains(&address)) else { return };
        self.assert_foreign(address, "in a segment that has gone");
        let pages = self.shadow.space.open(pages_of(memory));
        self.forge_in(pages, address, "in a segment that is now another's");
    }

    fn free_interior(&mut self) {
        let Some(address) = self.live_block() else { return };
        let Block { usable, fill, .. } = self.shadow.live[&address];
        let (any, header) = (self.choices.below(usable), 0xA0 | self.choices.below(16) as u8);
        let offset = self.choices.pick(&[16, any, any & !15, any & !1023]);
        if (1..usable).contains(&offset) {
            tally::count("foreign pointers", "inside a block", 1);
            // SAFETY: the byte is in a live block.
            let write = |byte| unsafe { pointer(address + offset - 1).write(byte) };
            write(header);
            self.refusal(address + offset);
            write(fill);
        }
    }

    fn tiny_block(&mut self) -> Option<Block> {
        let layout = Layout::from_size_align(self.choices.below(self.scale.tiny + 1), 1).unwrap();
        self.shadow.alloc(Request { layout, pointer_only: true }, false)
    }

    /// Overruns a header, then frees its block twice. On a 4 KiB boundary the header is not read.
    fn spoil_header(&mut self) {
        let Some(mut block) = self.tiny_block() else { return };
        let on_boundary = |block: &Block| block.address.is_multiple_of(OS_PAGE);
        let (request, tries) = (block.request, self.choices.pick(&[0, 0, 260]));
        let mut more = std::iter::from_fn(|| self.shadow.alloc(request, false)).take(tries);
        block = more.find(on_boundary).unwrap_or(block);
        // The last byte of a header block is the next one's header.
        if block.usable.is_multiple_of(2) {
            return;
        }
        let header = pointer(block.address - 1);
        // SAFETY: the header is in the heap's memory, and in no block.
        let write = |byte| unsafe { header.replace(byte) };
        let true_byte = write(self.choices.pick(&[0, 0xFF, 0x5A]));
        if on_boundary(&block) {
            tally::count("headers overwritten", "on a boundary", 1);
        } else {
            tally::count("headers overwritten", "elsewhere", 1);
            assert_eq!(self.refusal(block.address), PointerError::HeaderOverwritten);
            write(true_byte);
        }
        self.shadow.free(block.address);
        // SAFETY: a second free of a header block is documented to be reported.
        assert!(unsafe { self.shadow.heap.pointers().free(pointer(block.address)) }.is_err());
    }
}

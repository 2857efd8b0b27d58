//! The block in which a host's interpreter keeps its translation of the code.

use crate::vm::memory::Block;
use crate::vm::module::InstructionPointer;
use core::ptr;

/// A cell for each word of the code, or no cells. Only the interpreter knows what they hold.
#[repr(C)]
pub(crate) struct ThreadedCode {
    /// A cell's address minus `SCALE` times its word's.
    offset: usize,
    is_present: bool,
    block: Block,
    /// The cell before the target of the last counted loop's jump.
    last_loop_target: *const u8,
}

impl ThreadedCode {
    pub(crate) const CELL_SIZE: usize = 16;
    const SCALE: usize = Self::CELL_SIZE / size_of::<[u8; 4]>();

    pub(crate) const EMPTY: Self =
        Self { offset: 0, is_present: false, block: Block::EMPTY, last_loop_target: ptr::null() };

    /// # Safety
    /// `block` must hold the interpreter's cells for the words from `code` on.
    pub(crate) unsafe fn new(block: Block, code: InstructionPointer) -> Self {
        let offset = block.start::<u8>().addr().wrapping_sub(code.addr() * Self::SCALE);
        Self { offset, is_present: true, block, ..Self::EMPTY }
    }

    #[inline(always)]
    pub(crate) fn block(&self) -> Block {
        self.block
    }

    /// The cell of `word`, if there are cells.
    #[inline(always)]
    pub(crate) fn locate_cell(&self, word: InstructionPointer) -> Option<*const u8> {
        let address = (word.addr() * Self::SCALE).wrapping_add(self.offset);
        self.is_present.then_some(self.block.start::<u8>().with_addr(address))
    }

    /// The address of the word that `cell` stands for.
    #[inline(always)]
    pub(crate) fn compute_word_address(&self, cell: *const u8) -> usize {
        cell.addr().wrapping_sub(self.offset) / Self::SCALE
    }

    /// Returns `target`, as a value that does not depend on how `target` was computed.
    ///
    /// A jump's target depends on a load through the old instruction pointer, so each iteration of
    /// a loop would wait for the previous one. A cached copy behind a predicted branch does not.
    #[inline(always)]
    pub(crate) fn predict_loop_target(&mut self, target: *const u8) -> *const u8 {
        if self.last_loop_target != target {
            core::hint::cold_path();
            self.last_loop_target = target;
        }
        // SAFETY: the field is initialised. Volatile, or the optimiser would substitute `target`.
        unsafe { (&raw const self.last_loop_target).read_volatile() }
    }
}

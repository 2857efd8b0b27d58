//! No engine. This build is only linked, and its size is subtracted from each engine's.

use core::alloc::GlobalAlloc;
use core::hint::black_box;

use crate::Program;
use crate::heap::CountingHeap;

pub struct Engine;

impl Engine {
    pub fn load(_: &Program, heap: &CountingHeap) -> Self {
        black_box(heap as &dyn GlobalAlloc);
        Self
    }

    pub fn copy_input(&mut self, _: &[u8]) {}

    pub fn call_with_integer(&mut self, value: i32) -> i32 {
        black_box(value)
    }

    pub fn call_with_bytes(&mut self, input: &[u8]) -> i32 {
        black_box(input.len() as i32)
    }
}

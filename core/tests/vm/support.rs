use hakmem_core::vm::{Builder, Error, Image, TrapKind, Vm};
use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// `count`, or `miri_count` under Miri, which is about a thousand times slower.
pub const fn scale_count<T: Copy>(count: T, miri_count: T) -> T {
    if cfg!(miri) { miri_count } else { count }
}

pub fn compile(source: &str) -> Vec<u8> {
    crowny_compiler::compile(source).unwrap_or_else(|error| panic!("{error}"))
}

pub fn builder(source: &str) -> Builder<'static, System> {
    Vm::builder_with_copy(Image::new(&compile(source)).unwrap(), &System)
}

/// The VM after its top level has run.
pub fn started<A: GlobalAlloc>(builder: Builder<'_, A>) -> Vm<'_, A> {
    let mut vm = builder.load().unwrap();
    vm.run().unwrap();
    vm
}

pub fn vm(source: &str) -> Vm<'static, System> {
    started(builder(source))
}

#[track_caller]
pub fn trap_kind<T: Debug>(outcome: Result<T, Error>) -> TrapKind {
    match outcome {
        Err(Error::Trap(trap)) => trap.kind(),
        other => panic!("expected a trap, found {other:?}"),
    }
}

/// Counts what is allocated, poisons new and freed blocks, and refuses a chosen run of requests.
#[derive(Default)]
pub struct Watched {
    pub live: AtomicUsize,
    pub requests: AtomicUsize,
    pub max_request_size: AtomicUsize,
    /// The most bytes that one `realloc` has copied to a larger block.
    pub max_copied_size: AtomicUsize,
    pub refuses: std::ops::Range<usize>,
}

// SAFETY: every block comes from `System` and goes back to it with the same layout.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if self.refuses.contains(&self.requests.fetch_add(1, Relaxed)) {
            return std::ptr::null_mut();
        }
        self.max_request_size.fetch_max(layout.size(), Relaxed);
        self.live.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise is passed on.
        unsafe {
            let block = System.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0xDD, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.max_copied_size
            .fetch_max(if size > layout.size() { layout.size() } else { 0 }, Relaxed);
        // SAFETY: the caller guarantees `block` and `size`, and the new block is a separate one.
        unsafe {
            let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            new
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.live.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller gives up a block of this layout.
        unsafe {
            block.write_bytes(0xDD, layout.size());
            System.dealloc(block, layout);
        }
    }
}

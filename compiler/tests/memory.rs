//! The back end's memory does not grow with the length of a function.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

struct CountingAllocator;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK_BYTES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: both methods forward to `System`.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn a_dense_function_takes_little_more_than_its_two_trees() {
    // Each statement is 8 bytes of source, and 14 nodes of intermediate code.
    let script = format!("fn f(n:int){{{}}}", "[[n];n];".repeat(30_000));
    crowny_compiler::compile(&script).unwrap();
    // This counts the unused half of each arena's last chunk too, which is never resident.
    let bytes_per_source_byte = PEAK_BYTES.load(Relaxed) / script.len();
    assert!(bytes_per_source_byte < 110, "{bytes_per_source_byte} bytes for each source byte");
}

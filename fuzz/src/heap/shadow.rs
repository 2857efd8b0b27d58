//! A heap beside a model of what it has handed out. Every call is checked against the model.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use hakmem_core::heap::{Backing, Cache, Caches, Config, Dense, Gating, Geometry, NoLock, Order};
use hakmem_core::{Large, SharedHeap, Small};

use super::space::{DIRT, OS_PAGE, Space, pages_of, pointer};
use crate::tally;

pub const CPUS: usize = 3;

pub trait TestedGeometry: Geometry {
    /// Whether the configuration is fixed at compile time.
    const IS_FIXED: bool;
}

impl<const ARENAS: usize> TestedGeometry for Large<ARENAS> {
    const IS_FIXED: bool = false;
}

impl TestedGeometry for Dense {
    const IS_FIXED: bool = false;
}

impl<B: Backing, F: Gating> TestedGeometry for Small<B, F> {
    const IS_FIXED: bool = F::FIXED.is_some();
}

/// Several caches, of which one thread uses any in turn.
pub struct Cpus<G: TestedGeometry> {
    pub caches: [Cache<G>; CPUS],
    pub current: Cell<usize>,
}

// SAFETY: the `Cell` keeps the caches on one thread, and the source never allocates.
unsafe impl<G: TestedGeometry> Caches<G> for &Cpus<G> {
    /// Firmware that fixes its gates has one cache, and the heap has shorter paths for that.
    const IS_SINGLE: bool = G::IS_FIXED;

    fn with<R>(&self, f: impl FnOnce(&Cache<G>) -> R) -> R {
        f(&self.caches[if Self::IS_SINGLE { 0 } else { self.current.get() }])
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub layout: Layout,
    pub pointer_only: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub address: usize,
    pub request: Request,
    /// The bytes that are the caller's. Each holds `fill`.
    pub usable: usize,
    pub fill: u8,
}

pub struct Shadow<'a, G: TestedGeometry, const ZEROED: bool> {
    pub heap: SharedHeap<G, NoLock, &'a Cpus<G>, &'a Space<ZEROED>>,
    pub cpus: &'a Cpus<G>,
    pub space: &'a Space<ZEROED>,
    pub regions: Vec<Range<usize>>,
    pub live: BTreeMap<usize, Block>,
    /// The order that each cache has once it has obeyed.
    pub orders: [Order; CPUS],
    fill: u8,
}

/// Whether `len` bytes that can be read at `address` all hold `byte`.
fn all_hold(address: usize, len: usize, byte: u8) -> bool {
    // SAFETY: callers name live blocks, and the slack around regions.
    let bytes = unsafe { std::slice::from_raw_parts(pointer(address), len) };
    // As one `memcmp`, which coverage instrumentation does not slow down.
    bytes.split_first().is_none_or(|(&first, rest)| first == byte && *rest == bytes[..len - 1])
}

impl<'a, G: TestedGeometry, const ZEROED: bool> Shadow<'a, G, ZEROED> {
    pub fn new(config: Config, cpus: &'a Cpus<G>, space: &'a Space<ZEROED>) -> Self {
        let (heap, orders) = (SharedHeap::from_parts(config, cpus, space), [config.order; CPUS]);
        Self { heap, cpus, space, regions: Vec::new(), live: BTreeMap::new(), orders, fill: 0 }
    }

    /// Adds a region that starts `skew` bytes past a 64 KiB boundary.
    pub fn add_region(&mut self, skew: usize, len: usize) {
        let slack = skew % OS_PAGE;
        let pages = self.space.carve(slack + len, 64 << 10, skew - slack);
        let region = pages.start + slack..pages.start + slack + len;
        // SAFETY: the pages are open, and nothing else is given them.
        let added = unsafe {
            pointer(pages.start).write_bytes(DIRT, pages.len());
            self.heap.add_region(pointer(region.start), len)
        };
        match added {
            Ok(()) => self.regions.push(region),
            Err(_) => self.space.close(&pages),
        }
    }

    pub fn alloc(&mut self, request: Request, zeroed: bool) -> Option<Block> {
        let (heap, layout) = (&self.heap, request.layout);
        // SAFETY: a request for the sized interface is never empty.
        let block = unsafe {
            match (request.pointer_only, zeroed) {
                (false, false) => heap.alloc(layout),
                (false, true) => heap.alloc_zeroed(layout),
                (true, false) => heap.pointers().alloc(layout),
                (true, true) => heap.pointers().alloc_zeroed(layout),
            }
        };
        tally::count("allocations", if block.is_null() { "refused" } else { "served" }, 1);
        let contents = (0, if zeroed { layout.size() } else { 0 });
        (!block.is_null()).then(|| self.admit(block, request, contents))
    }

    pub fn free(&mut self, address: usize) {
        let Request { layout, pointer_only } = self.dismiss(address).request;
        // SAFETY: the block is live, and goes back through the interface that it came from.
        unsafe {
            match pointer_only {
                true => self.heap.pointers().free(pointer(address)).expect("a live block is freed"),
                false => self.heap.dealloc(pointer(address), layout),
            }
        }
    }

    pub fn realloc(&mut self, address: usize, size: usize) {
        let old = self.dismiss(address);
        let Request { layout, pointer_only } = old.request;
        let new = Layout::from_size_align(size.max(1), layout.align()).unwrap();
        // SAFETY: as in `free`.
        let block = unsafe {
            match pointer_only {
                true => self.heap.pointers().realloc(pointer(address), new).expect("a live block"),
                false => self.heap.realloc(pointer(address), layout, new.size()),
            }
        };
        if block.is_null() {
            self.admit(pointer(address), old.request, (old.fill, old.usable));
        } else {
            let kept = old.usable.min(new.size());
            self.admit(block, Request { layout: new, pointer_only }, (old.fill, kept));
        }
    }

    /// Checks a block that the heap has handed out, which starts with `len` copies of `byte`.
    pub fn admit(&mut self, block: *mut u8, request: Request, (byte, len): (u8, usize)) -> Block {
        let (address, layout) = (block.addr(), request.layout);
        let usable = match request.pointer_only {
            // SAFETY: the block is live, and of this interface.
            true => unsafe { self.heap.pointers().usable_size(block) }.expect("a live block"),
            false => layout.size(),
        };
        let end = address + usable.max(1);
        assert!(usable >= layout.size(), "{request:?} got {usable} bytes");
        assert!(address.is_multiple_of(layout.align()), "{request:?} got {block:?}");
        assert!(self.owns(address..end), "{block:?} is outside the heap's memory");
        if let Some((_, other)) = self.live.range(..end).next_back() {
            assert!(
                other.address + other.usable.max(1) <= address,
                "{block:?} overlaps {other:x?}"
            );
        }
        assert!(all_hold(address, len, byte), "{request:?} does not start with {len} of {byte:#x}");
        self.fill = self.fill.wrapping_add(37);
        // SAFETY: the bytes are in open pages, and in no other block.
        unsafe { block.write_bytes(self.fill, usable) };
        let block = Block { address, request, usable, fill: self.fill };
        self.live.insert(address, block);
        block
    }

    pub fn dismiss(&mut self, address: usize) -> Block {
        let block = self.live.remove(&address).expect("a live block");
        assert!(all_hold(address, block.usable, block.fill), "{block:x?} was overwritten");
        block
    }

    fn owns(&self, bytes: Range<usize>) -> bool {
        let acquired = self.space.acquired.borrow();
        self.regions
            .iter()
            .chain(&*acquired)
            .any(|it| it.start <= bytes.start && bytes.end <= it.end)
    }

    pub fn on_each_cpu(&self, visit: impl Fn()) {
        let current = self.cpus.current.get();
        for cpu in 0..CPUS {
            self.cpus.current.set(cpu);
            visit();
        }
        self.cpus.current.set(current);
    }

    pub fn check(&self) {
        self.on_each_cpu(|| self.heap.check().unwrap_or_else(|corruption| panic!("{corruption}")));
        let asked: usize = self.live.values().map(|block| block.request.layout.size()).sum();
        assert!(self.heap.counters().bytes_in_use >= asked, "live blocks are counted");
        for region in &self.regions {
            let pages = pages_of(region);
            for slack in [pages.start..region.start, region.end..pages.end] {
                assert!(all_hold(slack.start, slack.len(), DIRT), "a write outside a region");
            }
        }
    }

    /// Frees every block, drains every cache and closes the source. Nothing may be left.
    pub fn empty(&mut self) {
        self.check();
        while let Some((&address, _)) = self.live.first_key_value() {
            self.free(address);
        }
        self.space.quota.set(0);
        self.on_each_cpu(|| self.heap.flush());
        self.heap.trim();
        self.check();
        assert_eq!(self.heap.counters().bytes_in_use, 0, "blocks were lost");
        assert_eq!(self.heap.caches_behind(), 0);
    }
}

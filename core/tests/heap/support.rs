//! Heaps to test, and a shadow that knows what they should hold.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use hakmem_core::heap::{Cache, Caches, Config, Geometry, Lock, Source, Spin};
use hakmem_core::{Large, LocalHeap, SharedHeap};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

/// An iteration count: `native`, or `interpreted` under Miri, which is far slower.
pub const fn scale(native: usize, interpreted: usize) -> usize {
    if cfg!(miri) { interpreted } else { native }
}

pub fn bytes(size: usize) -> Layout {
    Layout::from_size_align(size, 1).unwrap()
}

/// Keeps an allocation reachable until the process exits, so that Miri reports no leak.
pub fn retain<T: ?Sized>(allocation: *mut T) -> *mut T {
    static RETAINED: Mutex<Vec<AtomicPtr<()>>> = Mutex::new(Vec::new());
    RETAINED.lock().unwrap().push(AtomicPtr::new(allocation.cast()));
    allocation
}

pub fn leak<T>(value: T) -> &'static T {
    // SAFETY: the box is never freed or written.
    unsafe { &*retain(Box::into_raw(Box::new(value))) }
}

/// `len` bytes of value `fill` that are never freed.
pub fn leak_region(fill: u8, len: usize) -> *mut u8 {
    retain(Box::into_raw(vec![fill; len].into_boxed_slice())).cast()
}

/// A heap on a leaked region at an odd address.
pub fn local<G: Geometry>(config: Config, len: usize) -> LocalHeap<G> {
    let heap = LocalHeap::with_config(config);
    // SAFETY: the region is leaked.
    unsafe { heap.add_region(leak_region(0x5a, len + 3).add(3), len) }.unwrap();
    heap
}

pub fn alloc(heap: &impl GlobalAlloc, size: usize) -> *mut u8 {
    // SAFETY: no test asks for zero bytes.
    unsafe { heap.alloc(bytes(size)) }
}

/// Frees a block of `alloc`, which no test does twice.
pub fn free(heap: &impl GlobalAlloc, block: *mut u8, size: usize) {
    assert!(!block.is_null());
    // SAFETY: see above.
    unsafe { heap.dealloc(block, bytes(size)) }
}

/// A source with a limit, a clock that the test moves, and a record of what it has out.
#[derive(Default)]
pub struct Frames {
    pub limit: AtomicUsize,
    pub now: AtomicU32,
    pub discarded: AtomicUsize,
    out: Mutex<BTreeMap<usize, Layout>>,
}

impl Frames {
    pub fn bytes_out(&self) -> usize {
        self.out.lock().unwrap().values().map(Layout::size).sum()
    }
}

// SAFETY: each acquisition is a zeroed block of the system allocator, and a discard writes zeros.
unsafe impl Source for Frames {
    const STEP: usize = 4 * MIB;
    const ZEROED: bool = true;

    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        (layout.size() <= self.limit.load(Relaxed).saturating_sub(self.bytes_out()))
            .then_some(())?;
        // SAFETY: the heap never asks for zero bytes.
        let start = NonNull::new(retain(unsafe { System.alloc_zeroed(layout) }))?;
        self.out.lock().unwrap().insert(start.addr().get(), layout);
        Some(start)
    }

    unsafe fn release(&self, start: NonNull<u8>, len: usize) {
        let layout = self.out.lock().unwrap().remove(&start.addr().get()).unwrap();
        assert_eq!(layout.size(), len);
        // SAFETY: it was on record with this layout.
        unsafe { System.dealloc(start.as_ptr(), layout) }
    }

    fn page_size(&self) -> Option<usize> {
        Some(64 * KIB)
    }

    unsafe fn discard(&self, start: NonNull<u8>, len: usize) -> bool {
        assert_eq!((start.addr().get() | len) % (64 * KIB), 0);
        self.discarded.fetch_add(len, Relaxed);
        // SAFETY: nothing uses the range.
        unsafe { start.write_bytes(0, len) };
        true
    }

    fn now_ms(&self) -> Option<u32> {
        Some(self.now.load(Relaxed))
    }
}

/// Caches for pretend CPUs. Each thread says which one it is on, and no two say the same.
pub struct Cpus(pub [Cache<Large<2>>; 4]);

thread_local!(pub static CPU: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

// SAFETY: see above.
unsafe impl Caches<Large<2>> for &Cpus {
    fn with<R>(&self, f: impl FnOnce(&Cache<Large<2>>) -> R) -> R {
        f(&self.0[CPU.get()])
    }
}

pub type Smp = SharedHeap<Large<2>, Spin, &'static Cpus, Frames>;

pub fn smp(limit: usize) -> (Smp, &'static Cpus) {
    let cpus = leak(Cpus(Default::default()));
    let frames = Frames { limit: limit.into(), ..Frames::default() };
    (SharedHeap::from_parts(Config::DEFAULT, cpus, frames), cpus)
}

/// A live block, whose ends and a sample of whose middle hold `mark`.
pub struct Block {
    address: usize,
    layout: Layout,
    pointer_only: bool,
    mark: u8,
}

impl Block {
    fn ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    fn samples(&self) -> impl Iterator<Item = (usize, *mut u8)> {
        let size = self.layout.size();
        let offsets = (0..size.min(scale(24, 2)))
            .chain((0..size).step_by(scale(1021, 65_521)))
            .chain([size - 1]);
        offsets.map(|offset| (offset, self.ptr().wrapping_add(offset)))
    }

    fn expect(&self, mark: u8, below: usize) {
        for (offset, byte) in self.samples().filter(|&(offset, _)| offset < below) {
            // SAFETY: the block is live that far.
            assert_eq!(unsafe { *byte }, mark, "byte {offset} of {:?}", self.layout);
        }
    }

    fn stamp(&self) {
        assert_eq!(self.address % self.layout.align(), 0, "{:?}", self.layout);
        // SAFETY: the block is live.
        self.samples().for_each(|(_, byte)| unsafe { *byte = self.mark });
    }
}

/// Random calls on a heap, with each result checked.
pub struct Shadow {
    rng: Rng,
    largest: usize,
    pub blocks: Vec<Block>,
    extents: BTreeMap<usize, usize>,
}

impl Shadow {
    pub fn new(seed: u64, largest: usize) -> Self {
        Self { rng: Rng::with_seed(seed), largest, blocks: Vec::new(), extents: BTreeMap::new() }
    }

    fn size(&mut self) -> usize {
        let bits = self.rng.u32(0..=self.largest.ilog2());
        self.rng.usize(1..=1 << bits)
    }

    fn keep(&mut self, block: Block) {
        let (start, end) = (block.address, block.address + block.layout.size());
        assert!(self.extents.range(..end).next_back().is_none_or(|(_, &other)| other <= start));
        self.extents.insert(start, end);
        block.stamp();
        self.blocks.push(block);
    }

    fn pick(&mut self) -> Option<Block> {
        let index = self.rng.choice(0..self.blocks.len())?;
        let block = self.blocks.swap_remove(index);
        self.extents.remove(&block.address);
        block.expect(block.mark, usize::MAX);
        Some(block)
    }

    pub fn step<G: Geometry, L: Lock, C: Caches<G>, S: Source>(
        &mut self,
        heap: &SharedHeap<G, L, C, S>,
    ) {
        match self.rng.u8(0..10) {
            0..5 => self.alloc(heap),
            5..9 => self.free(heap),
            _ => self.realloc(heap),
        }
    }

    fn alloc<G: Geometry, L: Lock, C: Caches<G>, S: Source>(
        &mut self,
        heap: &SharedHeap<G, L, C, S>,
    ) {
        let align = if self.rng.u8(0..8) == 0 { self.size().next_power_of_two() } else { 1 };
        let layout = Layout::from_size_align(self.size(), align).unwrap();
        let (pointer_only, zeroed) = (self.rng.bool(), self.rng.bool());
        // SAFETY: the size is not zero.
        let ptr = unsafe {
            match (pointer_only, zeroed) {
                (false, false) => heap.alloc(layout),
                (false, true) => heap.alloc_zeroed(layout),
                (true, false) => heap.pointers().alloc(layout),
                (true, true) => heap.pointers().alloc_zeroed(layout),
            }
        };
        if !ptr.is_null() {
            let block = Block {
                address: ptr.expose_provenance(),
                layout,
                pointer_only,
                mark: self.rng.u8(1..),
            };
            block.expect(0, if zeroed { usize::MAX } else { 0 });
            self.keep(block);
        }
    }

    fn free<G: Geometry, L: Lock, C: Caches<G>, S: Source>(
        &mut self,
        heap: &SharedHeap<G, L, C, S>,
    ) {
        let Some(block) = self.pick() else { return };
        // SAFETY: the block is live, and of this interface.
        unsafe {
            if block.pointer_only {
                assert!(heap.pointers().usable_size(block.ptr()).unwrap() >= block.layout.size());
                heap.pointers().free(block.ptr()).unwrap();
            } else {
                heap.dealloc(block.ptr(), block.layout);
            }
        }
    }

    fn realloc<G: Geometry, L: Lock, C: Caches<G>, S: Source>(
        &mut self,
        heap: &SharedHeap<G, L, C, S>,
    ) {
        let Some(mut block) = self.pick() else { return };
        let new = Layout::from_size_align(self.size(), block.layout.align()).unwrap();
        // SAFETY: the block is live, and of this interface.
        let ptr = unsafe {
            match block.pointer_only {
                true => heap.pointers().realloc(block.ptr(), new).unwrap(),
                false => heap.realloc(block.ptr(), block.layout, new.size()),
            }
        };
        if !ptr.is_null() {
            block.address = ptr.expose_provenance();
            block.expect(block.mark, new.size());
            block.layout = new;
        }
        self.keep(block);
    }

    pub fn free_all<G: Geometry, L: Lock, C: Caches<G>, S: Source>(
        &mut self,
        heap: &SharedHeap<G, L, C, S>,
    ) {
        while !self.blocks.is_empty() {
            self.free(heap);
        }
    }
}

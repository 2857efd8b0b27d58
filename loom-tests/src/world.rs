//! A heap, a ledger of its live blocks, and the checks that end every model.
//!
//! Loom runs one thread at a time, so the ledger needs no lock; and a lock would order the threads,
//! and hide the races that the models are for.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hakmem_core::SharedHeap;
use hakmem_core::heap::{Cache, Caches, Config, Geometry};
use loom::cell::UnsafeCell;
use loom::thread;

use crate::platform::{CPU, CPUS, ModelLock, Os, PerCpu};
use crate::space::pointer;

/// `LOOM_MAX_PREEMPTIONS` overrides this.
const PREEMPTIONS: usize = 5;
const STACK_WORDS: usize = 1 << 14;

/// Runs `model` in every way that loom can, and says how many that was.
pub fn explore(name: &str, model: impl Fn() + Send + Sync + Copy + 'static) {
    let mut builder = loom::model::Builder::new();
    let bound = *builder.preemption_bound.get_or_insert(PREEMPTIONS);
    builder.max_branches = 100_000;
    let executions = Arc::new(AtomicUsize::new(0));
    let counter = executions.clone();
    builder.check(move || {
        counter.fetch_add(1, Relaxed);
        // The first thread's stack is too small to build a heap on.
        spawn(model).join().unwrap();
    });
    let executions = executions.load(Relaxed);
    assert!(executions > 1, "{name} has no race in it");
    println!("{executions:>8} executions, up to {bound} pre-emptions: {name}");
}

fn spawn(body: impl FnOnce() + Send + 'static) -> thread::JoinHandle<()> {
    thread::Builder::new().stack_size(STACK_WORDS).spawn(body).unwrap()
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub address: usize,
    size: usize,
    pointer_only: bool,
}

/// What one CPU does in a race.
pub type Part<'a, G, C> = &'a dyn Fn(&World<G, C>);

pub struct World<G: Geometry, C = PerCpu<G>> {
    pub heap: SharedHeap<G, ModelLock, C, Os>,
    pub caches: Rc<[Cache<G>; CPUS]>,
    live: RefCell<BTreeMap<usize, Block>>,
    /// Stands for the bytes at each address, so that loom checks that one owner's use of a block
    /// happens before the next owner's.
    contents: RefCell<BTreeMap<usize, UnsafeCell<()>>>,
}

impl<G: Geometry, C: Caches<G> + From<Rc<[Cache<G>; CPUS]>>> World<G, C> {
    /// A heap with no memory.
    pub fn new(config: Config) -> Self {
        let caches = Rc::<[Cache<G>; CPUS]>::default();
        let heap = SharedHeap::from_parts(config, caches.clone().into(), Os::new());
        Self { heap, caches, live: RefCell::default(), contents: RefCell::default() }
    }

    pub fn with_region(config: Config, len: usize) -> Self {
        let world = Self::new(config);
        world.add_region(len);
        world
    }

    pub fn with_source(config: Config) -> Self {
        let world = Self::new(config);
        world.heap.source().with(|space| space.quota.set(usize::MAX));
        world
    }

    pub fn add_region(&self, len: usize) {
        let pages = self.heap.source().with(|space| space.carve(len, 64 << 10, 0));
        // SAFETY: the pages are fresh, and last as long as the heap's source.
        unsafe { self.heap.add_region(pointer(pages.start), len) }.unwrap();
    }

    /// Runs part `n` as CPU `n`, all at once.
    pub fn race(&self, parts: &[Part<G, C>]) {
        let threads = Vec::from_iter((1..parts.len()).map(|cpu| {
            let (world, part) = (&raw const *self, &raw const parts[cpu]);
            let (world, part) = (world.expose_provenance(), part.expose_provenance());
            spawn(move || {
                // SAFETY: the thread is joined below, and loom runs it on this OS thread.
                let (world, part) = unsafe {
                    (&*pointer(world).cast::<Self>(), *pointer(part).cast::<Part<G, C>>())
                };
                on_cpu(cpu, || part(world));
            })
        }));
        parts[0](self);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    }

    pub fn try_alloc(&self, size: usize) -> Option<Block> {
        // SAFETY: no model asks for nothing.
        self.admit(unsafe { self.heap.alloc(layout(size)) }, size, false)
    }

    pub fn alloc(&self, size: usize) -> Block {
        self.try_alloc(size).expect("there is memory")
    }

    /// A block of the pointer-only interface.
    pub fn malloc(&self, size: usize) -> Block {
        self.admit(self.heap.pointers().alloc(layout(size)), size, true).expect("there is memory")
    }

    pub fn usable_size(&self, block: Block) -> usize {
        // SAFETY: the block is live, and came from `malloc`.
        unsafe { self.heap.pointers().usable_size(pointer(block.address)) }.expect("a live block")
    }

    pub fn free(&self, Block { address, size, pointer_only }: Block) {
        self.live.borrow_mut().remove(&address).expect("a live block");
        self.touch(address);
        // SAFETY: the block was live until now, and goes back the way that it came.
        unsafe {
            assert_eq!(pointer(address).read(), stamp(address), "a live block was overwritten");
            match pointer_only {
                true => self.heap.pointers().free(pointer(address)).expect("a live block"),
                false => self.heap.dealloc(pointer(address), layout(size)),
            }
        }
    }

    fn admit(&self, block: *mut u8, size: usize, pointer_only: bool) -> Option<Block> {
        let address = Some(block.addr()).filter(|&address| address != 0)?;
        let mut live = self.live.borrow_mut();
        if let Some((_, other)) = live.range(..address + size).next_back() {
            assert!(other.address + other.size <= address, "{block:?} overlaps {other:x?}");
        }
        self.touch(address);
        // SAFETY: the block is the caller's now.
        unsafe { block.write(stamp(address)) };
        Some(*live.entry(address).or_insert(Block { address, size, pointer_only }))
    }

    fn touch(&self, address: usize) {
        self.contents.borrow_mut().entry(address).or_default().with_mut(|_| ());
    }

    /// Checks a heap whose threads have ended: each cache is sound, obeys, and loses no block.
    pub fn settle(&self) {
        for cpu in 0..CPUS {
            on_cpu(cpu, || {
                self.heap.check().unwrap();
                self.heap.poll();
            });
        }
        assert_eq!(self.heap.caches_behind(), 0, "every cache has obeyed");
        let live = self.live.borrow().clone();
        live.into_values().for_each(|block| self.free(block));
        (0..CPUS).for_each(|cpu| on_cpu(cpu, || self.heap.flush()));
        self.heap.check().unwrap();
        assert_eq!(self.heap.counters().bytes_in_use, 0, "blocks were lost");
    }
}

pub fn on_cpu<R>(cpu: usize, f: impl FnOnce() -> R) -> R {
    let before = CPU.with(|current| current.replace(cpu));
    (f(), CPU.with(|current| current.set(before))).0
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, 1).unwrap()
}

fn stamp(address: usize) -> u8 {
    (address >> 3) as u8 | 1
}

//! What a kernel gives a heap, built on loom's types: a lock, per-CPU caches and a source.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use hakmem_core::heap::{Cache, Caches, Geometry, Init, Lock, Source};
use loom::sync::Mutex;

use crate::space::Space;

pub const CPUS: usize = 3;

loom::thread_local! {
    pub static CPU: Cell<usize> = Cell::new(0);
    /// The thread has drained its cache for the last time.
    pub static EXITING: Cell<bool> = Cell::new(false);
    /// The thread's implementation of `Caches::poll_others`.
    pub static SEND_IPI: RefCell<Option<Box<dyn Fn()>>> = RefCell::new(None);
}

/// Stands in for `Spin`, whose atomics loom cannot see.
pub struct ModelLock(Mutex<()>);

impl Init for ModelLock {
    fn init() -> Self {
        Self(Mutex::new(()))
    }
}

// SAFETY: the guard lives until `f` has returned.
unsafe impl Lock for ModelLock {
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        let _guard = self.0.lock().unwrap();
        f()
    }
}

pub struct PerCpu<G: Geometry>(pub std::rc::Rc<[Cache<G>; CPUS]>);

impl<G: Geometry> From<std::rc::Rc<[Cache<G>; CPUS]>> for PerCpu<G> {
    fn from(caches: std::rc::Rc<[Cache<G>; CPUS]>) -> Self {
        Self(caches)
    }
}

// SAFETY: no two threads of a model are one CPU at once, and loom would report it if they were.
unsafe impl<G: Geometry> Caches<G> for PerCpu<G> {
    fn with<R>(&self, f: impl FnOnce(&Cache<G>) -> R) -> R {
        f(&self.0[CPU.with(Cell::get)])
    }

    fn may_keep(&self) -> bool {
        !EXITING.with(Cell::get)
    }

    fn count(&self) -> usize {
        CPUS
    }

    fn poll_others(&self) {
        SEND_IPI.with(|hook| hook.borrow().iter().for_each(|send_ipi| send_ipi()));
    }
}

/// Memory that faults once it is released, and whose addresses are handed out again.
pub struct Os {
    /// An OS orders a release before the next acquisition of the same address.
    lock: ModelLock,
    space: Space<true>,
}

impl Os {
    pub fn new() -> Self {
        let space = Space::new();
        space.recycles.set(true);
        Self { lock: ModelLock::init(), space }
    }

    pub fn with<R>(&self, f: impl FnOnce(&Space<true>) -> R) -> R {
        self.lock.with(|| f(&self.space))
    }
}

// SAFETY: every answer is the space's.
unsafe impl Source for Os {
    const STEP: usize = <&Space<true>>::STEP;
    const ZEROED: bool = true;
    /// So that a huge block is kept. No model resizes one.
    const REMAPS: bool = true;

    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        self.with(|space| space.acquire(layout))
    }

    unsafe fn release(&self, start: NonNull<u8>, len: usize) {
        // SAFETY: the contract is the same.
        self.with(|space| unsafe { space.release(start, len) })
    }

    fn page_size(&self) -> Option<usize> {
        (&self.space).page_size()
    }

    unsafe fn discard(&self, start: NonNull<u8>, len: usize) -> bool {
        // SAFETY: the contract is the same.
        self.with(|space| unsafe { space.discard(start, len) })
    }

    fn now_ms(&self) -> Option<u32> {
        (&self.space).now_ms()
    }
}

//! One JIT for many VMs of an image.
//!
//! An engine's profile and code depend on the image alone. So a VM borrows an engine from a pool for
//! as long as it runs, and the pool has as many as VMs have run at once.

use super::engine::Engine;
use super::example::example;
use super::settings::Jit;
use crate::vm::api::Executor;
use crate::vm::machine::{Exit, Machine};
use crate::vm::{Image, interpreter};
use alloc::boxed::Box;
use alloc::sync::Arc;
use core::cell::UnsafeCell;
use core::fmt;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A JIT whose profile and code serve every VM of one image. Clones refer to the same one.
///
/// Each call of a script costs one more atomic exchange. VMs that run at the same time use separate
/// copies of the code, so a region is compiled once for each thread, not for each VM.
///
#[doc = example!()]
/// let bytes = crowny_compiler::compile("fn work() { for _ in 0..9000 {} }")?;
/// let image = Image::new(&bytes)?;
/// let jit = SharedJit::new(image, 4, || Engine::Native.jit());
/// let mut vms = Vec::new();
/// for _ in 0..100 {
///     let mut vm = Vm::builder(image, &std::alloc::System).shared_jit(&jit).load()?;
///     vm.run()?;
///     vm.call::<()>("work", ())?;
///     vms.push(vm);
/// }
/// // No VM has run the loop often enough by itself.
/// assert_eq!(vms[0].jit_report()[0].status, Status::Adopted);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SharedJit(Arc<Pool>);

struct Pool {
    /// In the current format.
    image: Box<[u8]>,
    create_jit: Box<dyn Fn() -> Jit + Send + Sync>,
    entries: Box<[PoolEntry]>,
}

/// Aligned so that the entries of two CPUs share no cache line.
#[derive(Default)]
#[repr(align(128))]
struct PoolEntry {
    is_borrowed: AtomicBool,
    /// Created when it is first borrowed.
    engine: UnsafeCell<Option<Engine>>,
}

// SAFETY: an engine is `Send`, and only the thread that has set `is_borrowed` accesses it.
unsafe impl Sync for PoolEntry where Engine: Send {}

/// Returns its entry to the pool when dropped, even if a host function panics.
struct EngineGuard<'p>(&'p PoolEntry);

impl PoolEntry {
    #[inline]
    fn try_borrow(&self) -> Option<EngineGuard<'_>> {
        (!self.is_borrowed.load(Relaxed) && !self.is_borrowed.swap(true, Acquire))
            .then(|| EngineGuard(self))
    }
}

impl EngineGuard<'_> {
    #[inline]
    fn get_engine(&mut self) -> &mut Option<Engine> {
        // SAFETY: this guard has set `is_borrowed`.
        unsafe { &mut *self.0.engine.get() }
    }
}

impl Drop for EngineGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.is_borrowed.store(false, Release);
    }
}

impl SharedJit {
    /// A JIT for up to `max_threads` VMs of `image` that run at the same time. Any more interpret.
    /// `create_jit` is called once for each thread.
    pub fn new(
        image: Image<'_>,
        max_threads: usize,
        create_jit: impl Fn() -> Jit + Send + Sync + 'static,
    ) -> Self {
        let bytes = || image.as_bytes().into();
        #[cfg(feature = "migrate")]
        let bytes = || image.upgrade().and_then(|it| it.to_vec().ok()).unwrap_or_else(bytes);
        let entries = (0..max_threads).map(|_| PoolEntry::default()).collect();
        let image = alloc::vec::Vec::into_boxed_slice(bytes());
        Self(Arc::new(Pool { image, create_jit: Box::new(create_jit), entries }))
    }

    pub(super) fn create_jit(&self) -> Jit {
        (self.0.create_jit)()
    }

    /// The executor for a VM of `image`, unless the code is for another image.
    pub(super) fn create_executor(&self, image: Image<'_>) -> Option<SharedEngine> {
        (*self.0.image == *image.as_bytes())
            .then(|| SharedEngine { jit: self.clone(), last_index: 0 })
    }
}

impl fmt::Debug for SharedJit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedJit")
            .field("max_threads", &self.0.entries.len())
            .finish_non_exhaustive()
    }
}

/// The executor of a VM that runs the pool's image.
pub(super) struct SharedEngine {
    jit: SharedJit,
    /// The entry that the VM tries first. So the VMs of a thread converge on one.
    last_index: usize,
}

impl SharedEngine {
    /// Calls `inspect` with the engine that the VM last used, unless another VM is running it.
    pub(super) fn inspect_engine(&self, inspect: impl FnOnce(&Engine)) {
        if let Some(mut guard) =
            self.jit.0.entries.get(self.last_index).and_then(PoolEntry::try_borrow)
        {
            guard.get_engine().as_ref().map(inspect);
        }
    }
}

impl Executor for SharedEngine {
    unsafe fn run(&mut self, machine: &mut Machine<'_>) -> Exit {
        let Pool { entries, create_jit, .. } = &*self.jit.0;
        for index in core::iter::once(self.last_index).chain(0..entries.len()) {
            if let Some(mut guard) = entries.get(index).and_then(PoolEntry::try_borrow) {
                self.last_index = index;
                let create_engine = || Engine::new(Jit { is_shared: true, ..create_jit() });
                let engine = guard.get_engine().get_or_insert_with(create_engine);
                if !engine.can_compile() {
                    break;
                }
                // SAFETY: the same contract, and a shared engine only runs machines of its image.
                return unsafe { engine.run(machine) };
            }
        }
        // SAFETY: the same contract.
        unsafe { interpreter::run(machine) }
    }
}

//! A kernel's heap, made from the two things that only the kernel knows.

use core::alloc::{GlobalAlloc, Layout};
use core::hint::cold_path;
use core::marker::PhantomData;
use core::num::NonZero;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

use super::heap::SharedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::{Cache, Caches};
use crate::heap::dense::Dense;
use crate::heap::error::CpuCountError;
use crate::heap::lock::{Lock, Spin, TryLock};
use crate::heap::paged::Large;
use crate::heap::source::{NoSource, Source};
use crate::heap::sync::{Init, define_init, init};

/// What [`SmpHeap`] asks of a kernel.
///
/// # Safety
/// While the `f` of `without_interrupts` runs, nothing else that uses the heap runs on this CPU,
/// but for [`try_alloc`](SharedHeap::try_alloc) and its kin. There, `id` is this CPU's alone.
/// No method unwinds.
///
/// ```
/// # fn cpu_id() -> usize { 0 } fn irq_save() {} fn irq_restore((): ()) {}
/// struct Kernel;
///
/// // SAFETY: with interrupts masked, nothing else runs on this CPU and the task cannot leave it.
/// unsafe impl hakmem_core::heap::Cpu for Kernel {
///     fn id() -> usize { cpu_id() }
///
///     fn without_interrupts<R>(f: impl FnOnce() -> R) -> R {
///         let flags = irq_save();
///         (f(), irq_restore(flags)).0
///     }
/// }
/// ```
pub unsafe trait Cpu {
    /// The number of the caller's CPU, from zero. If the heap has no cache for it, it panics
    /// without unwinding.
    fn id() -> usize;

    /// Runs `f` with interrupts and pre-emption held off, and puts them back as they were. It
    /// nests.
    fn without_interrupts<R>(f: impl FnOnce() -> R) -> R;

    /// Makes every other online CPU call [`poll`](SharedHeap::poll), usually by an IPI, and waits
    /// until they have. The heap calls it before it refuses a request, and then retries.
    ///
    /// No heap lock is held, and interrupts are as the heap's caller left them. If they are masked,
    /// return without waiting: two CPUs that wait for each other would deadlock.
    fn poll_other_cpus() {}
}

/// A [`Dense`] heap with a cache for each CPU, which interrupt handlers may use. It starts with
/// `CPUS` caches, and [`set_cpu_count`](SharedHeap::set_cpu_count) can add more.
///
/// ```
/// use core::alloc::{GlobalAlloc, Layout};
/// use hakmem_core::heap::{Cpu, SmpHeap, StaticRegion};
///
/// struct Kernel;
///
/// // SAFETY: this example has one thread and no interrupts.
/// unsafe impl Cpu for Kernel {
///     fn id() -> usize { 0 }
///     fn without_interrupts<R>(f: impl FnOnce() -> R) -> R { f() }
/// }
///
/// static MEMORY: StaticRegion<{ 1 << 20 }> = StaticRegion::new();
/// static HEAP: SmpHeap<Kernel, 4> = SmpHeap::new();
///
/// HEAP.add_static(&MEMORY)?;
/// assert!(!unsafe { HEAP.alloc(Layout::new::<u64>()) }.is_null());
/// # Ok::<(), hakmem_core::heap::RegionError>(())
/// ```
pub type SmpHeap<K, const CPUS: usize, S = NoSource> =
    SharedHeap<Dense, IrqSpin<K>, PerCpu<K, CPUS, Dense>, S>;

impl<G: Geometry, L: TryLock, K: Cpu, const CPUS: usize, S: Source>
    SharedHeap<G, L, PerCpu<K, CPUS, G>, S>
{
    /// The cache of CPU number `cpu`, to [ask it to drain](Cache::request_drain) or to
    /// [drain it](Self::drain_gone) while it is offline.
    ///
    /// ```
    #[doc = examples!(kernel)]
    /// HEAP.cache(3).expect("there are four").request_drain();
    /// assert!(HEAP.cache(4).is_none());
    /// ```
    pub fn cache(&self, cpu: usize) -> Option<&Cache<G>> {
        self.0.caches.get_cache(cpu)
    }

    /// Sets the number of CPUs, once, before any CPU from `CPUS` on uses the heap. Their caches are
    /// allocated from the heap. If a region has room for them, any CPU may make this call.
    ///
    /// ```
    #[doc = examples!(kernel)]
    /// assert_eq!(HEAP.set_cpu_count(12), Ok(()));
    /// assert!(HEAP.cache(11).is_some() && HEAP.cache(12).is_none());
    /// ```
    pub fn set_cpu_count(&self, cpu_count: usize) -> Result<(), CpuCountError> {
        let (caches, extra_count) = (&self.0.caches, cpu_count.saturating_sub(CPUS));
        let layout =
            Layout::array::<Padded<G>>(extra_count).map_err(|_| CpuCountError::OutOfMemory)?;
        let extra_caches: NonNull<Padded<G>> = match extra_count {
            0 => NonNull::dangling(),
            // `try_alloc` needs no cache.
            _ => (self.try_alloc(layout))
                // SAFETY: the size is not zero.
                .or_else(|| NonNull::new(unsafe { self.alloc(layout) }))
                .ok_or(CpuCountError::OutOfMemory)?
                .cast(),
        };
        for index in 0..extra_count {
            // SAFETY: the block has room for `extra_count` caches.
            unsafe { extra_caches.add(index).write(init!(Padded<G>)) };
        }
        let pointer = extra_caches.as_ptr();
        if caches.extra_caches.compare_exchange(null_mut(), pointer, Relaxed, Relaxed).is_err() {
            if extra_count != 0 {
                // SAFETY: the block was allocated above, and has not been published.
                unsafe { self.dealloc(pointer.cast(), layout) };
            }
            return Err(CpuCountError::AlreadySet);
        }
        caches.cpu_count.store(cpu_count, Release);
        Ok(())
    }
}

/// The [`Lock`] of an [`SmpHeap`]: it masks interrupts before it spins, so that a handler never
/// waits for its own CPU.
///
/// ```
#[doc = examples!(kernel)]
/// use hakmem_core::{SharedHeap, Small, heap::IrqSpin};
/// static DMA: SharedHeap<Small, IrqSpin<Kernel>> = SharedHeap::new();
/// assert_eq!(DMA.counters().capacity, 0);
/// ```
pub struct IrqSpin<K>(Spin, PhantomData<fn() -> K>);

impl<K> Init for IrqSpin<K> {
    define_init!(Self(init!(Spin), PhantomData));
}

// SAFETY: the spin lock excludes every other caller.
unsafe impl<K: Cpu> Lock for IrqSpin<K> {
    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        K::without_interrupts(|| self.0.with(f))
    }
}

// SAFETY: the spin lock refuses while anyone holds it.
unsafe impl<K: Cpu> TryLock for IrqSpin<K> {
    #[inline(always)]
    fn try_with<R>(&self, f: impl FnOnce() -> R) -> Option<R> {
        K::without_interrupts(|| self.0.try_with(f))
    }
}

/// The [`Caches`] of an [`SmpHeap`]: `CPUS` of them in the heap value, and any more that
/// [`set_cpu_count`](SharedHeap::set_cpu_count) allocates.
///
/// ```
#[doc = examples!(kernel)]
/// use hakmem_core::{Large, SharedHeap, heap::{Dense, IrqSpin, PerCpu}};
/// let same: &SharedHeap<Dense, IrqSpin<Kernel>, PerCpu<Kernel, 4, Dense>> = &HEAP;
/// static PAGED: SharedHeap<Large, IrqSpin<Kernel>, PerCpu<Kernel, 4>> = SharedHeap::new();
/// ```
pub struct PerCpu<K, const CPUS: usize, G: Geometry = Large> {
    caches: [Padded<G>; CPUS],
    /// The caches of the CPUs from `CPUS` on. The first `set_cpu_count` makes it non-null.
    extra_caches: AtomicPtr<Padded<G>>,
    /// Zero until it is set. Its release store publishes `extra_caches`.
    cpu_count: AtomicUsize,
    kernel: PhantomData<fn() -> K>,
}

/// Aligned so that no two CPUs share a cache line or its neighbour.
#[repr(align(128))]
struct Padded<G: Geometry>(Cache<G>);

impl<G: Geometry> Init for Padded<G> {
    define_init!(Self(Cache::new()));
}

impl<K, const CPUS: usize, G: Geometry> Init for PerCpu<K, CPUS, G> {
    define_init!(Self {
        caches: init!([Padded<G>; CPUS]),
        extra_caches: AtomicPtr::new(null_mut()),
        cpu_count: AtomicUsize::new(0),
        kernel: PhantomData,
    });
}

impl<K, const CPUS: usize, G: Geometry> PerCpu<K, CPUS, G> {
    #[inline(always)]
    fn get_cache(&self, cpu: usize) -> Option<&Cache<G>> {
        if let Some(padded) = self.caches.get(cpu) {
            return Some(&padded.0);
        }
        cold_path();
        (cpu < self.cpu_count.load(Acquire)).then(|| {
            // SAFETY: `set_cpu_count` initialised a cache for each such CPU, and never frees them.
            unsafe { &(*self.extra_caches.load(Relaxed).add(cpu - CPUS)).0 }
        })
    }
}

// SAFETY: `Cpu` vouches that the index is the caller's alone while `f` runs, and the heap that owns
// this value owns its caches.
unsafe impl<K: Cpu, const CPUS: usize, G: Geometry> Caches<G> for PerCpu<K, CPUS, G> {
    #[inline(always)]
    fn with<R>(&self, f: impl FnOnce(&Cache<G>) -> R) -> R {
        K::without_interrupts(
            #[inline(always)]
            || f(self.get_cache(K::id()).unwrap_or_else(|| abort_on_invalid_cpu())),
        )
    }

    #[inline]
    fn count(&self) -> usize {
        NonZero::new(self.cpu_count.load(Relaxed)).map_or(CPUS, NonZero::get)
    }

    #[inline]
    fn poll_others(&self) {
        K::poll_other_cpus();
    }
}

/// An allocator must not unwind, and a panic cannot leave an `extern "C"` function.
#[cold]
extern "C" fn abort_on_invalid_cpu() -> ! {
    panic!("`Cpu::id` is below neither `CPUS` nor the argument of `set_cpu_count`")
}

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/reference/kernel-heap.md")]
struct Manual;

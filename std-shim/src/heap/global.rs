//! [`Hakmem`] and its allocator traits.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::NonNull;

use hakmem_core::heap::{Config, Corruption, Counters, Order, Pointers};

use super::process::ProcessHeap;
use super::tls::{PROCESS, RustHost};

/// The global allocator. The `HAKMEM_*` variables set its gates: see docs/reference/hosted-heap.md.
///
/// ```
/// use hakmem_std::Hakmem;
///
/// #[global_allocator]
/// static ALLOCATOR: Hakmem = Hakmem;
///
/// let words = vec![String::from("on"), String::from("Hakmem")];
/// assert!(Hakmem.counters().bytes_in_use >= size_of_val(&words[..]));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Hakmem;

impl Hakmem {
    /// Reads the counters.
    ///
    /// ```
    /// use std::alloc::{GlobalAlloc, Layout};
    /// # use hakmem_std::Hakmem;
    /// unsafe { Hakmem.alloc(Layout::new::<[u8; 4096]>()) };
    /// assert!(Hakmem.counters().bytes_in_use >= 4096);
    /// ```
    pub fn counters(&self) -> Counters {
        PROCESS.started().counters()
    }

    /// The gates, as the environment or [`configure`](Self::configure) set them.
    ///
    /// ```
    /// assert!(hakmem_std::Hakmem.config().fast_lane);
    /// ```
    pub fn config(&self) -> Config {
        PROCESS.started().config()
    }

    /// Changes the gates, for each thread as [`set_order`](Self::set_order) does.
    ///
    /// ```
    /// use hakmem_std::{Hakmem, heap::Config};
    /// Hakmem.configure(Config { count_hits: true, ..Hakmem.config() });
    /// assert!(Hakmem.config().count_hits);
    /// ```
    pub fn configure(&self, config: Config) {
        PROCESS.started().configure(config);
    }

    /// Switches every thread's cache to `order`: this one's now, and each other at its next cold
    /// call or [`poll`](Self::poll).
    ///
    /// ```
    /// use hakmem_std::{Hakmem, heap::Order};
    /// Hakmem.set_order(Order::Fifo);
    /// assert_eq!(Hakmem.cache_order(), Order::Fifo);
    /// ```
    pub fn set_order(&self, order: Order) {
        PROCESS.started().set_order(order);
    }

    /// Switches this thread's cache alone, until the next process-wide switch.
    ///
    /// ```
    /// use hakmem_std::{Hakmem, heap::Order};
    /// Hakmem.set_cache_order(Order::Fifo);
    /// assert_eq!(std::thread::spawn(|| Hakmem.cache_order()).join().unwrap(), Order::Lifo);
    /// ```
    pub fn set_cache_order(&self, order: Order) {
        PROCESS.started().set_cache_order(order);
    }

    /// The order of this thread's cache, once it has obeyed any switch.
    ///
    /// ```
    /// use hakmem_std::{Hakmem, heap::Order};
    /// assert_eq!(Hakmem.cache_order(), Order::Lifo);
    /// ```
    pub fn cache_order(&self) -> Order {
        PROCESS.started().cache_order()
    }

    /// How many threads have yet to obey the last switch or [`trim`](Self::trim).
    ///
    /// ```
    /// use hakmem_std::{Hakmem, heap::Order};
    /// Hakmem.set_order(Order::Fifo);
    /// assert_eq!(Hakmem.caches_behind(), 0);
    /// ```
    pub fn caches_behind(&self) -> usize {
        PROCESS.heap().caches_behind()
    }

    /// Obeys any switch or trim in this thread, and gives idle memory back if that is due.
    ///
    /// ```
    /// # let (sender, jobs) = std::sync::mpsc::channel::<()>();
    /// # drop(sender);
    /// use std::{sync::mpsc::RecvTimeoutError::Timeout, time::Duration};
    /// while jobs.recv_timeout(Duration::from_secs(1)) == Err(Timeout) {
    ///     hakmem_std::Hakmem.poll();
    /// }
    /// ```
    pub fn poll(&self) {
        PROCESS.heap().poll();
    }

    /// Gives all free memory back to the OS now, including what other threads have cached. Returns
    /// whether there was any.
    ///
    /// ```
    /// use std::alloc::{GlobalAlloc, Layout};
    /// # use hakmem_std::Hakmem;
    /// let buffer = Layout::new::<[u8; 1 << 20]>();
    /// unsafe { Hakmem.dealloc(Hakmem.alloc(buffer), buffer) };
    /// assert!(Hakmem.trim());
    /// ```
    pub fn trim(&self) -> bool {
        PROCESS.heap().trim()
    }

    /// Checks the whole heap, and this thread's cache. It is slow.
    ///
    /// ```
    /// assert_eq!(hakmem_std::Hakmem.check(), Ok(()));
    /// ```
    pub fn check(&self) -> Result<(), Corruption> {
        PROCESS.heap().check()
    }

    /// The pointer-only interface, whose frees bring no size.
    ///
    /// ```
    /// let block = hakmem_std::Hakmem.pointers().alloc(std::alloc::Layout::new::<u64>());
    /// // SAFETY: the block is this interface's, and is not used again.
    /// assert_eq!(unsafe { hakmem_std::Hakmem.pointers().free(block) }, Ok(()));
    /// ```
    #[inline(always)]
    pub fn pointers(&self) -> Pointers<'static, ProcessHeap<RustHost>> {
        PROCESS.heap().pointers()
    }
}

// SAFETY: every call goes unchanged to one heap.
unsafe impl GlobalAlloc for Hakmem {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { PROCESS.heap().alloc(layout) }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { PROCESS.heap().dealloc(ptr, layout) }
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { PROCESS.heap().alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { PROCESS.heap().realloc(ptr, layout, new_size) }
    }
}

/// Implements the `Allocator` trait of the module `$api` by delegation to the process heap.
macro_rules! delegate_allocator {
    ($($api:ident)::+) => {
        const _: () = {
            use $($api)::+::{AllocError, Allocator};

            type Allocation = Result<NonNull<[u8]>, AllocError>;

            // SAFETY: every call goes unchanged to one heap, which lasts as long as the process.
            unsafe impl Allocator for Hakmem {
                #[inline]
                fn allocate(&self, layout: Layout) -> Allocation {
                    Allocator::allocate(PROCESS.heap(), layout)
                }

                #[inline]
                fn allocate_zeroed(&self, layout: Layout) -> Allocation {
                    Allocator::allocate_zeroed(PROCESS.heap(), layout)
                }

                #[inline]
                unsafe fn deallocate(&self, ptr: NonNull<u8>, layout: Layout) {
                    // SAFETY: the contract is the same.
                    unsafe { Allocator::deallocate(PROCESS.heap(), ptr, layout) }
                }

                #[inline]
                unsafe fn grow(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Allocation {
                    // SAFETY: the contract is the same.
                    unsafe { Allocator::grow(PROCESS.heap(), ptr, old, new) }
                }

                #[inline]
                unsafe fn shrink(&self, ptr: NonNull<u8>, old: Layout, new: Layout) -> Allocation {
                    // SAFETY: the contract is the same.
                    unsafe { Allocator::shrink(PROCESS.heap(), ptr, old, new) }
                }
            }
        };
    };
}

delegate_allocator!(std::alloc);
#[cfg(feature = "allocator-api2")]
delegate_allocator!(allocator_api2::alloc);

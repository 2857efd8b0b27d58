//! Everything that differs under `--cfg loom`: atomics, cells and constant construction.
//!
//! The heap only loads and stores its atomics, so it runs on cores without compare-and-swap.

pub use imp::*;

#[cfg(not(loom))]
mod imp {
    pub use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

    /// The owner's half of an asymmetric fence. `Caches::fence_all_threads` is the other.
    pub use core::sync::atomic::compiler_fence as light_fence;
    /// Atomics that are constant to construct, even under loom.
    pub use core::sync::atomic::{AtomicU16 as ConstAtomicU16, AtomicU32 as ConstAtomicU32};

    /// A type with a starting value that can stand in a `static`.
    ///
    /// ```
    /// use hakmem_core::heap::{CriticalSection, Init};
    /// static LOCK: CriticalSection = CriticalSection::INIT;
    /// ```
    pub trait Init {
        /// The starting value.
        const INIT: Self;
    }

    /// `core`'s cell with the interface of loom's.
    pub struct UnsafeCell<T>(core::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        pub const fn new(value: T) -> Self {
            Self(core::cell::UnsafeCell::new(value))
        }

        #[inline(always)]
        pub fn with_mut<R>(&self, f: impl FnOnce(*mut T) -> R) -> R {
            f(self.0.get())
        }

        /// For accesses that may be concurrent with `with_mut`.
        #[inline(always)]
        pub fn get_untracked(&self) -> *mut T {
            self.0.get()
        }
    }

    impl<T: Init, const N: usize> Init for [T; N] {
        const INIT: Self = [const { T::INIT }; N];
    }

    /// The starting value of a type.
    macro_rules! init {
        ($type:ty) => {
            <$type as $crate::heap::sync::Init>::INIT
        };
    }

    /// The body of an `impl Init`.
    macro_rules! define_init {
        ($value:expr) => {
            const INIT: Self = $value;
        };
    }

    /// A function that is `const` wherever atomics can be made at compile time.
    macro_rules! constructor {
        ($(#[$meta:meta])* $vis:vis fn $($rest:tt)*) => { $(#[$meta])* $vis const fn $($rest)* };
    }

    pub(crate) use {constructor, define_init, init};
}

#[cfg(loom)]
mod imp {
    use core::cell::OnceCell;
    use core::sync::atomic::Ordering;

    /// A model pairs this with a full fence as well.
    pub use loom::sync::atomic::fence as light_fence;
    pub use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

    pub struct UnsafeCell<T> {
        value: core::cell::UnsafeCell<T>,
        tracker: loom::cell::UnsafeCell<()>,
    }

    impl<T> UnsafeCell<T> {
        pub fn new(value: T) -> Self {
            Self { value: value.into(), tracker: loom::cell::UnsafeCell::new(()) }
        }

        pub fn with_mut<R>(&self, f: impl FnOnce(*mut T) -> R) -> R {
            self.tracker.with_mut(|_| f(self.value.get()))
        }

        pub fn get_untracked(&self) -> *mut T {
            self.value.get()
        }
    }

    pub type ConstAtomicU16 = LazyAtomic<u16>;
    pub type ConstAtomicU32 = LazyAtomic<u32>;

    /// Starts at zero, and becomes one of loom's atomics at the first store of another value.
    pub struct LazyAtomic<T>(OnceCell<AtomicU32>, core::marker::PhantomData<T>);

    impl<T: Copy + Into<u32> + TryFrom<u32, Error: core::fmt::Debug>> LazyAtomic<T> {
        pub const fn new(_zero: T) -> Self {
            Self(OnceCell::new(), core::marker::PhantomData)
        }

        pub fn load(&self, order: Ordering) -> T {
            T::try_from(self.0.get().map_or(0, |atomic| atomic.load(order))).unwrap()
        }

        pub fn store(&self, value: T, order: Ordering) {
            if value.into() != 0 || self.0.get().is_some() {
                self.0.get_or_init(|| AtomicU32::new(0)).store(value.into(), order);
            }
        }
    }

    /// A type with a starting value. Loom's types can only be made inside a model.
    pub trait Init {
        /// The starting value.
        fn init() -> Self;
    }

    impl<T: Init, const N: usize> Init for [T; N] {
        fn init() -> Self {
            core::array::from_fn(|_| T::init())
        }
    }

    macro_rules! init {
        ($type:ty) => {
            <$type as $crate::heap::sync::Init>::init()
        };
    }

    macro_rules! define_init {
        ($value:expr) => {
            fn init() -> Self {
                $value
            }
        };
    }

    macro_rules! constructor {
        ($function:item) => {
            $function
        };
    }

    pub(crate) use {constructor, define_init, init};
}

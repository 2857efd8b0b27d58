//! An array of atomic counters.

use super::bind_method;
use crate::vm::api::declarations::Bindings;
use core::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// `N` counters that any number of VMs add to at once. They start at 0, and wrap on overflow.
///
/// ```
/// use hakmem_core::vm::{Declarations, Image, SharedCounters, Vm};
///
/// static DROPS: SharedCounters<4> = SharedCounters::new();
///
/// let declarations = DROPS.bind_to(Declarations::<()>::new(), "Drops").to_string();
/// let bytes = crowny_compiler::Compiler::new().externs(&declarations).compile("Drops::add(2, 1);")?;
/// for _cpu in 0..3 {
///     DROPS.bind_to(Vm::builder(Image::new(&bytes)?, &std::alloc::System), "Drops").load()?.run()?;
/// }
/// assert_eq!(DROPS.get(2), Some(3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct SharedCounters<const N: usize>([AtomicI64; N]);

impl<const N: usize> SharedCounters<N> {
    /// Counters that are all 0.
    pub const fn new() -> Self {
        Self([const { AtomicI64::new(0) }; N])
    }

    /// Counter `index`, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<i64> {
        Some(self.0.get(index)?.load(Relaxed))
    }

    /// Adds `amount` to counter `index`, if there is one, and returns the sum.
    #[inline]
    pub fn add(&self, index: usize, amount: i64) -> Option<i64> {
        Some(self.0.get(index)?.fetch_add(amount, Relaxed).wrapping_add(amount))
    }

    /// Sets counter `index`, if there is one, and returns its previous value.
    #[inline]
    pub fn replace(&self, index: usize, value: i64) -> Option<i64> {
        Some(self.0.get(index)?.swap(value, Relaxed))
    }

    /// Binds `get`, `add`, `replace` and `len` as functions of the script's `extern type name`.
    /// An index that is out of range traps.
    pub fn bind_to<'a, T, B: Bindings<'a, T>>(&'a self, bindings: B, name: &str) -> B {
        const ERROR: &str = "counter index out of range";
        let bindings = bind_method(bindings, (name, "len"), || N);
        let bindings =
            bind_method(bindings, (name, "get"), |index: usize| self.get(index).ok_or(ERROR));
        let add = |index: usize, amount: i64| self.add(index, amount).ok_or(ERROR);
        let replace = |index: usize, value: i64| self.replace(index, value).ok_or(ERROR);
        bind_method(bind_method(bindings, (name, "add"), add), (name, "replace"), replace)
    }
}

impl<const N: usize> Default for SharedCounters<N> {
    fn default() -> Self {
        Self::new()
    }
}

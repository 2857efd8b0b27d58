//! The declarations that scripts compile against, generated from the host's bindings.

use super::builder::Builder;
use super::host::HostFunction;
use core::alloc::GlobalAlloc;
#[cfg(feature = "alloc")]
pub use generator::Declarations;

/// A [`Builder`], or [`Declarations`]. A function that is generic over it lists the host's bindings
/// once, for both the VM and the compiler. `T` is the VM's [state](Builder::state).
pub trait Bindings<'a, T = ()>: Sized {
    /// As [`Builder::bind`].
    #[must_use]
    fn bind<F: HostFunction<S, T> + 'a, S: 'a>(self, name: &str, function: F) -> Self;
}

impl<'a, A: GlobalAlloc, T: 'a> Bindings<'a, T> for Builder<'a, A, T> {
    #[inline]
    fn bind<F: HostFunction<S, T> + 'a, S: 'a>(self, name: &str, function: F) -> Self {
        Builder::bind(self, name, function)
    }
}

#[cfg(feature = "alloc")]
mod generator;

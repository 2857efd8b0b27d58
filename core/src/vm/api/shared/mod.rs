//! Data that the VMs of several CPUs share. Neither type allocates, and no read takes a lock.

mod counters;
mod map;

pub use counters::SharedCounters;
pub use map::{SharedMap, SharedMapError};

use super::declarations::Bindings;
use super::host::HostFunction;
use core::fmt::Write;

/// Binds `function` as `owner::name`. A path of over 128 bytes stays unbound, which `load` reports.
fn bind_method<'a, T, B: Bindings<'a, T>, S: 'a>(
    bindings: B,
    (owner, name): (&str, &str),
    function: impl HostFunction<S, T> + 'a,
) -> B {
    let mut path = heapless::String::<128>::new();
    match [owner, "::", name].iter().try_for_each(|part| path.write_str(part)) {
        Ok(()) => bindings.bind(&path, function),
        Err(_) => bindings,
    }
}

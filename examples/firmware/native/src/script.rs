//! Calls into a generated script.

use alloc::format;

use hakmem_core::bytecode::Symbol;

use crate::Host;

pub const MEMORY_BUDGET: usize = 24 << 10;

/// Calls the function `symbol`, if it has a signature that the generator offers to a host.
pub fn call_function(host: &mut Host<'_>, symbol: Symbol<'_>, (a, b): (i64, i64)) {
    let mut packet = [a.to_le_bytes(), b.to_be_bytes()].concat();
    match symbol.signature {
        b"v" => host.finish_call(|vm| vm.call(symbol.name, ()), |vm| vm.run()),
        b"iiyi" => host.finish_call::<i64>(
            |vm| vm.call(symbol.name, (a, b, &mut packet[..])),
            |vm| vm.resume(),
        ),
        _ => return,
    }
    (host.record)(format!("{packet:x?}"));
}

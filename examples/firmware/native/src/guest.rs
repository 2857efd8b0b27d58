//! Calls into a generated WebAssembly module.

use alloc::{format, vec::Vec};

use hakmem_core::bytecode::{Global, Section, Symbol, Type};
use hakmem_core::vm::dynamic::Value;

use crate::Host;

pub const MEMORY_BUDGET: usize = 96 << 10;

fn read_bits(value: Value<'_>) -> Option<u64> {
    (value.get().map(|it: i32| it as u64))
        .or_else(|| value.get().map(|it: i64| it as u64))
        .or_else(|| value.get().map(|it: f32| it.to_bits().into()))
        .or_else(|| value.get().map(f64::to_bits))
        .or_else(|| value.get())
}

/// Calls the function `symbol`, and records the globals and a hash of the linear memory.
pub fn call_function(host: &mut Host<'_>, symbol: Symbol<'_>, (a, b): (i64, i64)) {
    let make_argument = |(ty, bits): (Type, i64)| match ty {
        Type::I32 => Value::from(bits as i32),
        Type::Int => bits.into(),
        Type::F32 => (bits as f32).into(),
        Type::Float => (bits as f64).into(),
        _ => 0_u64.into(),
    };
    let arguments = symbol.parameters().zip([a, b].into_iter().cycle()).map(make_argument);
    host.finish_call(
        |vm| vm.call_dynamic(symbol.name, Vec::from_iter(arguments)).map(read_bits),
        |vm| vm.resume_dynamic().map(read_bits),
    );
    let image = host.vm.image();
    let names = image.records::<Global>(Section::Globals).map(|it| image.symbol(it.symbol).name);
    for name in Vec::from_iter(names.map(alloc::string::String::from)) {
        (host.record)(format!("{:?}", host.vm.get_global_dynamic(&name).map(read_bits)));
    }
    let memory = host.vm.guest_memory();
    let bytes = memory.get(0, memory.size()).expect("the range is the memory");
    let hash =
        bytes.iter().fold(0_u32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    (host.record)(format!("{} bytes, hash {hash}", bytes.len()));
}

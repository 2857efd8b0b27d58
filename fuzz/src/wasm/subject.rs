//! Runs a translated module on the VM.

use std::alloc::System;

use hakmem_core::jit::Status;
use hakmem_core::vm::dynamic::Value;
use hakmem_core::vm::{Error, Image, TrapKind, Vm};
use hakmem_std::jit::Engine;

use super::{Call, Observation, Scalar, Transcript, digest_memory};

fn to_scalar(value: &Value<'_>) -> Option<Scalar> {
    (value.get().map(Scalar::I32))
        .or_else(|| value.get().map(Scalar::I64))
        .or_else(|| value.get().map(|float: f32| Scalar::F32(float.to_bits())))
        .or_else(|| value.get().map(|float: f64| Scalar::F64(float.to_bits())))
        .or_else(|| value.get().map(|bits: u64| Scalar::Reference { is_null: bits == 0 }))
}

fn to_value(scalar: &Scalar) -> Value<'static> {
    match *scalar {
        Scalar::I32(value) => value.into(),
        Scalar::I64(value) => value.into(),
        Scalar::F32(bits) => f32::from_bits(bits).into(),
        Scalar::F64(bits) => f64::from_bits(bits).into(),
        Scalar::Reference { .. } => 0_u64.into(),
    }
}

fn get_trap_kind(error: Error) -> TrapKind {
    let Error::Trap(trap) = error else { panic!("{error}") };
    trap.kind()
}

fn get_symbol_name(export_name: &str) -> &str {
    if export_name.is_empty() { "(empty)" } else { export_name }
}

fn read_global(vm: &mut Vm<'_, System>, name: &str) -> Scalar {
    let value = vm.get_global_dynamic(get_symbol_name(name)).expect("it is exported");
    to_scalar(&value).expect("it is a scalar")
}

fn observe_call(vm: &mut Vm<'_, System>, call: &Call, globals: &[String]) -> Observation {
    let name = get_symbol_name(&call.function);
    let arguments = Vec::from_iter(call.arguments.iter().map(to_value));
    let first = vm.call_dynamic(name, arguments).map(|value| to_scalar(&value));
    let results = first.map_err(get_trap_kind).map(|first| {
        let later = (1..call.result_count).map(|index| read_global(vm, &format!("{name}.{index}")));
        first.into_iter().chain(later).collect()
    });
    let globals = globals.iter().map(|name| read_global(vm, name)).collect();
    let memory = vm.guest_memory();
    let memory = digest_memory(memory.get(0, memory.size()).expect("the range is the memory"));
    Observation { results, globals, memory }
}

/// Panics unless the calls of `expected` have the same effects on `image`.
pub(super) fn replay_transcript(
    image: &[u8],
    engine: Engine,
    expected: &Transcript,
    context: &str,
) {
    let jit = engine.jit().foreground().without_self_test().eager().hot_at(1);
    let image = Image::new(image).expect("the translator writes valid images");
    let mut vm = Vm::builder(image, &System).jit(jit).load().expect("there are no imports");
    let trap = vm.run().err().map(get_trap_kind);
    assert_eq!(trap.as_ref(), expected.calls.as_ref().err(), "instantiation; {context}");
    for (call, observation) in expected.calls.iter().flatten() {
        let (actual, Call { function, arguments, .. }) =
            (observe_call(&mut vm, call, &expected.globals), call);
        assert_eq!(actual, *observation, "{function:?} on {arguments:?}; {context}");
    }
    for report in vm.jit_report() {
        assert!(!matches!(report.status, Status::Bailed(_)), "{report}; {context}");
    }
}

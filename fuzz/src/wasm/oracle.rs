//! Runs a module on wasmi.

use fastrand::Rng;
use hakmem_core::vm::TrapKind;
use wasmi::errors::{ErrorKind, InstantiationError, MemoryError};
use wasmi::{Config, Engine, Instance, Module, Store, TrapCode, Val, ValType};

use super::{Call, Observation, Scalar, Transcript, digest_memory};

fn classify_error(error: &wasmi::Error) -> TrapKind {
    match (error.as_trap_code(), error.kind()) {
        (Some(TrapCode::UnreachableCodeReached), _) => TrapKind::Unreachable,
        (Some(TrapCode::MemoryOutOfBounds), _)
        | (_, ErrorKind::Memory(MemoryError::OutOfBoundsAccess)) => TrapKind::MemoryAccess,
        (Some(TrapCode::TableOutOfBounds), _)
        | (_, ErrorKind::Instantiation(InstantiationError::ElementSegmentDoesNotFit { .. })) => {
            TrapKind::Index
        }
        (Some(TrapCode::IndirectCallToNull | TrapCode::BadSignature), _) => TrapKind::IndirectCall,
        (Some(TrapCode::IntegerDivisionByZero), _) => TrapKind::DivisionByZero,
        (Some(TrapCode::IntegerOverflow | TrapCode::BadConversionToInteger), _) => {
            TrapKind::Overflow
        }
        _ => panic!("wasmi failed: {error}"),
    }
}

fn to_scalar(value: &Val) -> Scalar {
    match value {
        &Val::I32(value) => Scalar::I32(value),
        &Val::I64(value) => Scalar::I64(value),
        // The VM gives its host only canonical NaNs. Memory and reinterpretation show the other bits.
        Val::F32(value) if value.to_float().is_nan() => Scalar::F32(f32::NAN.to_bits()),
        Val::F64(value) if value.to_float().is_nan() => Scalar::F64(f64::NAN.to_bits()),
        Val::F32(value) => Scalar::F32(value.to_bits()),
        Val::F64(value) => Scalar::F64(value.to_bits()),
        Val::FuncRef(reference) => Scalar::Reference { is_null: reference.is_null() },
        Val::ExternRef(reference) => Scalar::Reference { is_null: reference.is_null() },
        Val::V128(_) => unreachable!("the generator has no SIMD"),
    }
}

/// A value of type `ty`, which is often small or at a boundary.
fn generate_argument(ty: ValType, random: &mut Rng) -> Val {
    let bits = match random.u8(..4) {
        0 => random.i64(..),
        1 => (1_i64 << random.u32(..64)).wrapping_sub(random.i64(0..2)),
        _ => random.i64(-2..40),
    };
    match ty {
        ValType::I32 => Val::I32(bits as i32),
        ValType::I64 => Val::I64(bits),
        ValType::F32 => Val::F32((bits as f32 / 4.0).into()),
        ValType::F64 => Val::F64((bits as f64 / 4.0).into()),
        _ => Val::default_for_ty(ty),
    }
}

/// Calls each exported function twice, and records what it does.
pub(super) fn record_transcript(module: &[u8], random: &mut Rng) -> Transcript {
    let engine = Engine::new(Config::default().wasm_custom_page_sizes(true));
    let module = Module::new(&engine, module).expect("the module is valid");
    let list_exports = |is_selected: fn(&wasmi::ExternType) -> bool| {
        let exports = module.exports().filter(|export| is_selected(export.ty()));
        let mut names = Vec::from_iter(exports.map(|export| export.name().to_owned()));
        names.sort();
        names
    };
    let globals = list_exports(|ty| ty.global().is_some());
    let memory_name = list_exports(|ty| ty.memory().is_some()).pop();
    let functions = list_exports(|ty| ty.func().is_some());

    let mut store = Store::new(&engine, ());
    let instance = Instance::new(&mut store, &module, &[]).map_err(|it| classify_error(&it));
    let record_calls = |instance: Instance| {
        let record_call = |name: &String| {
            let function = instance.get_func(&store, name).expect("it is exported");
            let ty = function.ty(&store);
            let arguments =
                Vec::from_iter(ty.params().iter().map(|&it| generate_argument(it, random)));
            let mut results = Vec::from_iter(ty.results().iter().copied().map(Val::default_for_ty));
            let outcome = function.call(&mut store, &arguments, &mut results);
            let read_global = |name: &String| {
                to_scalar(&instance.get_global(&store, name).expect("it is exported").get(&store))
            };
            let memory = memory_name.as_ref().and_then(|name| instance.get_memory(&store, name));
            let observation = Observation {
                results: match outcome {
                    Ok(()) => Ok(results.iter().map(to_scalar).collect()),
                    Err(error) => Err(classify_error(&error)),
                },
                globals: globals.iter().map(read_global).collect(),
                memory: digest_memory(memory.map_or(&[], |memory| memory.data(&store))),
            };
            let arguments = arguments.iter().map(to_scalar).collect();
            (Call { function: name.clone(), arguments, result_count: results.len() }, observation)
        };
        functions.iter().chain(&functions).map(record_call).collect()
    };
    Transcript { calls: instance.map(record_calls), globals }
}

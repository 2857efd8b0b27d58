//! Generates a WebAssembly module, and requires that every engine behaves as wasmi does.

mod generator;
mod oracle;
mod subject;

use crowny_compiler::wasm::Translator;
use hakmem_core::vm::TrapKind;
use hakmem_std::jit::Engine;

use crate::tally;

/// A value that both sides can represent. References differ, but for being null.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Scalar {
    I32(i32),
    I64(i64),
    F32(u32),
    F64(u64),
    Reference { is_null: bool },
}

struct Call {
    function: String,
    arguments: Vec<Scalar>,
    result_count: usize,
}

/// What a call does, as far as the host can see.
#[derive(Debug, PartialEq)]
struct Observation {
    results: Result<Vec<Scalar>, TrapKind>,
    globals: Vec<Scalar>,
    /// The size and a hash of the linear memory.
    memory: (usize, u64),
}

/// The exported globals, and the calls to make with their expected effects.
struct Transcript {
    globals: Vec<String>,
    /// An error if instantiation traps.
    calls: Result<Vec<(Call, Observation)>, TrapKind>,
}

fn digest_memory(bytes: &[u8]) -> (usize, u64) {
    use std::hash::BuildHasher;
    (bytes.len(), foldhash::quality::FixedState::default().hash_one(bytes))
}

/// With `WASM_FUZZ_OUTPUT` set, also writes the module to that file.
pub fn wasm(input: &[u8]) {
    let Ok(module) = generator::generate_module(input, 3 << 16) else { return };
    if let Some(path) = std::env::var_os("WASM_FUZZ_OUTPUT") {
        std::fs::write(path, &module).expect("`WASM_FUZZ_OUTPUT` is writable");
    }
    let mut random = fastrand::Rng::with_seed(digest_memory(input).1);
    let expected = oracle::record_transcript(&module, &mut random);
    for (_, observation) in expected.calls.iter().flatten() {
        let outcome = observation.results.as_ref().map_or_else(|it| it.as_str(), |_| "returned");
        tally::count("calls", outcome, 1);
    }
    for optimise in [false, true] {
        let image = Translator::new().optimise(optimise).translate(&module);
        let image = image.expect("the module is valid");
        for engine in [Engine::Off, Engine::Native].into_iter().take(1 + usize::from(optimise)) {
            let context = format!("optimise: {optimise}, JIT: {engine:?}");
            subject::replay_transcript(&image, engine, &expected, &context);
        }
    }
}

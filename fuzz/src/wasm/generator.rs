//! Generates a module that terminates. The build script of `examples/firmware/native` includes this file.

use arbitrary::Unstructured;
use wasm_smith::{Config, InstructionKind, InstructionKinds, MemoryOffsetChoices, Module};

/// The calls and loop iterations after which a module traps. It also bounds the call depth.
const MODULE_FUEL: u32 = 300;

pub fn generate_module(input: &[u8], max_memory32_bytes: u64) -> arbitrary::Result<Vec<u8>> {
    use InstructionKind::*;
    let input = &mut Unstructured::new(input);
    let kinds: &[&[_]] = &[
        &[NumericInt, Numeric, Reference, Parametric, Variable, Table, MemoryInt, Memory, Control],
        &[NumericInt, Parametric, Variable, MemoryInt, Control],
        &[NumericInt, Parametric, Variable, Control],
        // A random branch leaves most of a body unreachable. Without one, every instruction runs.
        &[NumericInt, Numeric, Parametric, Variable, MemoryInt, Memory],
        &[NumericInt, Parametric, Variable, MemoryInt],
    ];
    let config = Config {
        allowed_instructions: InstructionKinds::new(input.choose(kinds)?),
        // Without this, most functions trap early.
        disallow_traps: input.ratio(2, 3)?,
        max_instructions: *input.choose(&[30, 200, 1000])?,
        canonicalize_nans: true,
        export_everything: true,
        min_types: 1,
        max_types: 6,
        min_funcs: 1,
        max_funcs: 6,
        max_imports: 0,
        max_globals: 6,
        max_data_segments: 3,
        max_element_segments: 3,
        max_elements: 8,
        max_tables: 2,
        max_table_elements: 40,
        table_max_size_required: true,
        max_memory32_bytes,
        memory_max_size_required: true,
        memory_offset_choices: MemoryOffsetChoices(90, 9, 1),
        custom_page_sizes_enabled: true,
        compact_imports_enabled: false,
        exceptions_enabled: false,
        gc_enabled: false,
        memory64_enabled: false,
        relaxed_simd_enabled: false,
        simd_enabled: false,
        tail_call_enabled: false,
        threads_enabled: false,
        wide_arithmetic_enabled: false,
        ..Config::default()
    };
    let mut module = Module::new(config, input)?;
    module.ensure_termination(MODULE_FUEL).expect("every body is generated");
    Ok(module.to_bytes())
}

//! Lowers each function of a program, and submits it to the back end.

use bumpalo::Bump;
use hakmem_core::bytecode::{LIBRARY_PREFIX, MAX_IMAGE_SIZE, MAX_SLOTS, Op, Type};

use super::debugging::export_symbols;
use super::descriptions::{Descriptions, describe_internal};
use super::function::{lower_equality_function, lower_function};
use super::function_table::Callee;
use super::layout::Layout;
use super::lowering::Tables;
use super::size_check::check_sizes;
use super::unit::Unit;
use crate::backend::{FrameTooLarge, Options};
use crate::diagnostic::Problem;
use crate::encode::{ImageTooLarge, SiteLog};
use crate::ir::{Code, Effect, Instr, Node, Site};
use crate::limits::FUNCTIONS;
use crate::source::Source;
use crate::source_map::SourceMap;
use crate::typeck::tree::{FunctionKind, Program};

pub fn compile_program(
    program: &Program,
    source: &Source,
    arena: &Bump,
    options: Options,
    records_spans: bool,
) -> Result<(Vec<u8>, SourceMap), Problem> {
    let layout = Layout::new(program);
    check_sizes(program, &layout)?;
    let options = if options.debug { Options::DEBUG } else { options };
    let mut unit = Unit::new(program, layout, source, arena, options);
    if options.debug || records_spans && !options.strip {
        (unit.source_map, unit.backend.image.site_log) =
            (Some(SourceMap::default()), Some(SiteLog::default()));
    }
    compile_functions(&mut unit)?;
    let mut source_map = unit.source_map.unwrap_or_default();
    source_map.sites = unit.backend.image.site_log.take().unwrap_or_default();
    let watched_slots = &unit.backend.watches.slots;
    source_map.symbols =
        unit.recorder.map(|it| export_symbols(it, unit.program, &unit.layout, watched_slots));
    unit.backend.finish().map(|image| (image, source_map)).map_err(|ImageTooLarge| {
        Problem::unplaced(format!("the image is over the limit of {} MiB", MAX_IMAGE_SIZE >> 20))
    })
}

fn compile_functions(unit: &mut Unit) -> Result<(), Problem> {
    let describe = |FrameTooLarge| format!("more than {MAX_SLOTS} values are in use at once");
    let (mut code, mut tables) = (Code::default(), Tables::default());
    let mut descriptions = Descriptions::new(unit.program, &unit.layout, &mut unit.backend.image)?;

    lower_function(unit, None, &mut code, &mut tables)
        .and_then(|()| unit.backend.compile_function(&mut code, "", [], Type::Unit))
        .map_err(|error| Problem::unplaced(describe(error)))?;

    // Lowering a function may add others to the table.
    let mut compiled_count = 0;
    while let Some(&callee) = unit.functions.callees.get(compiled_count) {
        compiled_count += 1;
        if compiled_count > FUNCTIONS {
            return Err(Problem::unplaced(format!(
                "the image needs more than {FUNCTIONS} functions"
            )));
        }
        match callee {
            Callee::Function(index) => {
                let function = &unit.program.functions[index];
                let signature = function.signature;
                let types = match function.kind {
                    FunctionKind::Exported | FunctionKind::Test => {
                        descriptions.describe_export(signature, &unit.layout)?
                    }
                    _ => describe_internal(signature.parameters, &unit.layout),
                };
                let name = match function.kind {
                    FunctionKind::Library => &format!("{LIBRARY_PREFIX}{}", signature.name.text),
                    _ => signature.name.text,
                };
                lower_function(unit, Some(index), &mut code, &mut tables)
                    .and_then(|()| unit.backend.compile_described_function(&mut code, name, &types))
                    .map_err(|error| Problem::new(signature.name.span, describe(error)))?;
            }
            Callee::FrameName(name) => {
                code.clear();
                let exit = Instr::new(Op::ReturnUnit, &[], Effect::Other, Site::default());
                code.nodes.push(Node::Instr(exit));
                let types = describe_internal(&[], &unit.layout);
                let outcome = unit.backend.compile_described_function(&mut code, name, &types);
                outcome.map_err(|error| Problem::unplaced(describe(error)))?;
            }
            Callee::Equality(ty) => {
                let types = describe_internal(&[ty; 2], &unit.layout);
                lower_equality_function(unit, ty, &mut code, &mut tables);
                let outcome = unit.backend.compile_described_function(
                    &mut code,
                    &format!("{LIBRARY_PREFIX}eq"),
                    &types,
                );
                outcome.map_err(|error| Problem::unplaced(describe(error)))?;
            }
        }
    }
    descriptions.finish(&unit.layout, &mut unit.backend.image);
    Ok(())
}

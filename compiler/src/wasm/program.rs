//! Translates each function of a module, and submits it to the back end.

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};
use hakmem_core::bytecode::{MAX_IMAGE_SIZE, MAX_SLOTS, Type};
use wasmparser::{ExternalKind, FuncType};

use super::error::{Error, Result};
use super::function::FunctionBuilder;
use super::limits::{
    MAX_FUNCTION_COUNT, MAX_MODULE_SIZE, MAX_NAME_SIZE, MAX_OPTIMISED_DEPTH, check_limit,
    compute_work_limit,
};
use super::module::{Module, Origin};
use super::unit::{Options, Thunk, Unit, get_symbol_name, is_narrow};
use crate::backend::FrameTooLarge;
use crate::encode::ImageTooLarge;
use crate::ir::Code;
use crate::passes::NarrowValues;

/// A longer name of an internal function is truncated.
const MAX_INTERNAL_NAME_SIZE: usize = 200;

pub fn translate_module(bytes: &[u8], options: Options) -> Result<Vec<u8>> {
    check_limit("the size of the module", bytes.len(), MAX_MODULE_SIZE)?;
    let module = Module::parse(bytes).map_err(Error::from_parser)?;
    let arena = Bump::new();
    let mut unit = Unit::new(&module, &arena, options, compute_work_limit(bytes.len()));
    check_limit("the signature count", unit.layout.signature_count, MAX_FUNCTION_COUNT)?;
    check_limit("the function count", module.functions.len(), MAX_FUNCTION_COUNT)?;
    unit.import_functions()?;
    let export_names = declare_exports(&mut unit)?;
    let reserved_names = HashSet::from_iter(module.exports.iter().map(|export| export.name));
    let select_name = |function, export_name: Option<&str>| match export_name {
        Some(name) => get_symbol_name(name).to_owned(),
        None => format_internal_name(&module, function, options.strip, &reserved_names),
    };

    let mut code = Code::default();
    let top_level = FuncType::new([], []);
    compile_function(&mut unit, &mut code, "", &top_level, |it| it.translate_instantiation())?;
    for (index, function) in (0..).zip(&module.functions) {
        let Origin::Definition(body) = &function.origin else { continue };
        let name = select_name(index, export_names.get(&index).copied());
        let ty = module.get_function_type(index);
        compile_function(&mut unit, &mut code, &name, ty, |it| it.translate_body(ty, body))?;
    }
    let thunks = std::mem::take(&mut unit.thunks);
    check_limit("the function count", module.functions.len() + thunks.len(), MAX_FUNCTION_COUNT)?;
    for Thunk { callee, export_name } in thunks {
        let (name, ty) = (select_name(callee, export_name), module.get_function_type(callee));
        compile_function(&mut unit, &mut code, &name, ty, |it| it.translate_thunk(callee))?;
    }
    unit.backend.finish().map_err(|ImageTooLarge| {
        Error::new(format!("the image is over the limit of {} MiB", MAX_IMAGE_SIZE >> 20))
    })
}

fn compile_function<'a>(
    unit: &mut Unit<'a>,
    code: &mut Code,
    name: &str,
    ty: &FuncType,
    translate: impl FnOnce(&mut FunctionBuilder<'_, 'a>) -> Result<()>,
) -> Result<()> {
    let add_context = |error: Error| match name {
        "" => error,
        _ => error.add_context(format_args!("function {name:?}")),
    };
    unit.consume_work(ty.params().len() + ty.results().len())?;
    let has_narrow_result = ty.results().first().is_some_and(is_narrow);
    unit.backend.low_level = Some(NarrowValues { arguments: Vec::new(), has_narrow_result });
    let mut builder = FunctionBuilder::new(unit, code);
    translate(&mut builder).map_err(add_context)?;
    let max_depth = builder.finish().map_err(add_context)?;

    unit.backend.skip_optimisation =
        unit.options.skip_optimisation || max_depth > MAX_OPTIMISED_DEPTH;
    let get_host_type = |ty| unit.options.get_host_type(ty);
    let parameters = ty.params().iter().copied().map(get_host_type);
    let result = ty.results().first().copied().map_or(Type::Unit, get_host_type);
    unit.backend.compile_function(code, name, parameters, result).map_err(|FrameTooLarge| {
        add_context(Error::new(format!("more than {MAX_SLOTS} values are live at once")))
    })
}

/// Exports the globals, and returns the name that each exported function takes. An import, and a
/// function that has a name already, is exported through a thunk.
fn declare_exports<'a>(unit: &mut Unit<'a>) -> Result<HashMap<u32, &'a str>> {
    let (module, mut names) = (unit.module, HashMap::default());
    for export in &module.exports {
        check_limit("the size of an export's name", export.name.len(), MAX_NAME_SIZE)?;
        let (name, index) = (get_symbol_name(export.name), export.index);
        match export.kind {
            ExternalKind::Func => {
                if index < unit.layout.imported_function_count || names.contains_key(&index) {
                    unit.thunks.push(Thunk { callee: index, export_name: Some(name) });
                } else {
                    names.insert(index, name);
                }
                let results = module.get_function_type(index).results();
                for (position, &result) in (0..).zip(results).skip(1) {
                    unit.consume_work(name.len())?;
                    let (image, name) = (&mut unit.backend.image, format!("{name}.{position}"));
                    let symbol = image.add_symbol(&name, [], unit.options.get_host_type(result));
                    image.export_global(
                        symbol,
                        unit.layout.first_result_slot + position - 1,
                        false,
                    );
                }
            }
            ExternalKind::Global => {
                let (image, ty) = (&mut unit.backend.image, module.globals[index as usize].ty);
                let symbol =
                    image.add_symbol(name, [], unit.options.get_host_type(ty.content_type));
                let slot = unit.layout.globals[index as usize].slot.expect("it is exported");
                image.export_global(symbol, slot, ty.mutable);
            }
            _ => {}
        }
    }
    Ok(names)
}

/// `$` and the function's name from the name section, or else its index. It differs from every
/// export's name, since the host finds a function by name.
fn format_internal_name(
    module: &Module<'_>,
    function: u32,
    strip: bool,
    export_names: &HashSet<&str>,
) -> String {
    let mut name = match module.function_names.get(&function).filter(|_| !strip) {
        Some(name) => format!("${:#}", rustc_demangle::demangle(name)),
        None => format!("${function}"),
    };
    name.truncate(name.floor_char_boundary(MAX_INTERNAL_NAME_SIZE));
    // A backtrace prints it to a terminal.
    name.retain(|character| !character.is_control());
    while export_names.contains(&*name) {
        name.push('\'');
    }
    name
}

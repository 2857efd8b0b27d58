//! The state that all the functions of a module share while they are translated.

use bumpalo::Bump;
use foldhash::HashMap;
use hakmem_core::bytecode::{MAX_IMPORT_PARAMETERS, Type};
use wasmparser::ValType;

use super::error::{Error, Result};
use super::layout::Layout;
use super::limits::{MAX_NAME_SIZE, check_limit};
use super::module::{Module, Origin};
use crate::backend::Backend;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub memory_size: Option<u32>,
    pub rodata_in_place: bool,
    pub strip: bool,
    pub skip_optimisation: bool,
    pub floats_as_bits: bool,
}

impl Options {
    /// The type of a WebAssembly value, as the host sees it.
    pub fn get_host_type(self, ty: ValType) -> Type {
        match ty {
            ValType::I32 => Type::I32,
            ValType::I64 => Type::Int,
            ValType::F32 if self.floats_as_bits => Type::U32,
            ValType::F32 => Type::F32,
            ValType::F64 if !self.floats_as_bits => Type::Float,
            ValType::F64 | ValType::Ref(_) => Type::U64,
            ValType::V128 => unreachable!("validation refuses SIMD"),
        }
    }
}

/// A function of the image that only calls `callee`, a function of the module.
#[derive(Clone, Copy)]
pub struct Thunk<'a> {
    pub callee: u32,
    pub export_name: Option<&'a str>,
}

pub struct Unit<'a> {
    pub module: &'a Module<'a>,
    /// Holds the tables until the image is finished.
    pub arena: &'a Bump,
    pub options: Options,
    pub layout: Layout,
    pub backend: Backend<'a>,
    /// They follow the top level and the module's own functions in the image.
    pub thunks: Vec<Thunk<'a>>,
    /// What is left of [`compute_work_limit`](super::limits::compute_work_limit).
    remaining_work: usize,
    /// The image's index of the thunk for each import that is used as a value.
    import_thunks: HashMap<u32, u32>,
    imports: HashMap<(String, Vec<ValType>, Option<ValType>), u32>,
    /// For each imported function, the import that gives each of its results, or its only import.
    pub function_imports: Vec<Vec<u32>>,
}

impl<'a> Unit<'a> {
    pub fn new(
        module: &'a Module<'a>,
        arena: &'a Bump,
        options: Options,
        work_limit: usize,
    ) -> Self {
        let layout = Layout::new(module);
        // Tables are the only objects, and globals keep them alive, so no slot needs clearing.
        let may_allocate = vec![false; 1 + module.functions.len()];
        let skip_optimisation = options.skip_optimisation;
        let backend_options =
            crate::backend::Options { strip: true, skip_optimisation, debug: false };
        Self {
            module,
            arena,
            options,
            backend: Backend::new(layout.global_counts, may_allocate, backend_options),
            layout,
            thunks: Vec::new(),
            remaining_work: work_limit,
            import_thunks: HashMap::default(),
            imports: HashMap::default(),
            function_imports: Vec::new(),
        }
    }

    pub fn consume_work(&mut self, amount: usize) -> Result<()> {
        self.remaining_work = self.remaining_work.checked_sub(amount).ok_or_else(|| {
            Error::new("the module expands to over 16 instructions and block operands per byte")
        })?;
        Ok(())
    }

    /// Declares a host function for each imported function, and `NAME.1` and so on for each of its
    /// results after the first.
    pub fn import_functions(&mut self) -> Result<()> {
        let module = self.module;
        for (index, function) in (0..).zip(&module.functions) {
            let Origin::Import(name) = &function.origin else { break };
            let ty = module.get_function_type(index);
            let mut imports =
                vec![self.import(name, ty.params(), ty.results().first().copied())?];
            for (position, &result) in ty.results().iter().enumerate().skip(1) {
                imports.push(self.import(&format!("{name}.{position}"), &[], Some(result))?);
            }
            self.function_imports.push(imports);
        }
        Ok(())
    }

    /// The index of the host function with this name and type.
    pub fn import(
        &mut self,
        name: &str,
        parameters: &[ValType],
        result: Option<ValType>,
    ) -> Result<u32> {
        check_limit("the size of an import's name", name.len(), MAX_NAME_SIZE)?;
        check_limit("the parameter count", parameters.len(), MAX_IMPORT_PARAMETERS)
            .map_err(|error| error.add_context(format_args!("import {name:?}")))?;
        self.consume_work(name.len())?;
        let image = &mut self.backend.image;
        let get_host_type = |ty| self.options.get_host_type(ty);
        let entry = self.imports.entry((name.to_owned(), parameters.to_vec(), result));
        let index = *entry.or_insert_with(|| {
            let parameters = parameters.iter().copied().map(get_host_type);
            let result = result.map_or(Type::Unit, get_host_type);
            let symbol = image.add_symbol(get_symbol_name(name), parameters, result);
            image.add_import(symbol)
        });
        check_limit("the import count", index as usize + 1, 1 << u16::BITS).map(|()| index)
    }

    /// The image's index of a function that the module defines.
    pub fn get_image_index(&self, function: u32) -> u32 {
        1 + function - self.layout.imported_function_count
    }

    /// The bits of a reference to `function`.
    pub fn make_function_value(&mut self, function: u32) -> i64 {
        let index = if function >= self.layout.imported_function_count {
            self.get_image_index(function)
        } else {
            let first_thunk = self.get_image_index(self.module.functions.len() as u32);
            *self.import_thunks.entry(function).or_insert_with(|| {
                self.thunks.push(Thunk { callee: function, export_name: None });
                first_thunk + self.thunks.len() as u32 - 1
            })
        };
        let type_index = self.module.functions[function as usize].type_index;
        i64::from(self.layout.signatures[type_index as usize]) << 32 | i64::from(index)
    }
}

/// The name of an import or an export in the image, where only the top level's is empty.
pub fn get_symbol_name(name: &str) -> &str {
    if name.is_empty() { "(empty)" } else { name }
}

/// Whether a value of type `ty` is in the low half of its slot.
pub fn is_narrow(ty: &ValType) -> bool {
    matches!(ty, ValType::I32 | ValType::F32)
}

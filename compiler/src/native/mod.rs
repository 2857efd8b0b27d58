//! Ahead-of-time compilation: adds machine code for one target to an image.

mod error;
mod section;
mod stack;
mod targets;
mod toolchain;

use crate::build_script::find_output_directory;
pub use error::NativeError;
use hakmem_core::bytecode::{
    Function, Image, MAX_IMAGE_SIZE, NativeEntry, NativeHeader, Op, RUNTIME_ID, Section, hash_name,
};
use hakmem_core::codegen::ahead_of_time::translate;
use hakmem_core::codegen::ir::Width;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::{fmt, fs};
use targets::{TARGETS, Target};
use toolchain::Toolchain;

/// A longer function stays bytecode: the C compiler's time grows faster than its length.
const MAX_FUNCTION_WORDS: u32 = 4096;
const MAX_FUNCTION_COUNT: usize = 4096;

/// How to compile an image to machine code, through a C compiler.
///
/// ```no_run
/// use crowny_compiler::{NativeCompiler, compile};
///
/// let image = compile("fn square(n: i32) -> i32 { n * n }")?;
/// let native = NativeCompiler::new("thumbv7em-none-eabihf")?.compile(&image)?;
/// println!("{native}");
/// std::fs::write("square.cyb", native.image)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct NativeCompiler {
    target: &'static Target,
    functions: Vec<String>,
    command: Option<Vec<OsString>>,
    max_stack_size: usize,
    is_validated: bool,
}

/// An image with machine code. It displays as a one-line report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NativeImage {
    /// The bytes of the whole image, which still has its bytecode.
    pub image: Vec<u8>,
    /// How many functions have machine code.
    pub function_count: usize,
    /// The functions that were selected, and stay bytecode because they are too long.
    pub skipped_functions: Vec<String>,
    /// The bytes of machine code.
    pub code_size: usize,
    /// The most bytes of native stack that the code uses, apart from the VM's own frames.
    pub stack_size: usize,
}

impl NativeCompiler {
    /// Compiles every function for the Rust target `triple`.
    pub fn new(triple: &str) -> Result<Self, NativeError> {
        let target = TARGETS.iter().find(|target| target.triple == triple).ok_or_else(|| {
            let triples = Vec::from_iter(TARGETS.iter().map(|target| target.triple)).join(", ");
            NativeError(format!(
                "no native code for the target `{triple}`; the targets are {triples}"
            ))
        })?;
        let max_stack_size = if target.family.pointer_width == Width::U32 { 1024 } else { 4096 };
        Ok(Self {
            target,
            functions: Vec::new(),
            command: None,
            max_stack_size,
            is_validated: false,
        })
    }

    /// Compiles only the functions with these names, and those that they call.
    pub fn functions(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.functions.extend(names.into_iter().map(Into::into));
        self
    }

    /// The C compiler and its first arguments, in place of `CC`.
    pub fn command(mut self, command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.command = Some(command.into_iter().map(Into::into).collect());
        self
    }

    /// The bytes of native stack that the code may use: by default 1,024 on a 32-bit target, and
    /// otherwise 4,096. A call that would exceed them goes through the interpreter.
    pub fn max_stack_size(mut self, size: usize) -> Self {
        self.max_stack_size = size;
        self
    }

    /// Whether the code supports `Builder::validate_native_code`, which makes it larger and slower.
    pub fn validate(mut self, is_validated: bool) -> Self {
        self.is_validated = is_validated;
        self
    }

    /// From a `build.rs`, adds machine code to the image `$OUT_DIR/file_name`, which
    /// [`build`](crate::build) has written.
    ///
    /// ```no_run
    /// crowny_compiler::build("filter.cy")?;
    /// crowny_compiler::NativeCompiler::new(&std::env::var("TARGET")?)?.build("filter.cyb")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn build(&self, file_name: impl AsRef<Path>) -> Result<NativeImage, NativeError> {
        let directory = find_output_directory().map_err(NativeError)?;
        for variable in Toolchain::list_variables(self.target) {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        let path = directory.join(file_name);
        let describe = |error| NativeError(format!("{}: {error}", path.display()));
        let native = self.compile(&fs::read(&path).map_err(describe)?)?;
        fs::write(&path, &native.image).map_err(describe)?;
        Ok(native)
    }

    /// Returns `image`, which is of the current format version, with machine code added.
    pub fn compile(&self, image: &[u8]) -> Result<NativeImage, NativeError> {
        let verified = Image::new(image).map_err(|error| NativeError(error.to_string()))?;
        if verified.needs_upgrade() {
            return Err(NativeError(
                "the image has an earlier version: run `crowny upgrade`".into(),
            ));
        }
        let toolchain = Toolchain::find(self.target, self.command.as_deref())?;
        let (functions, skipped_functions) = self.select_functions(verified)?;
        let function_count = functions.len();
        let mut result = NativeImage {
            image: image.to_vec(),
            function_count,
            skipped_functions,
            code_size: 0,
            stack_size: 0,
        };
        if functions.is_empty() {
            return Ok(result);
        }

        let mut layout = hakmem_core::jit::describe_target(self.target.family.pointer_width);
        layout.masks_indexes = layout.pointer_width == Width::U64;
        let translation =
            translate(verified, &functions, &layout, self.target.hardware, self.is_validated)
                .ok_or(NativeError("out of memory".into()))?;
        let code = toolchain.compile(&translation.source)?;
        let stack = stack::bound_stack(
            self.target,
            &code.frame_sizes,
            &translation.callees,
            self.max_stack_size,
        )?;
        let entries =
            translation.entries.iter().enumerate().map(|(index, &(position, routine))| {
                let offset = code.symbols.get(&format!("entry{index}"));
                let offset =
                    *offset.ok_or(NativeError(format!("the linker dropped entry{index}")))?;
                Ok(NativeEntry { position, offset, max_calls: stack.max_calls[routine] })
            });
        let entries = entries.collect::<Result<Vec<_>, NativeError>>()?;
        let header = NativeHeader {
            target_id: hash_name(self.target.triple),
            runtime_id: RUNTIME_ID,
            min_memory_size: translation.min_memory_size,
            entry_count: translation.entries.len() as u32,
            exit_count: translation.exits.len() as u32,
            validated_len: if self.is_validated { translation.longest_len } else { 0 },
            code_offset: 0,
        };
        result.image = section::write_image(verified, header, &entries, &translation, &code.bytes);
        if result.image.len() > MAX_IMAGE_SIZE {
            return Err(NativeError(format!("the image would exceed {MAX_IMAGE_SIZE} bytes")));
        }
        Ok(NativeImage { code_size: code.bytes.len(), stack_size: stack.size, ..result })
    }

    /// The indexes of the functions to compile, and the names of those that are too long.
    fn select_functions(&self, image: Image<'_>) -> Result<(Vec<u32>, Vec<String>), NativeError> {
        let all = Vec::from_iter(image.records::<Function>(Section::Functions));
        let get_name = |index: u32| image.symbol(all[index as usize].symbol).name;
        let list_instructions = |index: u32| {
            let Function { entry, len, .. } = all[index as usize];
            image.instructions(entry..entry + len)
        };
        let mut pending = Vec::new();
        for name in &self.functions {
            let count = pending.len();
            pending.extend((1..all.len() as u32).filter(|&index| get_name(index) == name));
            if pending.len() == count {
                return Err(NativeError(format!("the image has no function `{name}`")));
            }
        }
        if self.functions.is_empty() {
            // The top level runs once, so it repays its flash only if it has a loop.
            let has_loop =
                list_instructions(0).any(|(at, it)| it.target(at).is_some_and(|to| to <= at));
            pending.extend(u32::from(!has_loop)..all.len() as u32);
        }
        let mut selected = BTreeSet::new();
        while let Some(index) = pending.pop() {
            if selected.insert(index) {
                let calls = list_instructions(index).filter(|(_, it)| it.op == Op::Call);
                pending.extend(calls.map(|(_, call)| u32::from(call.c)));
            }
        }
        let (functions, skipped): (Vec<_>, Vec<_>) =
            selected.into_iter().partition(|&index| all[index as usize].len <= MAX_FUNCTION_WORDS);
        if functions.len() > MAX_FUNCTION_COUNT {
            let count = functions.len();
            return Err(NativeError(format!(
                "{count} functions exceed the limit of {MAX_FUNCTION_COUNT}: name some"
            )));
        }
        let describe =
            |index| if index == 0 { "the top level" } else { get_name(index) }.to_owned();
        Ok((functions, skipped.into_iter().map(describe).collect()))
    }
}

impl fmt::Debug for NativeCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeCompiler")
            .field("target", &self.target.triple)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for NativeImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function_count, code_size, stack_size, .. } = self;
        let plural = if *function_count == 1 { "" } else { "s" };
        write!(
            f,
            "{function_count} native function{plural}: {code_size} bytes of code, at most {stack_size} bytes of stack"
        )?;
        if !self.skipped_functions.is_empty() {
            write!(
                f,
                "; over {MAX_FUNCTION_WORDS} words, and left as bytecode: {}",
                self.skipped_functions.join(", ")
            )?;
        }
        Ok(())
    }
}

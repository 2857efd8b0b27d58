//! A file named on the command line, as an image.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{self, Path, PathBuf};

use crowny_compiler::editor::list_externs_paths;
use crowny_compiler::{Compilation, Compiler, wasm};
use hakmem_core::bytecode::{MAGIC, MAX_IMAGE_SIZE};
use hakmem_core::vm::Image;

use crate::failure::Failure;

/// The host functions that `crowny run` binds besides `print`.
pub const EXTERNS: &str = "
    extern fn args() -> [str];
    extern fn read_line() -> str;
    extern fn at_eof() -> bool;
    extern fn read_stdin() -> bytes;
    extern fn eprint(line: str);
    extern fn exit(status: int) -> !;
    extern fn now_us() -> int;
";

/// The file name that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

#[derive(clap::Args, Default)]
#[group(id = "compile-options")]
pub struct CompileOptions {
    /// A file of the host's `extern` declarations, in place of the command's own [default: the
    /// nearest externs.cy]
    #[arg(long, value_name = "FILE")]
    pub externs: Option<PathBuf>,
    /// Give a WebAssembly module exactly SIZE bytes of memory, whatever it declares
    #[arg(long, value_name = "SIZE", value_parser = parse_memory_size)]
    linear_memory: Option<u32>,
    /// Leave a WebAssembly module's read-only data in the image, and not in its memory
    #[arg(long)]
    rodata_in_place: bool,
    #[arg(skip)]
    pub strip: bool,
    #[arg(skip)]
    pub debug: bool,
    #[arg(skip)]
    pub includes_tests: bool,
}

fn parse_memory_size(text: &str) -> Result<u32, String> {
    crate::size::parse_size(text)?.try_into().or(Err("expected a size below 4G".into()))
}

/// The file of declarations that the language server also uses for the script at `script_path`.
fn find_externs(script_path: &Path) -> Option<PathBuf> {
    let script_path = path::absolute(script_path).ok()?;
    list_externs_paths(&script_path).find(|path| path.is_file()).filter(|path| *path != script_path)
}

pub fn print_warnings(compilation: &Compilation) {
    for warning in compilation.warnings() {
        // There is nowhere to report a failure to write to stderr.
        let _ = writeln!(anstream::stderr(), "{warning:#}\n");
    }
}

impl CompileOptions {
    /// Compiles the `source` that was read from `path`, and prints its warnings.
    fn compile_script(&self, path: &Path, source: &[u8]) -> Result<Compilation, Failure> {
        let compiler = self.create_compiler(path)?.name(path.to_string_lossy());
        let compiler = compiler.module_directory(path.parent().unwrap_or(path));
        let compilation = compiler.compile_detailed(source).map_err(Failure::Compile)?;
        print_warnings(&compilation);
        Ok(compilation)
    }

    fn create_translator(&self) -> wasm::Translator {
        let translator =
            wasm::Translator::new().strip(self.strip).rodata_in_place(self.rodata_in_place);
        self.linear_memory.map_or(translator, |size| translator.memory_size(size))
    }

    /// A compiler with the host's declarations for the script at `script_path`.
    pub fn create_compiler(&self, script_path: &Path) -> Result<Compiler, Failure> {
        let compiler =
            Compiler::new().strip(self.strip).debug(self.debug).tests(self.includes_tests);
        let Some(path) = &self.externs.clone().or_else(|| find_externs(script_path)) else {
            return Ok(compiler.externs(EXTERNS));
        };
        let text =
            read(path).and_then(|(bytes, _)| String::from_utf8(bytes).map_err(io::Error::other));
        Ok(compiler.externs(&text.map_err(|error| Failure::about(path, error))?))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Script,
    WebAssembly,
    Image,
}

pub struct Program<'p> {
    path: &'p Path,
    kind: FileKind,
    /// `None` unless the file is a script.
    compilation: Option<Compilation>,
    image: Vec<u8>,
}

impl<'p> Program<'p> {
    /// Reads an image, or compiles a script or a WebAssembly module.
    pub fn load(path: &'p Path, options: &CompileOptions) -> Result<Self, Failure> {
        let (bytes, kind) = read(path).map_err(|error| Failure::about(path, error))?;
        let (image, compilation) = match kind {
            FileKind::Image => (bytes, None),
            FileKind::WebAssembly => {
                let image = options.create_translator().translate(&bytes);
                (image.map_err(|error| Failure::about(path, error))?, None)
            }
            FileKind::Script => {
                let compilation = options.compile_script(path, &bytes)?;
                (compilation.image().to_vec(), Some(compilation))
            }
        };
        Ok(Self { path, kind, compilation, image })
    }

    pub fn kind(&self) -> FileKind {
        self.kind
    }

    pub fn compilation(&self) -> Option<&Compilation> {
        self.compilation.as_ref()
    }

    /// Verifies the image.
    pub fn image(&self) -> Result<Image<'_>, Failure> {
        Image::new(&self.image).map_err(|error| Failure::about(self.path, error))
    }

    /// Verifies the image, and returns its bytes in the current format version.
    pub fn upgrade_image(&self) -> Result<Cow<'_, [u8]>, Failure> {
        match self.image()?.upgrade() {
            Some(upgrade) => upgrade.to_vec().map(Cow::Owned),
            None => Ok(Cow::Borrowed(&self.image[..])),
        }
        .map_err(|error| Failure::about(self.path, error))
    }
}

/// Reads a file up to just past the limit for its kind, which it also returns.
pub fn read(path: &Path) -> io::Result<(Vec<u8>, FileKind)> {
    let mut file: Box<dyn Read> = match path == STANDARD_INPUT {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    let (kind, limit) = match path.extension().and_then(|extension| extension.to_str()) {
        _ if bytes == MAGIC => (FileKind::Image, MAX_IMAGE_SIZE),
        _ if bytes == wasm::MAGIC => (FileKind::WebAssembly, wasm::MAX_MODULE_SIZE),
        Some("cyb") => (FileKind::Image, MAX_IMAGE_SIZE),
        Some("wasm") => (FileKind::WebAssembly, wasm::MAX_MODULE_SIZE),
        _ => (FileKind::Script, crowny_compiler::MAX_SOURCE_SIZE),
    };
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok((bytes, kind))
}

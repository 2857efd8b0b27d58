//! The options of `crowny build` that add machine code to an image.

use crowny_compiler::{NativeCompiler, NativeError};

#[derive(clap::Args)]
#[group(id = "native")]
#[command(next_help_heading = "Native code")]
pub struct Options {
    /// Add machine code for this Rust target, through the C compiler that CC names or the usual one
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Compile only these functions, and those that they call
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "target")]
    functions: Vec<String>,
    /// The native stack that the code may use [default: 1024 on 32 bits, 4096 on 64]
    #[arg(long, value_name = "BYTES", requires = "target")]
    native_stack: Option<usize>,
    /// Let the device compare the code with the interpreter; larger and slower
    #[arg(long, requires = "target")]
    validate: bool,
}

impl Options {
    pub fn has_target(&self) -> bool {
        self.target.is_some()
    }

    /// Adds machine code to `image`, if there is a target, and reports its size on stderr.
    pub fn add_native_code(&self, image: &mut Vec<u8>) -> Result<(), NativeError> {
        let Some(triple) = &self.target else { return Ok(()) };
        let mut compiler =
            NativeCompiler::new(triple)?.functions(&self.functions).validate(self.validate);
        if let Some(size) = self.native_stack {
            compiler = compiler.max_stack_size(size);
        }
        let native = compiler.compile(image)?;
        eprintln!("{native}");
        *image = native.image;
        Ok(())
    }
}

//! The `crowny` command.

mod console;
mod dap;
mod failure;
mod format;
mod framing;
mod host;
mod invoke;
mod jit;
mod lsp;
mod native;
mod output;
mod profile;
mod program;
mod repl;
mod resources;
mod run;
mod size;
mod test;
mod wasi;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use hakmem_core::vm::Image;

use failure::Failure;
use program::{CompileOptions, FileKind, Program};

/// Runs, tests and compiles Crowny scripts.
#[derive(Parser)]
#[command(
    version,
    after_help = "A FILE of `-` is standard input.\n\nExit status: 0 for success, 1 for a trap, an exhausted budget or a failed test, \
                                 2 for a program, image or call that is refused."
)]
enum Command {
    /// Run a script (.cy), a WebAssembly module (.wasm) or an image (.cyb)
    Run(run::Options),
    /// Run the `#[test]` functions of scripts, each on new globals
    Test(test::Options),
    /// Evaluate declarations, statements and expressions at a prompt
    Repl(repl::Options),
    /// Compile a script or a WebAssembly module to an image
    Build {
        /// The script
        file: PathBuf,
        /// Where to write the image
        #[arg(short, long, value_name = "OUT.cyb")]
        output: PathBuf,
        /// Leave out the lines and inlined calls that only messages need
        #[arg(long)]
        strip: bool,
        /// Build for `crowny dap`, and for a VM that has the debugger's agent
        #[arg(long, conflicts_with_all = ["strip", "target"])]
        debug: bool,
        #[command(flatten)]
        options: CompileOptions,
        #[command(flatten)]
        native: native::Options,
    },
    /// Type-check scripts, or verify images, without running them
    Check {
        /// The scripts and images
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Report each function's worst-case stack in bytes, and whether it can allocate
        #[arg(long)]
        resources: bool,
        #[command(flatten)]
        options: CompileOptions,
    },
    /// Format scripts in place
    Fmt(format::Options),
    /// Run the language server on standard input and output
    Lsp(lsp::Options),
    /// Serve the Debug Adapter Protocol on standard input and output, for an editor
    Dap,
    /// Rewrite an image of an earlier format version in the current one
    Upgrade {
        /// The image
        file: PathBuf,
        /// Where to write the new image
        #[arg(short, long, value_name = "OUT.cyb")]
        output: PathBuf,
    },
    /// Print the bytecode beside its source lines
    Dis {
        /// The script or image
        file: PathBuf,
        #[command(flatten)]
        options: CompileOptions,
    },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(options) => run::run(options),
        Command::Test(options) => test::run(options),
        Command::Repl(options) => repl::run(options),
        Command::Build { file, output, strip, debug, mut options, native } => {
            (options.strip, options.debug) = (strip, debug);
            build(&file, &output, &options, &native)
        }
        Command::Check { files, resources, mut options } => {
            options.includes_tests = !resources;
            check_files(&files, resources, &options)
        }
        Command::Fmt(options) => format::format_files(options),
        Command::Lsp(options) => lsp::serve(options),
        Command::Dap => dap::run(),
        Command::Upgrade { file, output } => upgrade(&file, &output),
        Command::Dis { file, options } => disassemble(&file, &options),
    };
    outcome.map_or_else(Failure::report, |()| 0).into()
}

fn build(
    file: &Path,
    output: &Path,
    options: &CompileOptions,
    native: &native::Options,
) -> Result<(), Failure> {
    let program = Program::load(file, options)?;
    if program.kind() == FileKind::Image && !native.has_target() {
        return Err(Failure::about(file, "this is an image already"));
    }
    if options.debug && program.kind() != FileKind::Script {
        return Err(Failure::about(file, "--debug needs a script"));
    }
    if is_same_file(file, output) {
        return Err(Failure::about(output, OVERWRITES_SCRIPT));
    }
    let mut image = program.upgrade_image()?.to_vec();
    native.add_native_code(&mut image).map_err(|error| Failure::about(file, error))?;
    write_image(&image, output)
}

/// Checks every file, even after one is refused.
fn check_files(
    files: &[PathBuf],
    reports_resources: bool,
    options: &CompileOptions,
) -> Result<(), Failure> {
    let mut outcome = Ok(());
    for file in files {
        if reports_resources && files.len() > 1 {
            writeln!(io::stdout(), "{}:", file.display()).map_err(Failure::Output)?;
        }
        match check(file, reports_resources, options) {
            Ok(()) => {}
            Err(failure @ Failure::Output(_)) => return Err(failure),
            Err(failure) => outcome = Err(Failure::Exit(failure.report())),
        }
    }
    outcome
}

fn check(file: &Path, reports_resources: bool, options: &CompileOptions) -> Result<(), Failure> {
    let program = Program::load(file, options)?;
    let bytes = program.upgrade_image()?;
    if !reports_resources {
        return Ok(());
    }
    let image = Image::new(&bytes).map_err(|error| Failure::about(file, error))?;
    let mut out = BufWriter::new(io::stdout().lock());
    resources::write_report(image, &mut out).and_then(|()| out.flush()).map_err(Failure::Output)
}

fn upgrade(file: &Path, output: &Path) -> Result<(), Failure> {
    let program = Program::load(file, &CompileOptions::default())?;
    if program.kind() != FileKind::Image {
        return Err(Failure::about(file, "this is a script; use `crowny build`"));
    }
    // A failed write would destroy the only copy.
    if is_same_file(file, output) {
        return Err(Failure::about(output, "the output must be another file than the input"));
    }
    write_image(&program.upgrade_image()?, output)
}

const OVERWRITES_SCRIPT: &str = "the image would take the place of a script";

fn is_same_file(input: &Path, output: &Path) -> bool {
    output.canonicalize().is_ok_and(|output| input.canonicalize().ok() == Some(output))
}

fn write_image(image: &[u8], output: &Path) -> Result<(), Failure> {
    if output.extension().is_some_and(|extension| extension == "cy") {
        return Err(Failure::about(output, OVERWRITES_SCRIPT));
    }
    std::fs::write(output, image).map_err(|error| Failure::about(output, error))
}

fn disassemble(file: &Path, options: &CompileOptions) -> Result<(), Failure> {
    let program = Program::load(file, options)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match program.compilation() {
        Some(compilation) => write!(out, "{}", compilation.disassemble()),
        None => write!(out, "{}", crowny_compiler::disassemble(program.image()?, None)),
    };
    written.and_then(|()| out.flush()).map_err(Failure::Output)
}

//! `crowny test`.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::builder::styling::AnsiColor;
use crowny_compiler::{Compilation, TEST_FILE_SUFFIX};
use hakmem_core::vm::{Error, Function, Image, TrapKind, Vm};
use hakmem_std::Hakmem;

use crate::console::{Console, Sink};
use crate::failure::Failure;
use crate::host::{self, Budgets, HEAP};
use crate::program::{CompileOptions, Program};

/// The default budgets, which make an endless loop a failure.
const DEFAULT_FUEL: u64 = 1_000_000_000;
const DEFAULT_MEMORY: usize = 1 << 30;

#[derive(clap::Args)]
#[command(
    after_help = "The top level and each test get 1G of fuel and 1G of memory by default.\n\n\
                        NAME.test.cy, beside NAME.cy, holds more tests and the host's stubs."
)]
pub struct Options {
    /// The scripts
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Run only the tests whose names contain TEXT
    #[arg(short, long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// Require the filter to match the whole name
    #[arg(long, requires = "filter")]
    exact: bool,
    /// Print each test's output as it runs
    #[arg(long, alias = "nocapture")]
    no_capture: bool,
    #[command(flatten)]
    budgets: Budgets,
    #[command(flatten)]
    compile: CompileOptions,
}

/// Tests every file, even after one fails or is refused.
pub fn run(mut options: Options) -> Result<(), Failure> {
    options.compile.includes_tests = true;
    let (mut status, mut tested_files) = (0, HashSet::new());
    let files = options.files.iter().map(|file| find_test_file(file).unwrap_or(file.clone()));
    for file in files.filter(|file| tested_files.insert(file.clone())) {
        match test_file(&file, &options) {
            Ok(()) => {}
            // A closed pipe is quiet, but the tests that did not run have not passed.
            Err(failure @ Failure::Output(_)) => {
                return Err(Failure::Exit(failure.report().max(1)));
            }
            Err(failure) => status = status.max(failure.report()),
        }
    }
    if status == 0 { Ok(()) } else { Err(Failure::Exit(status)) }
}

/// The test file of `script`, if it has one.
fn find_test_file(script: &Path) -> Option<PathBuf> {
    let name = script.file_name()?.to_str()?.strip_suffix(".cy")?;
    let file = script.with_file_name(format!("{name}{TEST_FILE_SUFFIX}"));
    (file.is_file() && script.is_file()).then_some(file)
}

fn test_file(file: &Path, options: &Options) -> Result<(), Failure> {
    if file != "-" && file.extension().is_none() && !file.exists() {
        return Err(Failure::about(file, "no such file; to select tests by name, use `--filter`"));
    }
    let program = Program::load(file, &options.compile)?;
    let refuse = || Failure::about(file, "only a script has tests");
    let compilation = program.compilation().ok_or_else(refuse)?;
    let suite = Suite { file, compilation, image: program.image()?, options };
    match suite.run_tests().map_err(Failure::Output)? {
        0 => Ok(()),
        _ => Err(Failure::Exit(1)),
    }
}

struct Suite<'s> {
    file: &'s Path,
    compilation: &'s Compilation,
    image: Image<'s>,
    options: &'s Options,
}

/// The one VM of a file's tests. Loading a VM for each would take time for every other test too.
struct Runner<'s> {
    vm: Vm<'s, Hakmem, Console>,
    functions: HashMap<String, Function>,
}

impl<'s> Suite<'s> {
    /// Prints the report, and returns the number of failures.
    fn run_tests(&self) -> io::Result<usize> {
        let Options { filter, exact, no_capture, .. } = self.options;
        let is_selected =
            |name: &&String| if *exact { *name == filter } else { name.contains(filter) };
        let names = Vec::from_iter(self.compilation.tests().iter().filter(is_selected));
        let (start, mut out) = (Instant::now(), anstream::stdout());
        let plural = if names.len() == 1 { "" } else { "s" };
        writeln!(out, "\nrunning {} test{plural} in {}", names.len(), self.file.display())?;

        let (mut failures, mut runner) = (Vec::new(), self.load_runner());
        for name in &names {
            // The name comes first, so that it shows which test is slow.
            write!(out, "test {name} ...{}", if *no_capture { "\n" } else { " " })?;
            out.flush()?;
            let outcome = match &mut runner {
                Ok(runner) => self.run_test(runner, name),
                Err(error) => Err(self.describe_error(error.clone())),
            };
            writeln!(out, "{}", format_verdict(outcome.is_ok()))?;
            failures.extend(outcome.err().map(|report| (name, report)));
        }

        if !failures.is_empty() {
            writeln!(out, "\nfailures:")?;
            failures
                .iter()
                .try_for_each(|(name, report)| writeln!(out, "\n---- {name} ----\n{report}"))?;
            writeln!(out, "\nfailures:")?;
            failures.iter().try_for_each(|(name, _)| writeln!(out, "    {name}"))?;
        }
        writeln!(
            out,
            "\ntest result: {}. {} passed; {} failed; {} filtered out; finished in {:.2}s\n",
            format_verdict(failures.is_empty()),
            names.len() - failures.len(),
            failures.len(),
            self.compilation.tests().len() - names.len(),
            start.elapsed().as_secs_f64(),
        )?;
        Ok(failures.len())
    }

    fn create_console(&self) -> Console {
        let sink = if self.options.no_capture { Sink::Direct } else { Sink::new_capture() };
        Console::new(io::empty(), sink, u64::MAX)
    }

    fn load_runner(&self) -> Result<Runner<'s>, Error> {
        let Budgets { fuel, memory } = self.options.budgets;
        let builder = Vm::builder(self.image, &HEAP)
            .memory(memory.unwrap_or(DEFAULT_MEMORY))
            .fuel_per_call(fuel.unwrap_or(DEFAULT_FUEL));
        let vm =
            host::bind_functions(builder, self.create_console(), &[]).allow_unbound().load()?;
        let functions = vm.list_functions().map(|(info, it)| (info.name().into(), it)).collect();
        Ok(Runner { vm, functions })
    }

    /// Runs the top level and the test `name` on new globals. The error is its output and its cause.
    fn run_test(&self, Runner { vm, functions }: &mut Runner, name: &str) -> Result<(), String> {
        *vm.state_mut() = self.create_console();
        let outcome = vm.restart().and_then(|()| vm.run());
        let outcome = outcome.and_then(|()| vm.start_dynamic(functions[name], &[]));
        let cause = match outcome.and_then(|()| vm.resume_formatted()) {
            Ok(result) if result.starts_with("Err(") => {
                format!("error: the test returned {result}")
            }
            Ok(_) => return Ok(()),
            Err(error) => self.describe_error(error),
        };
        Err(vm.state_mut().take_captured_output() + &cause)
    }

    fn describe_error(&self, error: Error) -> String {
        let Error::Trap(trap) = error else { return format!("error: {error}") };
        let help = match trap.kind() {
            TrapKind::OutOfFuel => "\nhelp: `--fuel` sets the budget".into(),
            TrapKind::OutOfMemory => "\nhelp: `--memory` sets the budget".into(),
            TrapKind::Host if trap.message().is_some_and(|it| it.ends_with("is not bound")) => {
                let name = self.file.file_name().unwrap_or_default().to_string_lossy();
                let stem = name.trim_end_matches(TEST_FILE_SUFFIX).trim_end_matches(".cy");
                format!("\nhelp: to stub it, define that function in {stem}{TEST_FILE_SUFFIX}")
            }
            _ => String::new(),
        };
        format!("{:#}{help}", self.compilation.describe_trap(&trap))
    }
}

fn format_verdict(has_passed: bool) -> impl fmt::Display {
    let (color, text) =
        if has_passed { (AnsiColor::Green, "ok") } else { (AnsiColor::Red, "FAILED") };
    let style = color.on_default();
    fmt::from_fn(move |f| write!(f, "{style}{text}{style:#}"))
}

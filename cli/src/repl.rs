//! `crowny repl`.

use std::io::{self, IsTerminal, Write};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crowny_compiler::{CompiledEntry, Session, TEST_FILE_SUFFIX};
use hakmem_core::vm::{Error, Image, Vm};
use hakmem_std::Hakmem;
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use signal_hook::consts::SIGINT;

use crate::console::{Console, Sink};
use crate::failure::Failure;
use crate::host::{self, HEAP};
use crate::program::{self, CompileOptions, FileKind, STANDARD_INPUT};

/// The fuel between two checks for Ctrl-C.
const FUEL_SLICE: u64 = 100_000;

const MAX_INPUT_SIZE: u64 = 1 << 30;

/// In a piped entry over this size, an indented line is never the last. Otherwise reading a long
/// function would parse it once for each line.
const LONG_ENTRY_SIZE: usize = 4096;

#[derive(clap::Args)]
pub struct Options {
    /// A script to run as the first entry
    file: Option<PathBuf>,
    #[command(flatten)]
    compile: CompileOptions,
}

pub fn run(options: Options) -> Result<(), Failure> {
    let path = options.file.as_deref().unwrap_or(Path::new(STANDARD_INPUT));
    let directory = path.parent().unwrap_or(path);
    let compiler = options.compile.create_compiler(path)?.module_directory(directory);
    let mut repl = Repl::new(Session::new(compiler))?;
    if let Some(file) = &options.file {
        let name = file.to_string_lossy();
        let (bytes, kind) = program::read(file).map_err(|error| Failure::about(file, error))?;
        if kind != FileKind::Script || name.ends_with(TEST_FILE_SUFFIX) {
            return Err(Failure::about(file, "expected a script that is not a test file"));
        }
        repl.submit(&name, &bytes)?;
    }

    let mut editor = io::stdin().is_terminal().then(open_editor).transpose()?;
    for number in 1_u64.. {
        let entry = match &mut editor {
            Some(editor) => edit_entry(editor)?,
            None => read_entry(&mut repl.console)?,
        };
        let Some(entry) = entry else { break };
        repl.submit(&format!("<entry {number}>"), entry.as_bytes())?;
    }
    Ok(())
}

struct Repl {
    session: Session,
    /// The VM of the last entry that ran, which holds the globals.
    vm: Option<Vm<'static, Hakmem, Console>>,
    /// A VM has this while it runs, and otherwise a placeholder.
    console: Console,
    /// While this is set, SIGINT ends the process. Otherwise it sets `is_interrupted`.
    is_idle: Arc<AtomicBool>,
    is_interrupted: Arc<AtomicBool>,
}

impl Repl {
    fn new(session: Session) -> Result<Self, Failure> {
        let [is_idle, is_interrupted] = [true, false].map(|it| Arc::new(AtomicBool::new(it)));
        signal_hook::flag::register_conditional_default(SIGINT, is_idle.clone())
            .and_then(|_| signal_hook::flag::register(SIGINT, is_interrupted.clone()))
            .map_err(|error| Failure::Refused(format!("cannot handle SIGINT: {error}")))?;
        let console = Console::new(io::stdin(), Sink::Direct, MAX_INPUT_SIZE);
        Ok(Self { session, vm: None, console, is_idle, is_interrupted })
    }

    /// Evaluates an entry and reports its error. It fails only if the session must end.
    fn submit(&mut self, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.is_interrupted.store(false, Ordering::Relaxed);
        self.is_idle.store(false, Ordering::Relaxed);
        let outcome = self.evaluate(name, bytes);
        // At a terminal, a second Ctrl-C may arrive before the editor takes the keyboard back.
        self.is_idle.store(!io::stdin().is_terminal(), Ordering::Relaxed);
        self.console.finish().map_err(Failure::Output)?;
        if let Some(status) = self.console.exit_status {
            return Err(Failure::Exit(status));
        }
        _ = outcome.map_err(Failure::report);
        Ok(())
    }

    fn evaluate(&mut self, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        let entry = self.session.compile(name, bytes).map_err(Failure::Compile)?;
        program::print_warnings(&entry.compilation);
        let mut vm = self.load(&entry).map_err(|error| Failure::Stopped(error.to_string()))?;
        self.vm = None;

        mem::swap(vm.state_mut(), &mut self.console);
        let outcome = loop {
            vm.set_fuel(FUEL_SLICE);
            match vm.run() {
                Err(Error::OutOfFuel) if !self.is_interrupted.load(Ordering::Relaxed) => {}
                outcome => break outcome,
            }
        };
        vm.cancel();
        mem::swap(vm.state_mut(), &mut self.console);

        let outcome = outcome.map_err(|error| match error {
            Error::Trap(trap) => Failure::Trap(Box::new(entry.compilation.describe_trap(&trap))),
            Error::OutOfFuel => Failure::Stopped("interrupted".into()),
            error => Failure::Stopped(error.to_string()),
        });
        self.session.commit(entry, vm.count_defined_slots());
        self.vm = Some(vm);
        outcome
    }

    /// A VM for `entry`, with a copy of the globals.
    fn load(&mut self, entry: &CompiledEntry) -> Result<Vm<'static, Hakmem, Console>, Error> {
        let builder = Vm::builder_with_copy(Image::new(entry.compilation.image())?, &HEAP);
        let placeholder = Console::new(io::empty(), Sink::Direct, 0);
        let mut vm = host::bind_functions(builder, placeholder, &[]).allow_unbound().load()?;
        if let Some(previous) = &mut self.vm {
            vm.inherit_globals(previous, &entry.unused_slots)?;
        }
        Ok(vm)
    }
}

/// Reads lines from a pipe or a file until they form an entry. `None` is the end of the input.
fn read_entry(console: &mut Console) -> Result<Option<String>, Failure> {
    let mut entry = String::new();
    while !console.at_eof().map_err(Failure::Refused)? {
        let line = console.read_line().map_err(Failure::Refused)?;
        if entry.is_empty() && line.trim().is_empty() {
            continue;
        }
        entry.extend([if entry.is_empty() { "" } else { "\n" }, &line]);
        let may_end = entry.len() <= LONG_ENTRY_SIZE || line.starts_with(|c: char| c > ' ');
        if may_end && !Session::is_incomplete(&entry) {
            break;
        }
    }
    Ok(Some(entry).filter(|entry| !entry.is_empty()))
}

type Editor = rustyline::Editor<EntryValidator, MemHistory>;

fn describe_terminal_error(error: ReadlineError) -> Failure {
    Failure::Refused(format!("cannot read from the terminal: {error}"))
}

fn open_editor() -> Result<Editor, Failure> {
    // `PreferTerm` keeps the prompt out of a redirected standard output.
    let config = rustyline::Config::builder().behavior(rustyline::Behavior::PreferTerm).build();
    let mut editor =
        Editor::with_history(config, MemHistory::new()).map_err(describe_terminal_error)?;
    editor.set_helper(Some(EntryValidator));
    // There is nowhere to report a failure to write to stderr.
    let _ = writeln!(io::stderr(), "Crowny {}. Ctrl-D exits.", env!("CARGO_PKG_VERSION"));
    Ok(editor)
}

/// Lets the user edit an entry. `None` is Ctrl-D.
fn edit_entry(editor: &mut Editor) -> Result<Option<String>, Failure> {
    loop {
        match editor.readline(">> ") {
            Ok(entry) if entry.trim().is_empty() => {}
            Ok(entry) => {
                editor.add_history_entry(&entry).map_err(describe_terminal_error)?;
                return Ok(Some(entry));
            }
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) => return Ok(None),
            Err(error) => return Err(describe_terminal_error(error)),
        }
    }
}

/// Makes Enter start a new line while the entry is incomplete.
struct EntryValidator;

impl Validator for EntryValidator {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(match Session::is_incomplete(context.input()) {
            true => ValidationResult::Incomplete,
            false => ValidationResult::Valid(None),
        })
    }
}

impl rustyline::Helper for EntryValidator {}

impl rustyline::highlight::Highlighter for EntryValidator {}

impl rustyline::hint::Hinter for EntryValidator {
    type Hint = String;
}

impl rustyline::completion::Completer for EntryValidator {
    type Candidate = String;
}

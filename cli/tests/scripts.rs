//! Runs every script in `tests/scripts`, `examples/scripts` and `docs/reference/language.md`, in every mode
//! and on every engine.
//!
//! A script says in comments what it must do. A line of `// ---` starts another script.
//!
//! | comment | means |
//! | --- | --- |
//! | `// prints TEXT` | the next line of output; or a `.out` file beside the script has them all |
//! | `// traps: KIND in FUNCTION` | the script ends in this trap, on this line; a `(MESSAGE)` may follow `KIND` |
//! | `// caller N: FUNCTION` | frame N of that trap's backtrace is on this line |
//! | `// error: MESSAGE` | the compiler refuses this line |
//! | `// memory: BYTES` | the budget |
//! | `// NAME.cy` | as the first line: this is a module for the scripts below it |
//! | `// long` | too long a run to collect at every allocation |

use std::alloc::System;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crowny_compiler::Compiler;
use hakmem_core::jit::Status;
use hakmem_core::vm::{Error, Image, Vm};
use hakmem_std::jit::Engine;

/// A way to run a script. All of them must agree with its comments.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Plain,
    CollectingAlways,
    /// Suspended for lack of fuel again and again.
    InSlices,
}

/// Each mode starts with the interpreter, whose fuel the other engines must then match. They all
/// share one lowering, so the C compiler, which is slow, runs each script just once.
const RUNS: [(Mode, &[Engine]); 3] = [
    (Mode::Plain, &[Engine::Off, Engine::Native, Engine::Cc]),
    (Mode::CollectingAlways, &[Engine::Off, Engine::Native]),
    (Mode::InSlices, &[Engine::Off, Engine::Native]),
];

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    errors: Vec<String>,
    output: Vec<String>,
    /// The trap, then its callers.
    trap: Vec<String>,
}

struct Script {
    name: String,
    /// After blank lines, so that its line numbers are those of its file.
    source: String,
    expected: Outcome,
    memory: usize,
    is_long: bool,
    /// The name and the text of each module that it can declare.
    modules: Vec<(String, String)>,
}

impl Script {
    fn new(path: &Path, first_line: usize, lines: &[&str]) -> Self {
        let mut script = Self {
            name: format!("{}:{first_line}", path.display()),
            source: "\n".repeat(first_line - 1) + &lines.join("\n"),
            expected: Outcome::default(),
            memory: 64 << 20,
            is_long: false,
            modules: Vec::new(),
        };
        let mut callers = Vec::new();
        for (text, line) in lines.iter().zip(first_line..) {
            for comment in text.split("// ").skip(1).map(str::trim_end) {
                let expected = &mut script.expected;
                match comment.split_once(' ').unwrap_or((comment, "")) {
                    ("prints", text) => expected.output.push(text.to_owned()),
                    ("traps:", trap) => expected.trap.push(format!("{trap}, line {line}")),
                    ("caller", frame) => callers.push(format!("{frame}, line {line}")),
                    ("error:", message) => expected.errors.push(format!("{line}: {message}")),
                    ("memory:", bytes) => script.memory = bytes.parse().unwrap(),
                    ("long", "") => script.is_long = true,
                    _ => {}
                }
            }
        }
        callers.sort();
        script.expected.trap.extend(callers);
        if let Ok(output) = fs::read_to_string(path.with_extension("out")) {
            script.expected.output = output.lines().map(str::to_owned).collect();
            script.is_long = true;
        }
        script
    }

    /// What the script does, and the fuel that it spends.
    fn run(&self, mode: Mode, engine: Engine) -> (Outcome, i64) {
        let mut outcome = Outcome::default();
        let modules = self.modules.clone();
        let compiler = Compiler::new().modules(move |name| {
            Ok(modules.iter().find(|module| module.0 == name).ok_or(ErrorKind::NotFound)?.1.clone())
        });
        let bytes = match compiler.compile(&self.source) {
            Ok(bytes) => bytes,
            Err(error) => {
                let faults = error.diagnostics().iter();
                let line = |position: Option<(u32, u32)>| position.unwrap_or_default().0;
                outcome
                    .errors
                    .extend(faults.map(|f| format!("{}: {}", line(f.position()), f.message())));
                return (outcome, 0);
            }
        };
        let image = Image::new(&bytes).unwrap_or_else(|error| panic!("{}: {error}", self.name));
        let mut vm = Vm::builder(image, &System)
            .jit(engine.jit().eager().without_self_test())
            .memory(self.memory)
            .depth(100_000)
            .collect_always(mode == Mode::CollectingAlways)
            .bind("print", |text: &str| outcome.output.extend(text.split('\n').map(str::to_owned)))
            .bind("read_adc", |channel: i64| 100 * channel)
            .load()
            .unwrap_or_else(|error| panic!("{}: {error}", self.name));
        let (slice, mut spent) = (if mode == Mode::InSlices { 7 } else { 1 << 60 }, 0);
        let result = loop {
            vm.set_fuel(slice as u64);
            let result = vm.run();
            spent += slice - vm.fuel();
            if result != Err(Error::OutOfFuel) {
                break result;
            }
        };
        for region in vm.jit_report() {
            let is_fault = matches!(region.status, Status::Bailed(_) | Status::Failed(_));
            assert!(!is_fault, "{}, {mode:?}: {region}", self.name);
        }
        drop(vm);
        match result {
            Ok(()) => {}
            Err(Error::Trap(trap)) => {
                let has_message = self.expected.trap.first().is_some_and(|it| it.contains(" ("));
                outcome.trap.push(match trap.location() {
                    Some(frame) if !has_message => format!("{} in {frame}", trap.kind()),
                    _ => trap.to_string(),
                });
                // A script that names no caller says nothing about them.
                let callers = (0..).zip(trap.backtrace(image)).skip(1);
                let callers = callers.filter(|_| self.expected.trap.len() > 1);
                outcome.trap.extend(callers.map(|(depth, frame)| format!("{depth}: {frame}")));
            }
            Err(error) => panic!("{}: {error}", self.name),
        }
        (outcome, spent)
    }
}

/// The scripts in a file: the parts between `// ---` lines, or a page's `crowny` code blocks.
fn scripts_in(path: &Path) -> Vec<Script> {
    let text = fs::read_to_string(path).unwrap();
    let is_page = path.extension().is_some_and(|extension| extension == "md");
    let lines: Vec<_> = text.lines().collect();
    let (mut scripts, mut modules) = (Vec::new(), Vec::new());
    let mut start = 0;
    for part in lines.split(|line| line.starts_with("// ---") || line.starts_with("```")) {
        if !is_page || start > 0 && lines[start - 1] == "```crowny" {
            match part.first().and_then(|line| line.strip_prefix("// ")?.strip_suffix(".cy")) {
                Some(name) => modules.push((name.to_owned(), part.join("\n"))),
                None => scripts.push(Script {
                    modules: modules.clone(),
                    ..Script::new(path, start + 1, part)
                }),
            }
        }
        start += part.len() + 1;
    }
    scripts
}

fn files_in(path: PathBuf) -> Vec<PathBuf> {
    let Ok(folder) = fs::read_dir(&path) else { return vec![path] };
    let files = folder.map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "cy")).collect()
}

fn check(path: &str) {
    let files = files_in(Path::new(env!("CARGO_MANIFEST_DIR")).join(path));
    let scripts: Vec<_> = files.iter().flat_map(|file| scripts_in(file)).collect();
    assert!(!scripts.is_empty(), "no scripts in {path}");
    let mut failures = Vec::new();
    for script in scripts {
        let Script { name, expected, .. } = &script;
        assert_ne!(*expected, Outcome::default(), "{name} expects nothing");
        for (mode, engines) in RUNS.into_iter().take(if script.is_long { 1 } else { RUNS.len() }) {
            let mut interpreted = None;
            for &engine in engines {
                let (found, fuel) = script.run(mode, engine);
                let run = format!("{name}, {mode:?}, {engine:?}");
                if found != *expected {
                    failures.push(format!("{run}\n  expected {expected:?}\n     found {found:?}"));
                    break;
                }
                assert_eq!(fuel, *interpreted.get_or_insert(fuel), "the fuel of {run}");
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn language() {
    check("tests/scripts/language");
}

#[test]
fn library() {
    check("tests/scripts/library");
}

#[test]
fn traps() {
    check("tests/scripts/traps");
}

#[test]
fn errors() {
    check("tests/scripts/errors");
}

#[test]
fn optimiser() {
    check("tests/scripts/optimiser");
}

#[test]
fn short_example() {
    check("../examples/scripts/words.cy");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "takes a minute without --release")]
fn examples() {
    check("../examples/scripts");
}

#[test]
fn manual() {
    check("../docs/reference/language.md");
}

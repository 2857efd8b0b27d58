//! The targets over the compiler, the verifier and the engines.

mod allocator;
mod bindings;
mod boundary;
mod editor;
mod engine;
mod forgery;
mod host;
mod transcript;

use std::hint::black_box;

use crowny_compiler::{Compiler, disassemble};
use hakmem_core::bytecode::{MAGIC, seal};
use hakmem_core::vm::Image;

use crate::tally;
pub use boundary::boundary;
use crowny_generator::{Choices, MODULE};
use engine::Engine;
use host::Plan;

/// A generated script means the same with and without the optimiser, and on every engine.
pub fn programs(input: &[u8]) {
    let choices = &mut Choices::new(input);
    let (plan, optimise) = (Plan::new(choices), !choices.one_in(5));
    let engines = Engine::compiling(choices);
    let source = crowny_generator::generate(choices);
    let _shown = ShownOnPanic(format!("{source}\n{plan:?}\noptimised: {optimise}"));
    let bytes = compile(source.as_bytes(), optimise).unwrap_or_else(|error| panic!("{error}"));
    compare(source.as_bytes(), &bytes, optimise, &plan, &engines);
    // This takes several compilations, and the target is mainly for the engines.
    if input.len().is_multiple_of(4) {
        editor::check_script(&source, input);
    }
}

/// Any text is refused with a message, or compiles to an image that the verifier accepts and that
/// means the same without the optimiser, and after formatting.
pub fn source(input: &[u8]) {
    if let Ok(script) = str::from_utf8(input) {
        editor::check_script(script, input);
    }
    match compile(input, true) {
        Ok(bytes) => {
            tally::count("sources", "compiled", 1);
            black_box(disassemble(verified(&bytes), Some(input)).to_string());
            compare(input, &bytes, true, &Plan::BRIEF, &[]);
        }
        Err(error) => {
            tally::count("sources", "refused", 1);
            assert!(!error.to_string().is_empty());
        }
    }
}

/// Whatever the verifier accepts runs within its budgets and its own memory.
///
/// The engines need not agree: a forged image can read slots that it never wrote.
pub fn image(input: &[u8]) {
    let choices = &mut Choices::new(input);
    let plan = Plan { fuel: Plan::BRIEF.fuel, ..Plan::new(choices) };
    let native = Engine::native(choices);
    let mut bytes =
        if input.starts_with(&MAGIC) { input.to_vec() } else { forgery::forge(choices) };
    seal(&mut bytes);
    // Exactly as long as the image, so that the sanitizer sees a read past its end.
    let bytes = bytes.into_boxed_slice();
    let Ok(image) = Image::new(&bytes) else { return };
    let _shown = ShownOnPanic(format!("{plan:?}"));
    if choices.one_in(16) {
        black_box(disassemble(image, None).to_string());
    }
    // The host finds functions to call only in an image of the current version.
    let upgraded = image.upgrade().and_then(|upgrade| upgrade.to_vec().ok());
    for engine in [Engine::INTERPRETER, native] {
        let image = upgraded.as_deref().filter(|_| engine.compiles()).map_or(image, verified);
        host::run(image, &plan, engine);
    }
}

fn compile(source: &[u8], optimise: bool) -> Result<Vec<u8>, crowny_compiler::Error> {
    Compiler::new()
        .externs(host::EXTERNS)
        .modules(|_| Ok(MODULE))
        .optimise(optimise)
        .compile(source)
}

fn verified(bytes: &[u8]) -> Image<'_> {
    Image::new(bytes).expect("the verifier accepts what the compiler writes")
}

/// Runs `bytes`, which are `source` compiled one way, against the other way and on `engines`.
fn compare(source: &[u8], bytes: &[u8], optimised: bool, plan: &Plan, engines: &[Engine]) {
    let interpreted = host::run(verified(bytes), plan, Engine::INTERPRETER);
    let other = compile(source, !optimised).expect("the optimiser does not decide what compiles");
    let reference = host::run(verified(&other), &plan.roomy(), Engine::INTERPRETER);
    interpreted.assert_same_meaning(&reference);
    for &engine in engines {
        interpreted.assert_identical(&host::run(verified(bytes), plan, engine), engine);
    }
}

/// What a reader needs beside the message of a panic.
struct ShownOnPanic(String);

impl Drop for ShownOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0);
        }
    }
}

//! An optimised random script must behave on the VM exactly as a tree-walking evaluator runs it.
//!
//! `CROWNY_SCRIPTS=100000 cargo test --release -p crowny-compiler differential` tries more.

mod comparison;
mod evaluator;
mod intrinsics;
mod methods;
mod object;

use std::sync::Arc;

use bumpalo::Bump;
use crowny_generator::{Choices, FIRST_GLOBAL, MODULE};
use hakmem_core::bytecode::{OUTPUT_IMPORT, STOP_POINT_IMPORT};
use hakmem_core::vm::{Error, Image, Vm};

use crate::compiler::Compiler;
use crate::module_provider::Modules;
use crate::source::Source;
use evaluator::{FRAMES, Outcome};

fn run_on_vm(script: &str, is_debug_build: bool) -> Outcome {
    let bytes = Compiler::new()
        .debug(is_debug_build)
        .modules(|_| Ok(MODULE))
        .compile(script)
        .unwrap_or_else(|error| panic!("{script}\n{error}"));
    let image = Image::new(&bytes).unwrap_or_else(|error| panic!("{script}\n{error}"));
    let mut output = Vec::new();
    let mut vm = Vm::builder(image, &std::alloc::System)
        .memory(64 << 20)
        .depth(10_000)
        .bind("print", |line: &str| output.push(line.to_owned()))
        .bind(STOP_POINT_IMPORT, || ())
        .bind(OUTPUT_IMPORT, |_: &str| ())
        .load()
        .unwrap();
    vm.set_fuel(100_000_000);
    let trap = vm.run().err().map(|error| match error {
        Error::Trap(trap) => {
            (trap.kind(), trap.backtrace(image).filter_map(|f| f.line).take(FRAMES).collect())
        }
        other => panic!("{script}\n{other}"),
    });
    let global = vm.global(FIRST_GLOBAL).ok();
    drop(vm);
    Outcome { output, trap, global }
}

/// `None` if the script runs for too long.
fn run_on_evaluator(script: &str) -> Option<Outcome> {
    let (arena, compiler) = (Bump::new(), Compiler::new());
    let mut source = Source::default();
    let modules = Modules::Callback(Arc::new(|_| Ok(MODULE.into())));
    let checked = compiler.check_program(script.as_bytes(), &modules, &mut source, &arena);
    let (program, _) = checked.unwrap_or_else(|problems| {
        panic!("{script}\n{}", crate::diagnostic::Error::new(problems, &source, "script"))
    });
    evaluator::run(&program, &source, &arena)
}

/// Script functions in place of the externs that generated scripts call.
const EXTERNS: &str = r#"
fn mix(a: int, x: float, b: bool) -> int { print(f"{a} {x} {b}"); a >> 1 }
fn wait(a: int) -> int { a }
fn fail(a: int) -> int { assert(a % 4 != 1); a }
fn name(a: int) -> str { f"n{a % 5}" }
fn sum(items: [int]) -> int { for item in items { print(item); } items.len() }
fn scramble(buffer: bytes, key: int) {
    for i in 0..buffer.len() { buffer[i] ^= key & 255; print(buffer[i]); }
}
fn wide(a: int, b: int, c: int, d: int, e: int, f: int,
        g: int, h: int, i: int, j: int, k: int, l: int) -> int {
    print(f"{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} {k}");
    l
}
"#;

/// A random script whose top level calls an entry point and prints the globals.
fn generate_script(seed: u64) -> String {
    let mut input = [0; 4096];
    fastrand::Rng::with_seed(seed).fill(&mut input);
    let choices = &mut Choices::new(&input);
    let (a, b) = (choices.integer(), choices.integer());
    let script = crowny_generator::generate(choices);
    format!("{script}print(entry0({a:#x}, {b:#x}, bytes(16)));\ndump();\n{EXTERNS}")
}

fn compare_scripts() {
    let count = std::env::var("CROWNY_SCRIPTS").map_or(400, |count| count.parse().unwrap());
    let (mut finished, mut trapped) = (0, 0);
    for seed in 0..count {
        let script = generate_script(seed);
        let Some(expected) = run_on_evaluator(&script) else { continue };
        assert_eq!(run_on_vm(&script, false), expected, "seed {seed}:\n{script}");
        if seed % 4 == 0 {
            assert_eq!(run_on_vm(&script, true), expected, "debug build, seed {seed}:\n{script}");
        }
        *if expected.trap.is_some() { &mut trapped } else { &mut finished } += 1;
    }
    println!("{finished} finished, {trapped} trapped");
    assert!(finished > count / 5 && trapped > count / 10);
}

#[test]
fn optimised_code_matches_the_evaluator() {
    // The evaluator recurses once for each level of the tree and each call.
    let thread = std::thread::Builder::new().stack_size(256 << 20);
    thread.spawn(compare_scripts).unwrap().join().unwrap();
}

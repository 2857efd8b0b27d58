//! The back end that `CROWNY_JIT` names, with its compile time and its code's run time kept apart.

use std::time::{Duration, Instant};

use crowny_compiler::Compiler;
use hakmem_core::jit::{Jit, Report, Status};
use hakmem_core::vm::{Image, Vm};
use hakmem_std::Hakmem;
use hakmem_std::jit::Engine;

#[global_allocator]
static HEAP: Hakmem = Hakmem;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The JIT's default, which `eager` would lower to 1.
const HOT: u64 = 10_000;

/// Runs a script to its end, and returns how long that took and what became of its hot regions.
fn run(image: &[u8], size: usize, jit: Jit) -> Result<(Duration, Vec<Report>)> {
    let mut vm = Vm::builder(Image::new(image)?, &HEAP)
        .jit(jit.eager().hot_at(HOT))
        .bind("args", || vec![size.to_string()])
        .bind("print", |line: &str| println!("{line}"))
        .load()?;
    vm.set_fuel(1 << 50);
    let start = Instant::now();
    vm.run()?;
    let (elapsed, regions) = (start.elapsed(), vm.jit_report());
    match regions.iter().find(|it| matches!(it.status, Status::Bailed(_) | Status::Failed(_))) {
        Some(region) => Err(region.to_string().into()),
        None => Ok((elapsed, regions)),
    }
}

fn main() -> Result<()> {
    let (task, n) = probe::arguments::<usize>();
    let source = std::fs::read(probe::subject())?;
    let image = Compiler::new().externs("extern fn args() -> [str];").compile(source)?;
    let jit = || Engine::from_env().jit();
    let (elapsed, mut regions) = run(&image, n, jit())?;
    let compile_time = |regions: &[Report]| -> Duration {
        regions.iter().filter_map(|region| region.compile_time).sum()
    };
    match task.as_str() {
        "run" => probe::report("ms", (elapsed - compile_time(&regions)).as_secs_f64() * 1e3),
        // The same region again, in a process that has compiled before.
        "recompile" => (_, regions) = run(&image, n, jit().without_self_test())?,
        _ => return Err(format!("no task is named {task}").into()),
    }
    probe::report("compile", compile_time(&regions).as_secs_f64() * 1e6);
    probe::report("instructions", regions.iter().map(|region| region.instructions as f64).sum());
    Ok(())
}

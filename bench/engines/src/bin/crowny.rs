//! Crowny on `Hakmem`, with fuel on.

use std::sync::Mutex;

use crowny_compiler::compile;
use engines::Pauses;
use hakmem_core::jit::SharedJit;
use hakmem_core::vm::{Image, Vm};
use hakmem_std::Hakmem;
use hakmem_std::jit::Engine;

#[global_allocator]
static HEAP: Hakmem = Hakmem;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const EMBEDDED: &str = include_str!("../../../scripts/crowny/embedded.cy");
const FUNCTION: &str = "fn NAME(level: int, limit: int) -> int {
    let mut total = 0;
    for i in 0..limit { if i % 3 == 0 { total += level * i; } else { total -= 1; } }
    total
}
";

fn load(image: &[u8]) -> Result<()> {
    Ok(Vm::builder(Image::new(image)?, &HEAP).load()?.run()?)
}

/// Loads `vm_count` VMs of one rule and calls them in turn, `call_count` times in all.
fn time_many_vms(vm_count: usize, call_count: usize, shares_jit: bool) -> Result<i64> {
    let bytes = compile(FUNCTION)?;
    let image = Image::new(&bytes)?;
    let shared_jit = SharedJit::new(image, 1, || Engine::Native.jit());
    let load_vm = |_| {
        let builder = Vm::builder(image, &HEAP).fuel_per_call(1 << 20);
        let mut vm = match shares_jit {
            true => builder.shared_jit(&shared_jit).load()?,
            false => builder.jit(Engine::Native.jit()).load()?,
        };
        vm.run()?;
        Ok(vm)
    };
    probe::time(call_count, || {
        let mut vms = (0..vm_count).map(load_vm).collect::<Result<Vec<_>>>()?;
        let call = |index: usize| vms[index % vm_count].call::<i64>("NAME", (index % 100, 500));
        Ok((0..call_count).map(call).sum::<std::result::Result<i64, _>>()?)
    })
}

fn main() -> Result<()> {
    let (task, n) = probe::arguments::<i64>();
    let image = compile(EMBEDDED)?;
    let pauses = Mutex::new(Pauses::default());
    let pauses = || pauses.lock().expect("nothing panics");
    let mut vm = Vm::builder(Image::new(&image)?, &HEAP)
        .bind("host_add", |a: i64, b: i64| a.wrapping_add(b))
        .bind("tick", || pauses().tick())
        .load()?;
    vm.set_fuel(1 << 50);
    vm.run()?;
    match task.as_str() {
        "host-to-script" => {
            let add = vm.function("script_add")?;
            engines::time_calls(n, |a, b| vm.call(add, (a, b)).expect("the call succeeds"));
        }
        "script-to-host" => {
            println!("{}", probe::time(n as usize, || vm.call::<i64>("call_host", (n,)))?);
        }
        "one-vm" => println!("{}", time_many_vms(1, n as usize, false)?),
        "shared-jit" => println!("{}", time_many_vms(1000, n as usize, true)?),
        "separate-jits" => println!("{}", time_many_vms(1000, n as usize, false)?),
        "compile" => {
            let source = engines::long_program(FUNCTION, n);
            let compiled = || compile(&source).expect("the program compiles");
            engines::time_loads(|| load(&compiled()).expect("the image loads"));
        }
        "load" => {
            let image = compile(engines::long_program(FUNCTION, n))?;
            engines::time_loads(|| load(&image).expect("the image loads"));
        }
        "pause" => {
            vm.call::<()>("keep", (n,))?;
            vm.collect();
            let live_bytes = vm.memory_used();
            vm.call::<()>("litter", (n,))?;
            pauses().report(live_bytes as f64);
        }
        _ => return Err(format!("no task is named {task}").into()),
    }
    Ok(())
}

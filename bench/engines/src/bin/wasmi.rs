//! wasmi with fuel on, running a module of `bench/modules` or one compiled from the C programs.

use wasmi::{Config, Engine, Linker, Module, Store};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (task, n) = probe::arguments::<i64>();
    let engine = Engine::new(Config::default().consume_fuel(true));
    let module = Module::new(&engine, std::fs::read(probe::subject())?)?;
    let mut store = Store::new(&engine, ());
    store.set_fuel(u64::MAX)?;
    let mut linker = Linker::new(&engine);
    linker.func_wrap("host", "print", |value: i64| println!("{value}"))?;
    linker.func_wrap("host", "host_add", |a: i64, b: i64| a.wrapping_add(b))?;
    let instance = linker.instantiate_and_start(&mut store, &module)?;
    if task == "checksum" {
        let run = instance.get_typed_func::<i32, i32>(&store, "run")?;
        println!("{}", run.call(&mut store, n.try_into()?)?);
        return Ok(());
    }
    let run = instance.get_typed_func::<i64, ()>(&store, "run")?;
    match task.as_str() {
        "run" => run.call(&mut store, n)?,
        "host-to-script" => {
            let add = instance.get_typed_func::<(i64, i64), i64>(&store, "script_add")?;
            engines::time_calls(n, |a, b| add.call(&mut store, (a, b)).expect("the call succeeds"));
        }
        "script-to-host" => probe::time(n as usize, || run.call(&mut store, n))?,
        _ => return Err(format!("no task is named {task}").into()),
    }
    Ok(())
}

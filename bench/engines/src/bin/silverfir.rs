//! Silverfir's interpreter, which has no fuel, running a module of `bench/modules`.

use sf_nano_core::{Config, Engine, Instance, Value};

fn main() {
    let (_, round_count) = probe::arguments::<i32>();
    let module = std::fs::read(probe::subject()).expect("the module is readable");
    let engine = Engine::new(Config::new()).expect("the default configuration is valid");
    let mut instance = Instance::new(&engine, &module, &[]).expect("the module is valid");
    let run = instance.get_func("run").expect("the module exports `run`");
    let mut results = [Value::I32(0)];
    instance.call(&run, &[Value::I32(round_count)], &mut results).expect("the call succeeds");
    let [Value::I32(checksum)] = results else { panic!("`run` returned {results:?}") };
    println!("{checksum}");
}

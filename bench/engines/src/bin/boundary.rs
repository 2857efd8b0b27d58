//! Crowny's derived structs and host types, on `Hakmem`, with fuel on.

use hakmem_core::vm::{HostType, Image, Value, Vm};
use hakmem_std::Hakmem;

#[derive(Value, Default)]
struct Point {
    x: i64,
    y: i64,
    z: i64,
}

#[derive(HostType)]
struct Counter(i64);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (task, n) = probe::arguments::<i64>();
    let image = crowny_compiler::compile(include_str!("../../../scripts/crowny/boundary.cy"))?;
    let mut vm = Vm::builder(Image::new(&image)?, &Hakmem)
        .bind("Counter::new", || Counter(0))
        .bind("Counter::add", |counter: &mut Counter, amount: i64| {
            counter.0 = counter.0.wrapping_add(amount);
            counter.0
        })
        .load()?;
    vm.set_fuel(1 << 50);
    vm.run()?;
    let answer = match task.as_str() {
        "struct-round-trip" => {
            let rotate = vm.function("rotate")?;
            let cross = |point: Point, _| vm.call(rotate, (point,));
            probe::time(n as usize, || (0..n).try_fold(Point::default(), cross))?.x
        }
        "host-method" => probe::time(n as usize, || vm.call("call_method", (n,)))?,
        _ => return Err(format!("no task is named {task}").into()),
    };
    println!("{answer}");
    Ok(())
}

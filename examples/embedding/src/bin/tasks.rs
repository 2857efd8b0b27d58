//! Three scripts share one thread under an async executor. One never ends, and still cannot keep
//! the other two from talking over a channel.

use futures_channel::mpsc;
use futures_util::{StreamExt, future};
use hakmem_core::vm::{Builder, Error, Image, Vm};
use std::alloc::System;
use std::task::{Context, Waker};

const FUEL_PER_POLL: u64 = 1_000;

fn script(name: &'static str, source: &str) -> Builder<'static, System> {
    let bytes = crowny_compiler::compile(source).expect("the scripts below compile");
    let image = Image::new(&bytes).expect("the compiler writes valid images");
    Vm::builder_with_copy(image, &System)
        .bind("print", move |line: &str| println!("{name}: {line}"))
}

fn main() -> Result<(), Error> {
    let (sender, mut receiver) = mpsc::unbounded();

    let mut hog = script("hog", "loop {}").load()?;
    hog.set_fuel(1_000_000);

    let mut producer =
        script("producer", "extern fn send(n: int); for n in 1..=3 { send(n * n); }")
            .bind("send", move |n: i64| sender.unbounded_send(n).map_err(|_| "nobody is listening"))
            .load()?;

    let mut consumer =
        script("consumer", "extern fn receive() -> int; for _ in 0..3 { print(receive()); }")
            .bind("receive", move |waker: &Waker| {
                let next = receiver.poll_next_unpin(&mut Context::from_waker(waker));
                next.map(|number| number.ok_or("nobody is sending"))
            })
            .load()?;

    let tasks = [("hog", &mut hog), ("consumer", &mut consumer), ("producer", &mut producer)];
    futures_executor::block_on(future::join_all(tasks.map(async |(name, vm)| {
        match vm.finish(FUEL_PER_POLL).await {
            Ok(()) => println!("{name} finished"),
            Err(error) => println!("{name} stopped: {error}"),
        }
    })));
    Ok(())
}

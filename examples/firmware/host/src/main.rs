//! Prints what the scripts of the image named on the command line must print.

use std::alloc::System;

use hakmem_core::vm::Error;

fn main() -> Result<(), Error> {
    let log: kernel::Log = |line| println!("script: {line}");
    match std::env::args().nth(1).as_deref() {
        Some("guests") => return guests::run(&System, log),
        Some("kernel") => kernel::run(&System, log).and_then(|()| guests::run(&System, log))?,
        Some("sensor") => sensor::run(&System, log)?,
        _ => panic!("name an image: guests, kernel or sensor"),
    }
    checks::tour::run(&System, |line| println!("script: {line}"))
}

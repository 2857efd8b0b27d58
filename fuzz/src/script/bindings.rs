//! The host functions that generated scripts call. `examples/firmware/native` includes this file, so
//! it must not need `std`.

extern crate alloc;

use alloc::{format, string::String};
use core::alloc::GlobalAlloc;
use core::task::Poll;

use hakmem_core::vm::{Builder, Text};

/// Binds `print` and the generator's `EXTERNS`. Each passes its visible effect to `record`.
pub fn bind_externs<'a, A: GlobalAlloc>(
    builder: Builder<'a, A>,
    record: &'a (dyn Fn(String) + Sync),
) -> Builder<'a, A> {
    let mut is_ready = false;
    builder
        .bind("print", |line: &str| record(checked(line).into()))
        .bind("mix", |a: i64, x: f64, b: bool| (record(format!("mix {a} {x} {b}")), a >> 1).1)
        .bind("wait", move |a: i64| {
            is_ready = !is_ready;
            if is_ready { Poll::Ready(a) } else { Poll::Pending }
        })
        .bind("fail", |a: u32| if a % 4 == 1 { Err("as requested") } else { Ok(a) })
        .bind("name", |a: i64| Text(format!("n{}", a % 5)))
        .bind("sum", |items: &[i64]| (record(format!("sum {items:?}")), items.len()).1)
        .bind("scramble", |buffer: &mut [u8], key: i64| {
            buffer.iter_mut().for_each(|byte| *byte ^= key as u8);
            record(format!("scramble {buffer:x?}"));
        })
        .bind("wide", |a, b, c, d, e, f, g, h, i, j, k, l| {
            let all: [i64; 12] = [a, b, c, d, e, f, g, h, i, j, k, l];
            all.into_iter().fold(0, |hash: i64, next| hash.rotate_left(5) ^ next) % 1000
        })
}

/// A `&str` that is not UTF-8 would be undefined behaviour that no sanitizer sees.
pub fn checked(text: &str) -> &str {
    str::from_utf8(core::hint::black_box(text.as_bytes())).expect("a script's strings are UTF-8")
}

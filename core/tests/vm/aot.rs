//! Native code in an image, for the host's own target. `cargo xtask aot` covers the boards.

use crowny_compiler::{NativeCompiler, NativeImage, compile};
use hakmem_core::aot::Fallback;
use hakmem_core::bytecode::{Section, seal};
use hakmem_core::vm::{Builder, Error, Image, Vm};
use std::alloc::System;

const TARGET: &str = env!("HAKMEM_TARGET");

const SCRIPT: &str = "
    const WEIGHTS: [i32] = [3, -1, 4, 1, -5];
    struct Node { value: int, next: Node? }
    let mut head: Node? = none;
    fn fib(n: int) -> int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
    fn descend(n: int) -> int { if n == 0 { 0 } else { descend(n - 1) * 3 % 1009 + n } }
    fn weigh(n: int) -> int {
        let mut sum = 0.5;
        for i in 0..n { sum += (WEIGHTS[i % 6] as float) / 3.0; }
        sum as int
    }
    fn link(n: int) -> int {
        for i in 0..n { head = Node { value: f\"{i}\".len(), next: if i % 50 == 0 { none } else { head } }; }
        let mut sum = 0;
        let mut node = head;
        while node != none { sum += node.value; node = node.next; }
        sum
    }
    fn nest(n: int) -> int {
        let text = f\"{n}\".repeat(400);
        if n == 0 { link(2000) } else { nest(n - 1) + text.len() }
    }
    fn answer(n: int) -> int { let mut sum = 0; for i in 0..n { sum += 0x5EED_1234 ^ i; } sum }
";

fn compile_natively(configure: impl FnOnce(NativeCompiler) -> NativeCompiler) -> NativeImage {
    let compiler = configure(NativeCompiler::new(TARGET).unwrap());
    compiler.compile(&compile(SCRIPT).unwrap()).unwrap()
}

/// Leaks an executable copy of `bytes`, at `offset` from the start of a page.
fn map_image(bytes: &[u8], offset: usize) -> Image<'static> {
    let (len, flags) = (offset + bytes.len(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, has room for the bytes, and is never unmapped.
    unsafe {
        let start =
            libc::mmap(std::ptr::null_mut(), len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        assert_ne!(start, libc::MAP_FAILED);
        let copy = start.cast::<u8>().add(offset);
        copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        assert_eq!(libc::mprotect(start, len, libc::PROT_READ | libc::PROT_EXEC), 0);
        Image::new(std::slice::from_raw_parts(copy, bytes.len())).unwrap()
    }
}

fn build_trusting(image: Image<'static>) -> Builder<'static, System> {
    // SAFETY: every image is the compiler's, or has one constant changed, and is executable.
    unsafe { Vm::builder(image, &System).trust_native_code() }
}

/// The outcome, fuel and memory after each slice of each call.
fn record_calls(builder: Builder<'_, System>, slice: u64) -> (Vec<String>, Result<(), Fallback>) {
    let (mut vm, mut events) = (builder.depth(300).load().unwrap(), Vec::new());
    vm.run().unwrap();
    let calls = [
        ("fib", 12),
        ("descend", 250),
        ("descend", 400),
        ("weigh", 5),
        ("weigh", 6),
        ("link", 3000),
        ("nest", 30),
        ("answer", 9),
    ];
    for (name, argument) in calls {
        vm.set_fuel(slice);
        let mut outcome = vm.call::<i64>(name, (argument,));
        while outcome == Err(Error::OutOfFuel) {
            events.push(format!("fuel {}, memory {}", vm.fuel(), vm.memory_used()));
            vm.set_fuel(slice);
            outcome = vm.resume();
        }
        events.push(format!("{outcome:?}, fuel {}", vm.fuel()));
    }
    (events, vm.check_native_code())
}

#[test]
fn native_code_matches_the_interpreter_after_every_slice() {
    let all = compile_natively(|compiler| compiler.max_stack_size(1000));
    let some = compile_natively(|compiler| compiler.functions(["fib", "link"]));
    assert_eq!(some.function_count, 2);
    assert!(all.function_count >= 6);
    assert!((1..=1000).contains(&all.stack_size));
    for image in [all, some].map(|native| map_image(&native.image, 0)) {
        for slice in [1, 29, 1 << 40] {
            let (expected, status) = record_calls(Vm::builder(image, &System), slice);
            assert_eq!(status, Err(Fallback::NotTrusted));
            assert_eq!(record_calls(build_trusting(image), slice), (expected, Ok(())));
            let expected = record_calls(Vm::builder(image, &System).collection_step(4), slice).0;
            assert_eq!(record_calls(build_trusting(image).collection_step(4), slice).0, expected);
        }
    }
}

/// The machine code's copy of a constant is changed, so the result shows which engine ran.
#[test]
#[cfg(target_arch = "x86_64")]
fn validation_finds_wrong_code_and_keeps_the_interpreters_result() {
    let mut bytes = compile_natively(|compiler| compiler.validate(true)).image;
    let (expected, _) = record_calls(Vm::builder(map_image(&bytes, 0), &System), 1 << 40);
    let validating = build_trusting(map_image(&bytes, 0)).validate_native_code();
    assert_eq!(record_calls(validating, 1 << 40), (expected.clone(), Ok(())));

    let section = Image::new(&bytes).unwrap().section(Section::Native);
    let start = section.as_ptr().addr() - bytes.as_ptr().addr();
    for index in start..start + section.len() - 4 {
        if bytes[index..index + 4] == 0x5EED_1234_u32.to_le_bytes() {
            bytes[index + 2] ^= 1;
        }
    }
    seal(&mut bytes);
    let image = map_image(&bytes, 0);
    assert_ne!(record_calls(build_trusting(image), 1 << 40).0, expected);
    let validating = build_trusting(image).validate_native_code();
    assert_eq!(record_calls(validating, 1 << 40), (expected, Err(Fallback::Mismatch)));
}

#[test]
fn the_bytecode_runs_where_the_code_cannot() {
    let bytes = compile_natively(|compiler| compiler.functions(["fib"])).image;
    let (expected, _) = record_calls(Vm::builder(map_image(&bytes, 0), &System), 1 << 40);
    let start = Image::new(&bytes).unwrap().section(Section::Native).as_ptr().addr()
        - bytes.as_ptr().addr();
    let change_byte = |index: usize| {
        let mut bytes = bytes.clone();
        bytes[start + index] ^= 1;
        seal(&mut bytes);
        map_image(&bytes, 0)
    };
    for (builder, fallback) in [
        (build_trusting(map_image(&compile(SCRIPT).unwrap(), 0)), Fallback::NoNativeCode),
        (build_trusting(change_byte(0)), Fallback::OtherTarget),
        (build_trusting(change_byte(4)), Fallback::OtherRuntime),
        (build_trusting(map_image(&bytes, 4)), Fallback::Misaligned),
        (
            build_trusting(map_image(&bytes, 0)).validate_native_code(),
            Fallback::NotBuiltForValidation,
        ),
    ] {
        assert_eq!(record_calls(builder, 1 << 40), (expected.clone(), Err(fallback)));
    }
}

#[test]
fn errors_name_their_cause() {
    let compiler = || NativeCompiler::new(TARGET).unwrap();
    let get_message = |compiler: NativeCompiler| {
        compiler
            .compile(&compile("fn f(n: int) -> int { f(n) + 1 }").unwrap())
            .unwrap_err()
            .to_string()
    };
    assert!(NativeCompiler::new("z80").unwrap_err().to_string().contains("thumbv6m-none-eabi"));
    assert_eq!(get_message(compiler().functions(["g"])), "the image has no function `g`");
    // Under qemu-user, a missing program starts and then fails.
    assert!(get_message(compiler().command(["no-such-cc"])).contains("`no-such-cc`"));
    assert!(get_message(compiler().max_stack_size(0)).ends_with("over the limit of 0"));
}

//! WebAssembly modules, through the library and through the command.

use std::alloc::System;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use crowny_compiler::wasm::Translator;
use hakmem_core::vm::{Error, GuestMemory, Image, TrapKind, Vm};

fn translate(translator: Translator, text: &str) -> Result<&'static [u8], String> {
    let image = translator.translate(&wat::parse_str(text).unwrap());
    image.map(|image| &*image.leak()).map_err(|error| error.to_string())
}

fn build_image(translator: Translator, text: &str) -> Image<'static> {
    Image::new(translate(translator, text).unwrap()).unwrap()
}

fn instantiate(translator: Translator, text: &str, budget: usize) -> Vm<'static, System> {
    let mut vm = Vm::builder(build_image(translator, text), &System).memory(budget).load().unwrap();
    vm.run().unwrap();
    vm
}

fn get_trap_kind<T: std::fmt::Debug>(outcome: Result<T, Error>) -> TrapKind {
    match outcome {
        Err(Error::Trap(trap)) => trap.kind(),
        outcome => panic!("{outcome:?}, expected a trap"),
    }
}

const ACCESSORS: &str = r#"
    (func (export "load") (param i32) (result i64) (i64.load (local.get 0)))
    (func (export "store") (param i32 i32) (i32.store (local.get 0) (local.get 1)))
    (func (export "copy") (param i32 i32 i32) (memory.copy (local.get 0) (local.get 1) (local.get 2)))
    (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))"#;

#[test]
fn a_reassigned_local_keeps_the_sign_extension_of_its_operand() {
    let text = r#"(global $saved (mut f32) (f32.const 0))
        (func (export "convert") (param $x f32) (param $y f32) (result i32)
            (global.set $saved (local.get $x))
            (local.set $x (f32.convert_i64_s (i64.extend_i32_s (i32.trunc_sat_f32_u (local.get $y)))))
            (f32.eq (local.get $x) (f32.const -1)))"#;
    let mut vm = instantiate(Translator::new(), text, 4096);
    assert_eq!(vm.call("convert", (0_f32, f32::MAX)), Ok(1_i32));
}

#[test]
fn other_proposals_are_refused_by_name() {
    for (text, name) in [
        ("(func (drop (v128.const i64x2 0 0)))", "simd"),
        ("(func return_call 0)", "tail-call"),
        ("(memory 1 1 shared)", "threads"),
        ("(memory i64 1)", "memory64"),
        ("(memory 1) (memory 1)", "multi-memory"),
        ("(tag)", "exceptions"),
        ("(type (struct))", "gc"),
        ("(type (func)) (func (param (ref 0)))", "function-references"),
    ] {
        let message = translate(Translator::new(), text).unwrap_err();
        assert!(message.contains(&format!("proposal `{name}`")), "{text}: {message}");
    }
    let message = translate(Translator::new(), "(func (result i32))").unwrap_err();
    assert!(message.starts_with("invalid WebAssembly module: type mismatch"), "{message}");
}

#[test]
fn modules_past_a_limit_are_refused() {
    let nest = |depth| format!("(func {} {})", "loop ".repeat(depth), "end ".repeat(depth));
    assert!(translate(Translator::new(), &nest(256)).is_ok());
    let many = " i32".repeat(1000);
    let branches = "i32.const 0 br_if 0 ".repeat(3000);
    for (text, expected) in [
        (nest(257), "the depth of nested loops is 257, over the limit of 256"),
        (format!(r#"(import "m" "f" (func (param {many})))"#), "the parameter count is 1000"),
        (format!("(func (result {many}) call 0 {branches})"), "expands to over 16 instructions"),
    ] {
        let message = translate(Translator::new(), &text).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn extended_constants_and_byte_sized_pages_run() {
    let text = format!(
        r#"(memory 100 (pagesize 1)) (data (i32.add (i32.const 90) (i32.const 2)) "\07") {ACCESSORS}"#
    );
    let mut vm = instantiate(Translator::new(), &text, 2048);
    assert_eq!(vm.call::<i64>("load", (92,)), Ok(7));
    assert_eq!(get_trap_kind(vm.call::<i64>("load", (93,))), TrapKind::MemoryAccess);
    assert_eq!(vm.call("grow", (1,)), Ok(100));
    assert_eq!(vm.call::<i64>("load", (93,)), Ok(0));
    // The budget refuses this, and the instance goes on.
    assert_eq!(vm.call("grow", (2048,)), Ok(-1));
    assert_eq!(vm.call("grow", (0,)), Ok(101));
}

#[test]
fn memory_size_overrides_the_declared_pages() {
    let text = format!("(memory 17) {ACCESSORS}");
    let mut vm = instantiate(Translator::new().memory_size(1000), &text, 2048);
    assert_eq!(vm.guest_memory().size(), 1000);
    assert_eq!([0, 1].map(|count| vm.call("grow", (count,))), [Ok(1), Ok(-1)]);

    let builder = Vm::builder(build_image(Translator::new(), &text), &System);
    assert_eq!(get_trap_kind(builder.memory(2048).load().unwrap().run()), TrapKind::OutOfMemory);
    let text = r#"(memory 1) (data (i32.const 999) "ab")"#;
    let message = translate(Translator::new().memory_size(1000), text).unwrap_err();
    assert!(message.contains("ends at address 1001"), "{message}");
}

#[test]
fn a_host_buffer_is_zeroed_and_bounds_growth() {
    let image = build_image(Translator::new(), &format!("(memory 8 (pagesize 1)) {ACCESSORS}"));
    let mut buffer = [0xFF; 16];
    let mut vm = Vm::builder(image, &System).guest_memory_buffer(&mut buffer).load().unwrap();
    vm.run().unwrap();
    assert_eq!([9, 4].map(|count| vm.call("grow", (count,))), [Ok(-1), Ok(8)]);
    vm.call::<()>("store", (8, 0x0403_0201)).unwrap();
    drop(vm);
    assert_eq!(buffer, [0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 0xFF, 0xFF, 0xFF, 0xFF]);
}

#[test]
fn rodata_in_place_takes_no_ram_and_cannot_be_written() {
    let constants = "c".repeat(4000);
    let text = format!(
        r#"(memory 4032 (pagesize 1)) (data $.data (i32.const 4016) "d")
           (data $.rodata (i32.const 16) "{constants}") {ACCESSORS}"#
    );
    let mut vm = instantiate(Translator::new().rodata_in_place(true), &text, 1024);
    vm.call::<()>("copy", (14, 100, 1)).unwrap();
    vm.call::<()>("store", (4020, 0x65)).unwrap();
    for (address, expected) in [(12, b"\0\0c\0cccc"), (2000, b"cccccccc"), (4013, b"cccd\0\0\0e")] {
        assert_eq!(vm.call("load", (address,)).map(i64::to_le_bytes), Ok(*expected));
    }
    for address in [13, 16, 4015] {
        assert_eq!(get_trap_kind(vm.call::<()>("store", (address, 0))), TrapKind::ReadOnly);
    }
    assert_eq!(get_trap_kind(vm.call::<i64>("load", (4025,))), TrapKind::MemoryAccess);
    let mut memory = vm.guest_memory();
    assert_eq!(memory.get(4014, 2), Some(&b"cc"[..]));
    assert!(memory.get(4015, 2).is_none() && memory.get_mut(4015, 1).is_none());
}

#[test]
fn host_functions_get_checked_access_to_memory() {
    let text = r#"(import "env" "reverse" (func $reverse (param i32 i32))) (memory 1)
        (data (i32.const 65533) "abc") (export "reverse" (func $reverse))"#;
    let image = build_image(Translator::new(), text);
    let reverse = |mut memory: GuestMemory, address: i32, size: i32| {
        memory.get_mut(address as u32, size as u32).map(<[u8]>::reverse).ok_or("invalid pointer")
    };
    let mut vm = Vm::builder(image, &System).bind("reverse", reverse).load().unwrap();
    vm.run().unwrap();
    vm.call::<()>("reverse", (65533, 3)).unwrap();
    assert_eq!(vm.guest_memory().get(65533, 3), Some(&b"cba"[..]));
    for range in [(65533, 4), (-1, 2), (1, -1)] {
        assert_eq!(get_trap_kind(vm.call::<()>("reverse", range)), TrapKind::Host);
    }

    let take_twice = |_: GuestMemory, _: GuestMemory, _: i32, _: i32| {};
    let mut vm = Vm::builder(image, &System).bind("reverse", take_twice).load().unwrap();
    vm.run().unwrap();
    assert_eq!(get_trap_kind(vm.call::<()>("reverse", (0, 0))), TrapKind::Aliased);
}

#[test]
fn several_results_cross_in_both_directions() {
    let text = r#"(import "m" "pair" (func $pair (result i32 i64))) (import "m" "base" (global f32))
        (func (export "triple") (result f32 i32 i64) global.get 0 call $pair)"#;
    let builder = Vm::builder(build_image(Translator::new(), text), &System);
    let builder =
        builder.bind("m.base", || 0.5_f32).bind("m.pair", || 2).bind("m.pair.1", || 3_i64);
    let mut vm = builder.load().unwrap();
    vm.run().unwrap();
    assert_eq!(vm.call("triple", ()), Ok(0.5_f32));
    assert_eq!((vm.global("triple.1"), vm.global("triple.2")), (Ok(2), Ok(3_i64)));
}

#[test]
fn a_guest_is_suspended_when_its_fuel_runs_out() {
    let text = r#"(memory 1) (func (export "count") (param i32) (result i32)
        (loop (memory.fill (i32.const 0) (local.get 0) (i32.const 65536))
              (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
        (i32.load8_u (i32.const 9)))"#;
    let mut vm = instantiate(Translator::new(), text, 1 << 20);
    vm.start("count", (10,)).unwrap();
    let mut slice_count = 0;
    let result = loop {
        vm.set_fuel(1000);
        match vm.resume::<i32>() {
            Err(Error::OutOfFuel) => slice_count += 1,
            result => break result,
        }
    };
    assert_eq!(result, Ok(1));
    assert!(slice_count >= 80, "{slice_count}");
}

/// The long block puts the loop's exit out of the range of an unprefixed branch.
#[test]
fn fused_operations_and_long_branches_compute_what_rust_does() {
    let round = "
        (local.set $x (i32.xor (i32.rotl (local.get $y) (i32.const 7)) (local.get $x)))
        (local.set $y (i32.add (local.get $y) (i32.xor (local.get $x) (local.get $n))))
        (local.set $y (i32.xor (local.get $y) (i32.shr_u (local.get $x) (i32.const 3))))
        (local.set $x (i32.add (i32.and (local.get $y) (local.get $n)) (local.get $x)))
        (local.set $x (i32.add (i32.add (local.get $y) (local.get $x)) (local.get $n)))";
    let text = format!(
        r#"(func (export "mix") (param $x i32) (param $y i32) (param $n i32) (result i32)
             (block (loop
               (br_if 1 (i32.eq (local.get $n) (i32.const 100)))
               {}
               (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
             (i32.sub (local.get $x) (local.get $y)))"#,
        round.repeat(30)
    );
    let listing = crowny_compiler::disassemble(build_image(Translator::new(), &text), None);
    for op in ["XorRotl32", "AddXor32", "XorShr32", "AddAnd32", "AddSum32", "CountDown32", "Jump "]
    {
        assert!(listing.to_string().contains(op), "no {op} in {listing}");
    }
    let mut vm = instantiate(Translator::new(), &text, 1 << 20);
    for count in [1, 9, 100, 103] {
        let (mut x, mut y) = (0x8765_4321_u32, 0xFEDC_BA98_u32);
        let actual = vm.call::<i32>("mix", (x as i32, y as i32, count as i32));
        for n in (1..=count).rev().take_while(|&n| n != 100).flat_map(|n| [n; 30]) {
            x ^= y.rotate_left(7);
            y = y.wrapping_add(x ^ n) ^ x >> 3;
            x = x.wrapping_add(y & n);
            x = y.wrapping_add(x).wrapping_add(n);
        }
        assert_eq!(actual, Ok(x.wrapping_sub(y) as i32), "count {count}");
    }
}

/// Runs the command in a directory whose `app.wasm` is the module in `text`.
fn run_command(text: &str, arguments: &[&str], input: &[u8]) -> Output {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("app.wasm"), wat::parse_str(text).unwrap()).unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_crowny"))
        .current_dir(&directory)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn a_trap_names_its_functions() {
    let text = r#"(func $fail unreachable) (func (export "_start") call $fail)"#;
    let output = run_command(text, &["run", "app.wasm"], b"");
    let expected = "error: unreachable executed in `$fail`\n  called from `_start`\n";
    assert_eq!(
        (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
        (Some(1), expected)
    );
}

#[test]
fn wasi_gives_arguments_streams_and_the_exit_status() {
    let text = r#"
        (import "wasi_snapshot_preview1" "args_get" (func $args_get (param i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "sock_accept" (func $accept (param i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (memory 1)
        ;; Two buffers: 3 bytes at 64, and 12 at 128.
        (data (i32.const 0) "\40\00\00\00\03\00\00\00\80\00\00\00\0c\00\00\00")
        (func (export "_start")
          (drop (call $args_get (i32.const 32) (i32.const 128)))
          (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 16)))
          (drop (call $write (i32.const 1) (i32.const 0) (i32.const 2) (i32.const 16)))
          (call $exit (i32.add
            (call $accept (i32.const 3) (i32.const 0) (i32.const 0))
            (call $write (i32.const 1) (i32.const -4) (i32.const 1) (i32.const 16)))))"#;
    let output = run_command(text, &["run", "app.wasm", "-x"], b"abc");
    assert_eq!(output.stdout, b"abcapp.wasm\0-x\0", "{output:?}");
    // `ENOSYS` and `EFAULT`.
    assert_eq!(output.status.code(), Some(52 + 21));
}

#[test]
fn every_subcommand_takes_a_module() {
    let text = r#"(func (export "add") (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1)))"#;
    for (arguments, expected) in [
        (&["check", "app.wasm"][..], ""),
        (&["build", "app.wasm", "-o", "app.cyb", "--strip"], ""),
        (&["dis", "app.wasm"], "Add32"),
        (&["run", "--invoke", "add", "app.wasm", "2", "4294967295"], "1\n"),
    ] {
        let output = run_command(text, arguments, b"");
        assert!(output.status.success(), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stdout).contains(expected), "{output:?}");
    }
    let output = run_command(text, &["run", "app.wasm"], b"");
    assert_eq!(output.status.code(), Some(2), "the module has no `_start`: {output:?}");
}

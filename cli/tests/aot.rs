//! `crowny build --target` on a WebAssembly module. `cargo xtask aot --wasm` covers the boards.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::alloc::System;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Output};

use hakmem_core::vm::{Error, Image, Vm};

const MODULE: &str = r#"
    (memory 1 2) (table funcref (elem $sum $descend))
    (data $.rodata (i32.const 1024) "constant")
    (func $sum (export "sum") (param $address i32) (result i32) (local $total i32) (local $count i32)
      (local.set $count (i32.const 40))
      (loop
        (local.set $total (i32.add (local.get $total) (i32.load offset=4 (local.get $address))))
        (i32.store8 (local.get $count) (local.get $total))
        (local.set $address (i32.add (local.get $address) (i32.const 1)))
        (br_if 0 (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
      (local.get $total))
    (func $descend (export "descend") (param i32) (result i32)
      (if (result i32) (i32.eqz (local.get 0))
        (then (memory.grow (i32.const 1)))
        (else (i32.xor (call $descend (i32.sub (local.get 0) (i32.const 1)))
                       (i32.load (i32.const 1024))))))
    (func (export "dispatch") (param i32) (result i32)
      (call_indirect (param i32) (result i32) (i32.const 9) (local.get 0)))"#;

fn get_host_triple() -> String {
    format!("{}-unknown-linux-gnu", std::env::consts::ARCH)
}

/// Builds `app.cyb` in `directory`, with no compiler named in the environment.
fn run_build(directory: &Path, options: &[&str], search_path: &str) -> Output {
    std::fs::write(directory.join("app.wasm"), wat::parse_str(MODULE).unwrap()).unwrap();
    let mut crowny = Command::new(env!("CARGO_BIN_EXE_crowny"));
    crowny.current_dir(directory).env_clear().env("PATH", search_path);
    crowny.args(["build", "app.wasm", "-o", "app.cyb"]).args(options).output().unwrap()
}

/// The outcome, the fuel and the start of the memory after each slice of each call.
fn record_calls(mut vm: Vm<'_, System>, slice: u64) -> Vec<String> {
    vm.run().unwrap();
    let calls = [("sum", [1000, 65488, 65490, -4]), ("descend", [3, 150, 400, 0])];
    let mut events = Vec::new();
    for (name, arguments) in calls.into_iter().chain([("dispatch", [0, 1, 2, 0]), calls[0]]) {
        for argument in arguments {
            vm.start(name, (argument,)).unwrap();
            loop {
                vm.set_fuel(slice);
                let outcome = vm.resume::<i32>();
                let memory = vm.guest_memory().get(0, 48).map(<[u8]>::to_vec);
                events.push(format!("{outcome:?}, fuel {}, {memory:?}", vm.fuel()));
                if outcome != Err(Error::OutOfFuel) {
                    break;
                }
            }
        }
    }
    events
}

#[test]
fn native_code_matches_the_interpreter_after_every_slice() {
    let (directory, triple) = (tempfile::tempdir().unwrap(), get_host_triple());
    for (options, function_count) in [
        (&[][..], "3 native functions"),
        (&["--rodata-in-place"], "3 native functions"),
        (&["--functions", "sum"], "1 native function:"),
    ] {
        let options = [&["--target", &triple], options].concat();
        let output = run_build(directory.path(), &options, env!("PATH"));
        assert!(output.stderr.starts_with(function_count.as_bytes()), "{output:?}");
        let file = File::open(directory.path().join("app.cyb")).unwrap();
        // SAFETY: nothing writes the file while it is mapped.
        let bytes = unsafe { memmap2::MmapOptions::new().map_copy(&file) }.unwrap();
        let bytes = bytes.make_exec().unwrap();
        let create_builder = || Vm::builder(Image::new(&bytes).unwrap(), &System).depth(300);
        for slice in [7, 1 << 40] {
            // SAFETY: the command has just built the image, and it is executable.
            let native = unsafe { create_builder().trust_native_code() }.load().unwrap();
            assert_eq!(native.check_native_code(), Ok(()));
            let expected = record_calls(create_builder().load().unwrap(), slice);
            assert_eq!(record_calls(native, slice), expected, "{options:?}");
        }
    }
}

#[test]
fn a_missing_compiler_is_named_with_its_package() {
    let directory = tempfile::tempdir().unwrap();
    let output = run_build(directory.path(), &["--target", "thumbv6m-none-eabi"], "/nonexistent");
    let expected = "install arm-none-eabi-gcc (Debian's package gcc-arm-none-eabi), or clang";
    assert!(String::from_utf8_lossy(&output.stderr).contains(expected), "{output:?}");
    assert!(!output.status.success() && !directory.path().join("app.cyb").exists());
}

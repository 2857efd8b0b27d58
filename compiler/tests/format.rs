//! The image format is a promise: what an earlier release wrote runs the same in this one.

use hakmem_core::vm::{Image, Vm};

const VERSION_1: &[u8] = include_bytes!("images/version-1.cyb");

fn check(bytes: &[u8]) {
    let mut printed = String::new();
    let builder = Vm::builder(Image::new(bytes).unwrap(), &std::alloc::System);
    let mut vm = builder.bind("print", |line: &str| printed.push_str(line)).load().unwrap();
    vm.run().unwrap();
    macro_rules! gives {
        ($function:literal $arguments:tt, $expected:expr) => {
            assert_eq!(vm.call::<&str>($function, $arguments).unwrap(), $expected);
        };
    }
    gives!(
        "ints"(-7, 2),
        "-5 -9 -3 -1 -49 49 -6 8 -21 -2 -1 -5 -9 -14 -7 2 7 0 -5 -5 -28 -2 3ffffffffffffffe 0 6 \
         -28 -2 15 false true true true 49 001 1099511627776"
    );
    gives!("branches"(1, 1, 1.0, 1.0), "adehilm001");
    gives!("branches"(-2, 2, 1.0, 2.0), "bcdfgjkl01012");
    gives!("branches"(4, 0, f64::NAN, 2.0), "bfhimn0");
    gives!(
        "floats"(6.25, -2.0),
        "4.25 8.25 39.0625 -3.125 0.25 -14.5 2.25 -6.25 2 2.5 -2 6.25 false false false 6.0 6 7 6"
    );
    gives!("buffers"(0x102,), "514 65278 258 258 258 258 1 false");
    gives!("strings"(" é,2.5,-1", ","), "false true false false 3 -1|2.5|é true -1 true 2.5 é");
    gives!("maps"(5, "s"), "true true 1 s 2 s 3 x 4 y 5 s 1 s 2 s");
    gives!("objects"(4,), "9 false");
    assert_eq!(vm.call::<i64>("touched", ()).unwrap(), 5);
    drop(vm);
    assert_eq!(printed, "loaded");
}

#[test]
fn an_image_of_version_1_still_runs() {
    check(VERSION_1);
}

#[test]
fn so_does_its_upgrade() {
    check(&Image::new(VERSION_1).unwrap().upgrade().unwrap().to_vec().unwrap());
}

#[test]
fn its_source_still_means_the_same() {
    check(&crowny_compiler::compile(include_str!("images/version-1.cy")).unwrap());
}

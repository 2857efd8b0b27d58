//! `crowny run --profile`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use hakmem_core::vm::{Image, Vm};

use crate::{Project, Run};

const SCRIPT: &str = "fn mix(x: int) -> int { (x * 31 + 7) % 1000 }
fn is_even(n: int) -> bool { if n == 0 { true } else { is_odd(n - 1) } }
fn is_odd(n: int) -> bool { if n == 0 { false } else { is_even(n - 1) } }
let items: [int] = [];
for index in 0..200 { items.push(mix(index)); }
let buffer = bytes(5000);
items.sort_by(|a, b| b.cmp(a));
assert(is_even(300));
";

/// The columns of numbers in the first row of the report that ends with `label`.
#[track_caller]
fn find_row(run: &Run, label: &str) -> Vec<u64> {
    let row = run.err.lines().find_map(|line| line.strip_suffix(label)).expect(&run.err);
    row.split_whitespace().filter_map(|column| column.parse().ok()).collect()
}

/// Counts the bytes by which blocks are allocated or grown.
#[derive(Default)]
struct ByteCounter(Cell<usize>);

// SAFETY: every method passes its arguments to `System`, and returns its result.
unsafe impl GlobalAlloc for ByteCounter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.update(|count| count + layout.size());
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        self.0.update(|count| count + new_size.saturating_sub(layout.size()));
        // SAFETY: the contract is the same.
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn totals_equal_those_of_an_unprofiled_vm() {
    let (image, allocator) = (crowny_compiler::compile(SCRIPT).unwrap(), ByteCounter::default());
    let mut vm = Vm::builder(Image::new(&image).unwrap(), &allocator).load().unwrap();
    vm.set_fuel(1_000_000);
    allocator.0.set(0);
    vm.run().unwrap();
    let (fuel, bytes) = (1_000_000 - vm.fuel() as u64, allocator.0.get() as u64);

    let run = Project::new(SCRIPT).run("run --profile main.cy");
    run.fails(0, &format!("profile (exact): {fuel} fuel, {bytes} bytes"));
    assert_eq!(find_row(&run, "(top level)")[3..], [fuel, bytes]);
}

#[test]
fn costs_go_to_inlined_and_recursive_functions_and_to_lines() {
    let run = Project::new(SCRIPT).run("run --profile main.cy");
    assert!(!run.err.contains("externs"), "{}", run.err);
    let mix_fuel = find_row(&run, "  mix")[0];
    assert!(mix_fuel >= 2 * 200 && mix_fuel.is_multiple_of(200), "{}", run.err);
    let (even, odd) = (find_row(&run, "  is_even"), find_row(&run, "  is_odd"));
    assert_eq!(even[3], even[0] + odd[0]);
    assert!((5000..5100).contains(&find_row(&run, "main.cy:6  let buffer = bytes(5000);")[1]));
    assert!(find_row(&run, "main.cy:7  items.sort_by(|a, b| b.cmp(a));")[0] > 200 * 7);
}

#[test]
fn a_trap_and_a_stripped_image_are_profiled() {
    let project = Project::new("fn spin() { loop {} }");
    project.run("build main.cy --strip -o main.cyb").prints("");
    let run = project.run("run --profile --fuel 500 --invoke spin main.cyb");
    run.fails(1, "out of fuel");
    assert_eq!(find_row(&run, "spin, no line")[0], 501);
}

#[test]
fn webassembly_is_profiled_by_function() {
    let project = Project::new("");
    let module = "(module
        (func $count (export \"count\") (param i32)
            (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))";
    project.write("count.wasm", &wat::parse_str(module).unwrap());
    let run = project.run("run --profile --invoke count count.wasm 1000");
    assert!(run.status == 0 && find_row(&run, "  count")[0] >= 1000, "{run:?}");
}

#[test]
fn the_flame_graph_has_each_function() {
    let project = Project::new(SCRIPT);
    project.run("run --flame-graph fuel.svg main.cy").fails(0, "profile");
    let svg = String::from_utf8(project.read("fuel.svg")).unwrap();
    for name in ["(top level)", "mix", "is_odd"] {
        assert!(svg.contains(&format!("<title>{name} (")), "{name}");
    }
    project.run("run --flame-graph main.cy main.cy").fails(2, "ends in .svg");
}

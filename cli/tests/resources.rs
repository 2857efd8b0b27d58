//! `crowny check --resources`, against what the VM does.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::HashMap;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hakmem_core::bytecode::{Function, Op, Section};
use hakmem_core::vm::{Error, Image, TrapKind, Vm};

/// Each function is too long to inline.
const SCRIPT: &str = r#"
extern fn read_name() -> str;
let table = [3, 1, 2]; let queue = [7; 1000];
fn leaf(n: int) -> int { let mut sum = 0; BODY table.sort(); sum + "text".len() + table[0] }
fn middle(n: int) -> int { let mut sum = leaf(n); BODY sum + leaf(sum % 5) }
fn outer(n: int) -> int { let mut sum = leaf(n); BODY sum + middle(n) }
fn grows(n: int) -> int { let mut sum = 0; BODY for i in 0..100 { table.push(i); } sum }
fn calls_grows(n: int) -> int { let mut sum = grows(n); BODY sum }
fn pops(n: int) -> int { let mut sum = 0; for i in 0..480 { sum += queue.pop(); } sum }
fn names(n: int) -> int { read_name().len() + n }
fn even(n: int) -> int { if n == 0 { 1 } else { 1 - odd(n - 1) } }
fn odd(n: int) -> int { if n == 0 { 0 } else { grows(n) + even(n - 1) } }
fn calls_even(n: int) -> int { even(n) + 1 }
"#;

fn build_source() -> String {
    SCRIPT.replace("BODY", &"for i in 0..n { sum = (sum * 3 + i) % 1000; } ".repeat(20))
}

/// The columns of each function's row.
fn run_check() -> HashMap<String, Vec<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, build_source()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_crowny"));
    let output = command.args(["check", "--resources"]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let parse_row = |row: &str| {
        let mut cells =
            row.split("  ").map(|cell| cell.trim().to_owned()).filter(|it| !it.is_empty());
        (cells.next().unwrap(), cells.collect())
    };
    String::from_utf8(output.stdout).unwrap().lines().map(parse_row).collect()
}

struct Counting(AtomicUsize);

// SAFETY: every call is passed to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Calls `name` twice with the call depth limited, and counts the second call's allocations.
fn count_allocations(name: &str, depth: u32) -> Result<usize, Error> {
    let (bytes, allocator) =
        (crowny_compiler::compile(build_source()).unwrap(), Counting(0.into()));
    let builder = Vm::builder(Image::new(&bytes)?, &allocator).depth(depth);
    let mut vm = builder.bind("read_name", || "name".repeat(100)).load()?;
    vm.run()?;
    vm.call::<i64>(name, (3,))?;
    let before = allocator.0.load(Relaxed);
    vm.call::<i64>(name, (3,))?;
    Ok(allocator.0.load(Relaxed) - before)
}

#[test]
fn reported_depth_and_allocation_match_a_run() {
    let rows = run_check();
    for (name, depth, allocation) in [
        ("leaf", 1, "no"),
        ("middle", 2, "no"),
        ("outer", 3, "no"),
        ("grows", 1, "yes, in `grows`, line 7"),
        ("calls_grows", 2, "yes, in `grows`, line 7"),
        ("names", 1, "yes, in `names`, line 10"),
        ("pops", 1, "no"),
    ] {
        assert_eq!((&rows[name][0], &*rows[name][3]), (&depth.to_string(), allocation), "{name}");
        assert_eq!(count_allocations(name, depth).map(|count| count == 0), Ok(allocation == "no"));
        let too_shallow = count_allocations(name, depth - 1);
        assert!(matches!(too_shallow, Err(Error::Trap(it)) if it.kind() == TrapKind::CallDepth));
    }
    for name in ["even", "odd", "calls_even"] {
        assert_eq!(rows[name], ["unbounded", "unbounded", "unbounded", "yes, in `grows`, line 7"]);
    }
}

#[test]
fn reported_stack_is_that_of_the_largest_call_chain() {
    /// The most slots of each bank over every chain of calls from function `index`.
    fn measure(image: Image, index: u32) -> [u32; 2] {
        let function: Function = image.record(Section::Functions, index).unwrap();
        let code = image.instructions(function.entry..function.entry + function.len);
        let calls = code.map(|(_, instruction)| instruction).filter(|it| it.op == Op::Call);
        calls.fold([function.scalars, function.refs], |[scalars, refs], call| {
            let callee = measure(image, call.c.into());
            [
                scalars.max(u32::from(call.a) + 1 + callee[0]),
                refs.max(u32::from(call.b) + callee[1]),
            ]
        })
    }
    let (rows, bytes) = (run_check(), crowny_compiler::compile(build_source()).unwrap());
    for (index, name) in (1..).zip(["leaf", "middle", "outer"]) {
        let [scalars, refs] = measure(Image::new(&bytes).unwrap(), index);
        let expected = [4, 8].map(|ref_size| (8 * (scalars + 1) + ref_size * refs).to_string());
        assert_eq!(rows[name][1..3], expected, "{name}");
    }
}

//! The JIT's use of the global allocator: how much it holds, and what happens when a request fails.

use hakmem_core::jit::native::Native;
use hakmem_core::jit::{Jit, Report, Status};
use hakmem_core::vm::{Image, Vm};
use hakmem_std::jit::Pages;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::Range;

thread_local! {
    static REQUESTS: Cell<usize> = const { Cell::new(0) };
    /// The numbers of this thread's requests that are to be refused.
    static REFUSED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

struct FailingAllocator;

// SAFETY: every block is the system's, and a null is always allowed.
unsafe impl GlobalAlloc for FailingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (first, end) = REFUSED.get();
        if (first..end).contains(&REQUESTS.replace(REQUESTS.get() + 1)) {
            return std::ptr::null_mut();
        }
        HELD.set(HELD.get() + layout.size() as isize);
        PEAK.set(PEAK.get().max(HELD.get()));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: FailingAllocator = FailingAllocator;

/// Calls, hoisted checks, floats, stores, the runtime, and more values than x86-64 has registers.
const SCRIPT: &str = r#"
    struct Mean { value: float }
    fn fib(n: int) -> int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
    let items = [1; 8];
    let mean = Mean { value: 0.0 };
    let mut total = 0;
    for i in 0..8 {
        let a = i + 1; let b = a * 3; let c = b ^ 5; let d = c + a; let e = d - b;
        let f = e * e; let g = f + i; let h = g ^ c;
        for j in 0..8 { items[j] += a + b + c + d + e + f + g + h; }
        mean.value += items[i] as float / 8.0;
        total += fib(i) + f"{mean.value}".len();
    }
"#;

/// The script's answer and fuel, whether any code was adopted, and how many requests were made.
fn run(image: &[u8], region_size: usize, refused: Range<usize>) -> ((i64, i64), bool, usize) {
    let held = HELD.get();
    REQUESTS.set(0);
    REFUSED.set((refused.start, refused.end));
    let jit = Jit::from(Native::new(Pages)).eager().hot_at(2).region_size(region_size);
    let mut vm = Vm::builder(Image::new(image).unwrap(), &System).jit(jit).load().unwrap();
    vm.set_fuel(1 << 20);
    let outcome = vm.run();
    let report = vm.jit_report();
    REFUSED.set((0, 0));

    assert_eq!(outcome, Ok(()));
    assert!(!report.iter().any(|it| matches!(it.status, Status::Bailed(_))), "{report:?}");
    let is_adopted = report.iter().any(|it| it.status == Status::Adopted);
    let answer = (vm.global("total").unwrap(), vm.fuel());
    drop((vm, report));
    assert_eq!(HELD.get(), held, "refusing {refused:?} leaks");
    (answer, is_adopted, REQUESTS.get())
}

#[test]
fn any_allocation_may_be_refused() {
    let image = crowny_compiler::compile(SCRIPT).unwrap();
    for size in [1024, 32] {
        let (interpreted, is_adopted, _) = run(&image, size, 0..usize::MAX);
        assert!(!is_adopted);
        let (answer, is_adopted, requests) = run(&image, size, 0..0);
        assert!(answer == interpreted && is_adopted && requests > 100);
        for first in 0..requests {
            // One refusal alone, and memory that never comes back.
            for refused in [first..first + 1, first..usize::MAX] {
                assert_eq!(run(&image, size, refused.clone()).0, answer, "refusing {refused:?}");
            }
        }
    }
}

/// An image of `function_count` functions, each with `variable_count` live integers and 120 loops.
fn compile_wide_functions(function_count: usize, variable_count: usize) -> Vec<u8> {
    let variables = || (0..variable_count).map(|index| format!("v{index}"));
    let declarations: String = variables().map(|it| format!("let mut {it} = a[1];")).collect();
    let loops =
        variables().cycle().take(120).map(|it| format!("while {it} < i {{ {it} += a[0]; }}"));
    let (loops, sum) = (String::from_iter(loops), Vec::from_iter(variables()).join(" + "));
    let functions = (0..function_count).map(|index| {
        format!(
            "fn f{index}(a: [int]) -> int {{ {declarations} for i in 0..4 {{ {loops} }} {sum} }}
            f{index}([1; 2]);"
        )
    });
    crowny_compiler::compile(String::from_iter(functions)).unwrap()
}

/// The JIT's peak and final bytes for a run of `image`, and its report.
fn measure_memory(image: &[u8], jit: impl FnOnce(Jit) -> Jit) -> ([usize; 2], Vec<Report>) {
    let before = HELD.get();
    PEAK.set(before);
    let jit = jit(Jit::from(Native::new(Pages)).eager().hot_at(2));
    let mut vm = Vm::builder(Image::new(image).unwrap(), &System).jit(jit).load().unwrap();
    vm.run().unwrap();
    ([PEAK.get(), HELD.get()].map(|it| (it - before) as usize), vm.jit_report())
}

#[test]
fn memory_is_linear_in_the_bytecode_however_many_variables_are_live() {
    for variable_count in [8, 30, 120] {
        let ([peak, held], report) =
            measure_memory(&compile_wide_functions(4, variable_count), |it| it);
        assert!(report.iter().all(|it| it.status == Status::Adopted), "{report:?}");
        let sizes = || report.iter().map(|it| it.instructions);
        assert!(
            held < 200 * sizes().sum::<usize>(),
            "{variable_count} variables: {held} bytes held"
        );
        let transient = peak - held;
        assert!(
            transient < 5000 * sizes().max().unwrap(),
            "{variable_count} variables: {transient} bytes"
        );
    }
}

#[test]
fn regions_past_a_budget_stay_interpreted() {
    let image = compile_wide_functions(4, 8);
    let ([_, held], report) = measure_memory(&image, |it| it);
    let instruction_count: usize = report.iter().map(|it| it.instructions).sum();

    let ([_, limited], report) =
        measure_memory(&image, |it| it.max_memory(held / 2).max_regions(4));
    assert!(limited < held * 3 / 4 && report[0].status == Status::Adopted, "{limited} of {held}");
    assert_eq!(report[3].status, Status::Declined("it would exceed `max_memory`"));

    let (_, report) = measure_memory(&image, |it| it.max_instructions(instruction_count / 2));
    let compiled: usize = report.iter().map(|it| it.instructions).sum();
    assert!((1..=instruction_count / 2).contains(&compiled), "{compiled} of {instruction_count}");
}

//! Generated code against the model, step for step.

use crate::model::{RUNTIME_COST, State, binary};
use crate::routines::{BYTES, FRAME, Writer, number, region};
use fastrand::Rng;
use hakmem_core::codegen::ir::{
    Binary, Class, Declaration, Region, Routine, RuntimeSymbol, Size, Step, Variable,
};
use hakmem_core::codegen::target::Target;
use hakmem_core::jit::abi::{Context, JournalEntry};
use hakmem_core::jit::native::Native;
use hakmem_core::jit::{Backend, Code, HOST};
use hakmem_std::jit::{Cc, Pages};

/// Clobbers every caller-saved register, and checks the stack's alignment.
extern "C" fn mock_runtime(
    _: *mut Context,
    _: *mut i64,
    _: *mut usize,
    fuel: i64,
    position: u32,
) -> i64 {
    let aligned = 0u128;
    assert_eq!(std::hint::black_box(&raw const aligned).addr() % 16, 0);
    // SAFETY: there is no instruction.
    unsafe { std::arch::asm!("", clobber_abi("C")) };
    assert_eq!(format!("{:.1}", f64::from(position) / 2.0), "35000.5");
    fuel - RUNTIME_COST
}

extern "C" fn mock_helper(context: *mut Context, left: i64, right: i64) -> i64 {
    mock_runtime(context, std::ptr::null_mut(), std::ptr::null_mut(), 0, 70_001);
    left.wrapping_sub(right)
}

/// A region that returns `op(slot 0, constant)`.
pub fn formula(op: Binary, constant: i64) -> Region {
    create_sized_formula(op, Size::Bits64, constant)
}

fn create_sized_formula(op: Binary, size: Size, constant: i64) -> Region {
    let x = Variable(0);
    region(vec![Routine {
        parameters: vec![x],
        steps: vec![
            Step::Binary { op, size, to: x, left: x.into(), right: constant.into() },
            Step::Return(x.into()),
        ],
        variables: vec![Declaration { class: Class::Int }],
        ..Routine::default()
    }])
}

/// Runs entry 0 as [`State::run`] does. Records its stores in `journal`, if that has capacity.
fn run(code: &dyn Code, state: &mut State, journal: &mut Vec<JournalEntry>) -> Option<i64> {
    // SAFETY: a context is integers and pointers. The routines stay within the slots and bytes, and
    // run out of fuel before they fill a journal.
    unsafe {
        let mut context: Context = std::mem::zeroed();
        if journal.capacity() != 0 {
            context.journal = journal.as_mut_ptr();
        }
        let (slots, bytes) = (state.slots.as_mut_ptr(), state.bytes.as_mut_ptr().cast());
        let outcome = code.entry(0)(&mut context, slots, bytes, state.fuel);
        if !context.journal.is_null() {
            journal.set_len(context.journal.offset_from_unsigned(journal.as_ptr()));
        }
        let returned = outcome.fuel >= 0;
        state.fuel = if returned { outcome.fuel } else { context.fuel };
        state.exit = (!returned).then_some(context.exit as u32);
        returned.then_some(outcome.value)
    }
}

pub fn apply(code: &dyn Code, x: i64) -> Option<i64> {
    run(code, &mut State { slots: vec![x], bytes: vec![], fuel: 0, exit: None }, &mut vec![])
}

fn resolve_mock_symbol(symbol: RuntimeSymbol) -> u64 {
    match symbol {
        RuntimeSymbol::Instruction(_) => mock_runtime as *const () as u64,
        RuntimeSymbol::Helper(_) => mock_helper as *const () as u64,
        RuntimeSymbol::SoftFloat(..) => (HOST.resolve_symbol)(symbol),
    }
}

#[test]
fn machine_code_matches_the_model() {
    compare_with_model(Native::new(Pages), true, 3000);
}

#[test]
fn soft_float_machine_code_matches_the_model() {
    compare_with_model(Native::new(Pages), false, 500);
}

#[test]
fn c_matches_the_model() {
    compare_with_model(Cc::new(), true, 40);
}

/// Runs `seed_count` random regions, with and without a journal.
fn compare_with_model(mut backend: impl Backend, has_float_registers: bool, seed_count: usize) {
    let target = Target { resolve_symbol: resolve_mock_symbol, has_float_registers, ..HOST };
    let (mut returns, mut entry_count) = (0, 0);
    for seed in 0..seed_count as u64 {
        let rng = &mut Rng::with_seed(seed);
        let callee = Writer::routine(rng, None);
        let root = Writer::routine(rng, Some((1, callee.parameters.len())));
        let region = region(vec![root, callee]);
        let mut code = backend.compile(&region, &target).unwrap();
        assert_eq!(code.poll(true), Ok(()).into(), "seed {seed}");
        for is_journaled in [false, true] {
            let slots: Vec<_> = (0..2 * FRAME).map(|_| number(rng)).collect();
            let bytes = (0..BYTES).map(|_| rng.u8(..)).collect();
            let start = State { slots, bytes, fuel: rng.i64(0..6000), exit: None };
            let (mut expected, mut state) = (start.clone(), start.clone());
            let mut journal = Vec::with_capacity(if is_journaled { 1 << 16 } else { 0 });

            let result = expected.run(&region, 0, 0, &start.slots);
            assert_eq!(run(&*code, &mut state, &mut journal), result, "seed {seed}");
            assert_eq!(state, expected, "seed {seed}");

            for entry in journal.iter().rev() {
                let (at, width) = (entry.address.addr() - state.bytes.as_ptr().addr(), entry.width);
                let old = &entry.old.to_le_bytes()[..width as usize];
                state.bytes[at..][..old.len()].copy_from_slice(old);
            }
            assert!(
                !is_journaled || state.bytes == start.bytes,
                "seed {seed}: a store was not journaled"
            );
            returns += usize::from(result.is_some());
            entry_count += journal.len();
        }
    }
    assert!(
        returns > seed_count / 8 && entry_count > seed_count / 8,
        "the routines exit too early to test much"
    );
}

#[test]
fn division_by_a_constant_is_exact_at_every_edge() {
    let mut backend = Native::new(Pages);
    let edges = || (0..64).flat_map(|bit| (-2..=2).map(move |by| (1i64 << bit).wrapping_add(by)));
    for divisor in edges().chain(2..200).chain([10_000, 282_429_536_481]).filter(|&it| it >= 2) {
        let [quotient, remainder] = [Binary::Div, Binary::Rem]
            .map(|op| backend.compile(&formula(op, divisor), &HOST).unwrap());
        let top = i64::MAX / divisor * divisor;
        for n in edges().chain([top, top - 1, divisor, divisor - 1]) {
            for n in [n, n.wrapping_neg()] {
                assert_eq!(apply(&*quotient, n), Some(n / divisor), "{n} / {divisor}");
                assert_eq!(apply(&*remainder, n), Some(n % divisor), "{n} % {divisor}");
            }
        }
    }
}

#[test]
fn division_of_32_bits_by_a_constant_is_exact_at_every_edge() {
    use Binary::{Div, DivUnsigned, Rem, RemUnsigned};
    let mut backend = Native::new(Pages);
    let edges = || (0..=32).flat_map(|bit| (-2..=2).map(move |by| (1i64 << bit) + by));
    for (op, max) in [Div, Rem]
        .map(|op| (op, i32::MAX.into()))
        .into_iter()
        .chain([DivUnsigned, RemUnsigned].map(|op| (op, u32::MAX.into())))
    {
        for divisor in
            edges().chain(2..200).chain([641, 10_000]).filter(|it| (2..=max).contains(it))
        {
            let code =
                backend.compile(&create_sized_formula(op, Size::Bits32, divisor), &HOST).unwrap();
            let top = max / divisor * divisor;
            for n in edges().chain([top, top - 1, divisor, divisor - 1]).flat_map(|n| [n, -n]) {
                let expected = binary(op, Size::Bits32, n, divisor);
                assert_eq!(apply(&*code, n), Some(expected), "{op:?}({n}, {divisor})");
            }
        }
    }
}

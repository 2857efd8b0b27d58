//! A back end's first test: a small script of the JIT's own, put through differential validation.
//!
//! Its routines are compiled along with the back end's first region, which saves starting a C
//! compiler twice.

use super::differential::validate;
use crate::bytecode::{
    ArrayKind, Function, Header, Image, Instruction, Op, Record, Section, WORD_SIZE, encode_length,
    seal,
};
use crate::codegen::fallible::{NoMemory, with_capacity};
use crate::codegen::ir::{Entry, Region, Step};
use crate::codegen::lower::{Lowered, lower};
use crate::codegen::plan::{Limits, Plan};
use crate::jit::backend::{Code, Failure};
use crate::jit::entry_point::EntryPoint;
use crate::jit::target::HOST;
use crate::vm::interpreter;
use crate::vm::machine::Machine;
use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::alloc::{GlobalAlloc, Layout};

const fn op(op: Op, a: u16, b: i16, c: i16) -> Instruction {
    Instruction::new(op, a, b as u16, c as u16)
}

/// Slot 0 is the limit, 1 a running digest and 2 the counter.
const PROLOGUE: &[Instruction] = &[
    op(Op::NewArray, 0, ArrayKind::Scalars as i16, 0),
    op(Op::LoadInt, 0, 12, 0),
    op(Op::LoadInt, 1, -12_345, -1),
    op(Op::Fill, 0, 0, 1),
];

const INTEGERS: &[Instruction] = &[
    op(Op::Get, 3, 0, 2),
    op(Op::MulAdd, 3, 1, 0),
    op(Op::DivBy, 5, 3, 0),
    op(Op::Call, 4, 0, 1),
    op(Op::Sub, 1, 4, 2),
    op(Op::Set, 0, 2, 1),
];

/// `x * x - x * x` is 0 only if the compiler does not fuse the two operations.
const FLOATS: &[Instruction] = &[
    op(Op::IntToFloat, 3, 2, 0),
    op(Op::FloatSqrt, 3, 3, 0),
    op(Op::FloatMul, 4, 3, 3),
    op(Op::FloatMulSub, 4, 3, 3),
    op(Op::Xor, 1, 1, 4),
];

const CALLEE: &[Instruction] = &[op(Op::ShrImm, 0, 0, 1), op(Op::Return, 0, 0, 0)];
const CALLEE_SYMBOL: &str = ":ii";
const DIVISOR: i64 = 7;

/// More bytes than the test's image has, and so more instructions too.
const MAX_IMAGE_SIZE: usize = 512;

fn count_words(code: &[Instruction]) -> u32 {
    code.iter().map(|instruction| instruction.word_count()).sum()
}

fn assemble() -> Result<Vec<u8>, NoMemory> {
    let floats = if cfg!(feature = "f64") { FLOATS } else { &[] };
    let loop_len = count_words(INTEGERS) + count_words(floats) + 1;
    let end = [op(Op::Loop, 2, 0, loop_len as i16), op(Op::Halt, 0, 0, 0)];
    let len = count_words(PROLOGUE) + loop_len + 1;
    let top_level = Function { len, scalars: 6, refs: 1, ..Function::default() };
    let callee = Function { entry: len, len: count_words(CALLEE), scalars: 1, ..top_level };

    let mut bytes = with_capacity(MAX_IMAGE_SIZE)?;
    let get_size = |section| match section {
        Section::Code => (len + callee.len) as usize * WORD_SIZE,
        Section::Functions => 2 * Function::SIZE,
        Section::Divisors => i64::SIZE,
        _ => 0,
    };
    Header::default().write_with_directory(get_size, &mut bytes);
    let code = [PROLOGUE, INTEGERS, floats, &end, CALLEE].into_iter().flatten();
    bytes.extend(code.flat_map(|instruction| instruction.encode()).flatten());
    top_level.write(&mut bytes);
    callee.write(&mut bytes);
    DIVISOR.write(&mut bytes);
    bytes.extend(encode_length(CALLEE_SYMBOL.len()).chain(CALLEE_SYMBOL.bytes()));
    seal(&mut bytes);
    Ok(bytes)
}

/// The global allocator, for the test's machine.
struct Global;

// SAFETY: both calls are passed on as they are.
unsafe impl GlobalAlloc for Global {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        unsafe { alloc::alloc::alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { alloc::alloc::dealloc(block, layout) }
    }
}

pub(in crate::jit) struct SelfTest {
    image: Vec<u8>,
    lowered: Lowered,
    /// The index of its entry in the region that it was compiled with.
    entry: usize,
}

const SELF_TEST_FAILURE: Failure = Failure::Backend(Cow::Borrowed("its code failed the self-test"));

impl SelfTest {
    pub(in crate::jit) fn new() -> Result<Self, Failure> {
        let bytes = assemble()?;
        let image = Image::new(&bytes).or(Err(SELF_TEST_FAILURE))?;
        let limits = Limits { size: MAX_IMAGE_SIZE, has_run: &|_| false };
        let plan = Plan::new(image, count_words(PROLOGUE), core::iter::empty(), limits)?;
        let lowered = lower(image, &plan.ok_or(SELF_TEST_FAILURE)?, (0, 0), &HOST)?;
        Ok(Self { image: bytes, lowered, entry: 0 })
    }

    /// Moves the test's routines to the end of `region`, for as long as `compile` runs.
    pub(in crate::jit) fn compile_with<R>(
        &mut self,
        region: &mut Region,
        compile: impl FnOnce(&Region) -> R,
    ) -> Result<R, NoMemory> {
        let (test, first) = (&mut self.lowered.region, region.routines.len());
        region.routines.try_reserve_exact(test.routines.len())?;
        region.entries.try_reserve_exact(1)?;
        for step in test.routines.iter_mut().flat_map(|routine| &mut routine.steps) {
            if let Step::Call { routine, .. } = step {
                *routine += first;
            }
        }
        self.entry = region.entries.len();
        region.routines.append(&mut test.routines);
        region.entries.push(Entry { routine: first, ..test.entries[0] });
        region.instructions += test.instructions;
        let outcome = compile(region);
        region.routines.truncate(first);
        region.entries.pop();
        region.instructions -= test.instructions;
        Ok(outcome)
    }

    /// # Safety
    /// `code` must be ready, and made [along with](Self::compile_with) this test.
    pub(in crate::jit) unsafe fn run(&self, code: &dyn Code) -> Result<(), Failure> {
        let mut machine =
            create_machine(Image::new(&self.image).or(Err(SELF_TEST_FAILURE))?).ok_or(NoMemory)?;
        let side_exits = &self.lowered.side_exits;
        let entry_point = EntryPoint {
            function: code.entry(self.entry),
            side_exits,
            max_extent: usize::MAX,
            in_place: None,
        };
        // SAFETY: the machine stands at the loop's header, which is the test's entry.
        let verdict = unsafe { validate(&mut machine, entry_point, self.lowered.longest) }?;
        verdict.mismatch.map_or(Ok(()), |_| Err(SELF_TEST_FAILURE))
    }
}

fn create_machine(image: Image<'_>) -> Option<Machine<'_>> {
    let mut machine = Machine::new(image, &Global);
    machine.allocate_tables().ok()?;
    // SAFETY: the tables are allocated, and the test's image has no imports.
    unsafe { machine.begin_top_level() }.ok()?;
    machine.reserve_stack(8, 2).ok()?;
    machine.fuel.set_total(i64::MAX);
    // SAFETY: the top level is in progress.
    PROLOGUE.iter().try_for_each(|_| unsafe { interpreter::step(&mut machine) }).ok()?;
    Some(machine)
}

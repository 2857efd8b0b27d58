//! Random routines, with anything from a few variables to more than there are registers.

use fastrand::Rng;
use hakmem_core::bytecode::Op;
use hakmem_core::codegen::ir::{
    Address, Binary, Checked, Class, Comparison, Condition, Declaration, Exit, ExitId, Label,
    MAX_PARAMETERS, Operand, Routine, Size, Step, Unary, Variable, Width,
};
use hakmem_core::codegen::ir::{Entry, Region};
use hakmem_core::codegen::ir::{Helper, RuntimeSymbol};

/// How many scalar slots a routine uses.
pub const FRAME: usize = 80;
/// How many bytes it uses from `Operand::Refs` on.
pub const BYTES: usize = 1024;

/// A number near the edge of some encoding, or an unusual float, or any number.
pub fn number(rng: &mut Rng) -> i64 {
    let floats = [0.0, -0.0, 1.5, -7.25, 1e19, -1e19, f64::INFINITY, f64::NAN];
    let sign = if rng.bool() { 1 } else { -1 };
    match rng.u8(..9) {
        0 => rng.i64(..),
        8 => (floats[rng.usize(..floats.len())] as f32).to_bits().into(),
        1 => floats[rng.usize(..floats.len())].to_bits() as i64,
        2..5 => (1i64 << rng.u8(..64)).wrapping_mul(sign).wrapping_add(rng.i64(-1..=1)),
        _ => rng.i64(-9..70),
    }
}

pub fn get_other_size(size: Size) -> Size {
    if size == Size::Bits32 { Size::Bits64 } else { Size::Bits32 }
}

pub fn region(routines: Vec<Routine>) -> Region {
    Region { routines, entries: vec![Entry { routine: 0, label: None }], ..Region::default() }
}

pub struct Writer<'a> {
    rng: &'a mut Rng,
    routine: Routine,
    ints: Vec<Variable>,
    floats: Vec<Variable>,
    singles: Vec<Variable>,
    /// How many parameters the next routine has, if there is one.
    callee: Option<(usize, usize)>,
}

impl<'a> Writer<'a> {
    /// `callee` is the index of a routine that this one may call, and its count of parameters.
    pub fn routine(rng: &'a mut Rng, callee: Option<(usize, usize)>) -> Routine {
        let (ints, floats) = (rng.usize(1..40), rng.usize(1..20));
        let mut it = Self {
            rng,
            routine: Routine::default(),
            ints: vec![],
            floats: vec![],
            singles: vec![],
            callee,
        };
        it.ints = (0..ints).map(|_| it.declare(Class::Int)).collect();
        it.floats = (0..floats).map(|_| it.declare(Class::Float)).collect();
        it.routine.parameters = it.ints[..it.rng.usize(..=ints.min(MAX_PARAMETERS))].to_vec();
        for slot in it.routine.parameters.len()..ints + floats {
            let from = at(Operand::Scalars, None, 1, 8 * slot as i32);
            it.push(Step::Load { to: Variable(slot as u32), from, width: Width::U64 });
        }
        for _ in 0..it.rng.usize(1..16) {
            let (to, from) = (it.declare(Class::Float32), it.create_low_half().into());
            it.singles.push(to);
            it.push(Step::Move { to, from });
        }
        it.block(2);
        let last = match callee.is_none() || it.rng.bool() {
            true => Step::Return(it.int().into()),
            false => Step::Exit(it.exit(None)),
        };
        it.push(last);
        it.routine
    }

    fn push(&mut self, step: Step) {
        self.routine.steps.push(step);
    }

    fn declare(&mut self, class: Class) -> Variable {
        self.routine.variables.push(Declaration { class });
        Variable(self.routine.variables.len() as u32 - 1)
    }

    fn label(&mut self) -> Label {
        self.routine.labels += 1;
        Label(self.routine.labels - 1)
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn int(&mut self) -> Variable {
        self.ints[self.rng.usize(..self.ints.len())]
    }

    fn float(&mut self, size: Size) -> Variable {
        let all = if size == Size::Bits32 { &self.singles } else { &self.floats };
        all[self.rng.usize(..all.len())]
    }

    fn pick_size(&mut self) -> Size {
        self.pick(&[Size::Bits32, Size::Bits64])
    }

    /// A new variable whose high half is zero.
    fn create_low_half(&mut self) -> Variable {
        let (to, from) = (self.declare(Class::Int), self.operand());
        self.push(Step::Unary { op: Unary::Truncate, size: Size::Bits32, to, from });
        to
    }

    fn either(&mut self) -> Variable {
        if self.rng.bool() { self.int() } else { self.float(Size::Bits64) }
    }

    fn operand(&mut self) -> Operand {
        if self.rng.u8(..4) == 0 { number(self.rng).into() } else { self.int().into() }
    }

    /// An exit that saves most variables, but not `except`.
    fn exit(&mut self, except: Option<Variable>) -> ExitId {
        let all = self.ints.iter().chain(&self.floats).chain(&self.singles);
        let all = (0..).zip(all);
        let saved = all.filter(|&(_, &it)| Some(it) != except && self.rng.u8(..4) != 0);
        let mut saves: Vec<_> = saved.map(|(slot, &it)| (slot, it.into())).collect();
        saves.push((FRAME as u16 - 1, number(self.rng).into()));
        self.routine.exits.push(Exit { saves, number: Some(self.rng.u32(..)) });
        ExitId(self.routine.exits.len() as u32 - 1)
    }

    fn condition(&mut self) -> Condition {
        use Comparison::*;
        let comparison = self.pick(&[Eq, Lt, Le, Below, Overlaps, FloatEq, FloatLt, FloatLe]);
        let size = self.pick_size();
        let (left, right) = match comparison {
            FloatEq | FloatLt | FloatLe => (self.float(size).into(), self.float(size).into()),
            _ => (self.operand(), self.operand()),
        };
        Condition { comparison, size, left, right, expected: self.rng.bool() }
    }

    /// A new variable that holds `left op right`.
    fn computed(&mut self, op: Binary, size: Size, left: Operand, right: i64) -> Variable {
        let to = self.declare(Class::Int);
        self.push(Step::Binary { op, size, to, left, right: right.into() });
        to
    }

    /// A value from 0 to `mask`.
    fn small(&mut self, mask: i64) -> Variable {
        let any = self.operand();
        self.computed(Binary::And, Size::Bits64, any, mask)
    }

    fn address(&mut self, width: Width) -> Address {
        let base = match self.rng.bool() {
            true => Operand::Refs,
            false => self.computed(Binary::Add, Size::Bits64, Operand::Refs, 300).into(),
        };
        let lowest = if base == Operand::Refs { 0 } else { -300 };
        let offset = if self.rng.bool() { 0 } else { self.rng.i32(lowest..400) };
        let index = self.rng.bool().then(|| self.small(31));
        at(base, index, self.pick(&[1, width as u8]), offset)
    }

    fn block(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..12) {
            match self.rng.u8(..16) {
                0..3 if depth > 0 => self.control(depth - 1),
                0..9 => self.integer(),
                9..12 => self.floating(),
                12..14 => self.access(),
                _ => self.call(),
            }
        }
    }

    fn control(&mut self, depth: u32) {
        let (first, end, condition) = (self.label(), self.label(), self.condition());
        if self.rng.bool() {
            self.push(Step::Branch { condition, to: first });
            self.block(depth);
            self.push(Step::Jump(end));
            if self.rng.bool() {
                self.push(Step::SlowPath { end });
            }
            self.push(Step::Label(first));
            self.block(depth);
        } else {
            self.push(Step::Label(first));
            self.block(depth);
            self.push(Step::Branch { condition, to: end });
            let (cost, exit) = (self.pick(&[20, 300, 5000]), self.exit(None));
            self.push(Step::BackEdge { cost, exit, to: first });
        }
        self.push(Step::Label(end));
    }

    fn integer(&mut self) {
        use Binary::*;
        let (to, left, right) = (self.int(), self.operand(), self.operand());
        let size = self.pick_size();
        let checked_op = {
            use Checked::*;
            self.pick(&[Add, Sub, Mul, AddUnsigned, SubUnsigned, MulUnsigned])
        };
        let step = match self.rng.u8(..28) {
            0 => Step::Move { to: self.either(), from: left },
            1 => Step::Move { to: self.either(), from: self.float(size).into() },
            2 => Step::Move { to, from: self.either().into() },
            3 | 24..28 => {
                use Unary::*;
                let widest = if size == Size::Bits64 { Width::U32 } else { Width::U16 };
                let extension = SignExtend(self.pick(&[Width::U8, Width::U16, widest]));
                let op = self.pick(&[Truncate, extension, SwapBytes, LeadingZeros, TrailingZeros]);
                Step::Unary { op, size, to, from: left }
            }
            4..7 => Step::Test { to, condition: self.condition() },
            7..9 => Step::Binary {
                op: self.pick(&[Shl, Shr, ShrLogical, RotateLeft]),
                size,
                to,
                left,
                right,
            },
            9..12 => {
                let op = self.pick(&[Div, Rem, DivUnsigned, RemUnsigned]);
                let may_be_constant = size == Size::Bits32 || matches!(op, Div | Rem);
                let right = match self.rng.u8(..if may_be_constant { 4 } else { 2 }) {
                    0 => self.computed(Max, size, right, 1).into(),
                    1 => self.computed(Min, size, right, -2).into(),
                    _ => (number(self.rng) & i64::MAX >> (64 - size as u32)).max(2).into(),
                };
                Step::Binary { op, size, to, left, right }
            }
            12..15 => {
                // As an assignment is lowered: the exit sees what the variable held before.
                let (result, exit) = (self.declare(Class::Int), self.exit(None));
                let left = if self.rng.bool() { to.into() } else { left };
                self.push(Step::Checked { op: checked_op, size, to: result, left, right, exit });
                Step::Move { to, from: result.into() }
            }
            15 => {
                Step::Checked { op: checked_op, size, to, left, right, exit: self.exit(Some(to)) }
            }
            16 => {
                let (result, exit) = (self.declare(Class::Int), self.exit(None));
                let index = if self.rng.bool() { self.small(7).into() } else { left };
                let len = if size == Size::Bits32 { self.create_low_half().into() } else { right };
                self.push(Step::BoundsCheck { size, to: result, index, len, exit });
                Step::Move { to, from: result.into() }
            }
            17 if self.rng.bool() => {
                Step::ConsumeFuel { cost: self.rng.u32(..200), exit: self.exit(None) }
            }
            17 => Step::Guard { condition: self.condition(), exit: self.exit(None) },
            _ => {
                let op =
                    self.pick(&[Add, Sub, Mul, Min, Max, MinUnsigned, MaxUnsigned, And, Or, Xor]);
                Step::Binary { op, size, to, left, right }
            }
        };
        self.push(step);
    }

    fn floating(&mut self) {
        use {Binary::*, Unary::*};
        let size = self.pick_size();
        let (to, left, right) =
            (self.float(size), self.float(size).into(), self.float(size).into());
        let step = match self.rng.u8(..9) {
            0 => Step::Unary { op: FloatToInt, size, to: self.int(), from: left },
            1 => Step::Unary { op: IntToFloat, size, to, from: self.operand() },
            2 => Step::Unary {
                op: FloatResize,
                size,
                to,
                from: self.float(get_other_size(size)).into(),
            },
            3..5 => Step::Unary {
                op: self.pick(&[FloatNeg, FloatAbs, FloatSqrt]),
                size,
                to,
                from: left,
            },
            _ => Step::Binary {
                op: self.pick(&[FloatAdd, FloatSub, FloatMul, FloatDiv]),
                size,
                to,
                left,
                right,
            },
        };
        self.push(step);
        let (left, right, end) = (to.into(), to.into(), self.label());
        let condition =
            Condition { comparison: Comparison::FloatEq, size, left, right, expected: true };
        let nan = if size == Size::Bits32 {
            f32::NAN.to_bits().into()
        } else {
            f64::NAN.to_bits() as i64
        };
        self.push(Step::Branch { condition, to: end });
        self.push(Step::Move { to, from: nan.into() });
        self.push(Step::Label(end));
    }

    fn access(&mut self) {
        let width = self.pick(&[Width::U8, Width::U16, Width::U32, Width::U64]);
        let address = self.address(width);
        let variable = match width {
            Width::U64 => self.either(),
            Width::U32 if self.rng.bool() => self.float(Size::Bits32),
            _ => self.int(),
        };
        let step = match self.rng.u8(..3) {
            0 => Step::Load { to: variable, from: address, width },
            1 => Step::Store { to: address, from: variable.into(), width, journaled: true },
            _ => Step::Store { to: address, from: self.operand(), width, journaled: true },
        };
        self.push(step);
    }

    fn call(&mut self) {
        let exit = self.exit(None);
        let step = match self.callee {
            Some((routine, parameters)) if self.rng.bool() => {
                self.routine.exits[exit.0 as usize].number = None;
                let arguments = (0..parameters).map(|_| self.operand()).collect();
                let (scalars, to) = (FRAME as u32, self.int());
                Step::Call { routine, scalars, refs: 0, arguments, to, exit }
            }
            _ if self.rng.bool() => {
                let arguments = [self.operand(), self.operand()];
                Step::Helper { helper: Helper::CompareStrings, arguments, to: self.int() }
            }
            _ => Step::Runtime {
                symbol: RuntimeSymbol::Instruction(Op::Pow),
                position: 70_001,
                exit,
            },
        };
        self.push(step);
    }
}

fn at(base: Operand, index: Option<Variable>, scale: u8, offset: i32) -> Address {
    Address { base, index, scale, offset }
}

//! What a back end compiles: a hot region, lowered to a few machine-like steps.
//!
//! The steps know nothing of objects, traps or bytecode. Every check is an explicit step that
//! leaves through an [`Exit`], so a back end that translates each step as it is described here is
//! as safe as the interpreter. `activation/abi.rs` says how the code is entered and left.

#[cfg(feature = "native")]
use super::fallible::{NoMemory, collect, with_capacity};
use crate::bytecode::Op;
use alloc::vec::Vec;
use core::fmt;

/// A loop nest or a function, with the functions that it calls.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// The root, then its callees.
    pub routines: Vec<Routine>,
    /// Where the interpreter may enter, in no particular order.
    pub entries: Vec<Entry>,
    /// How many bytecode instructions it covers.
    pub instructions: usize,
}

/// An entry point of a region.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// An index into [`Region::routines`].
    pub routine: usize,
    /// Where to start, with no variable set. `None` is the routine's first step, with parameter
    /// `i` loaded from scalar slot `i`.
    pub label: Option<Label>,
}

/// The code for one frame.
#[derive(Clone, Debug, Default)]
pub struct Routine {
    /// The variables that receive a call's arguments: at most [`MAX_PARAMETERS`], all distinct and
    /// of class [`Int`](Class::Int).
    pub parameters: Vec<Variable>,
    /// The last one does not fall through.
    pub steps: Vec<Step>,
    /// Indexed by [`Variable`].
    pub variables: Vec<Declaration>,
    /// Indexed by [`ExitId`].
    pub exits: Vec<Exit>,
    /// Every [`Label`] is below this. One that no step names need not be bound.
    pub labels: u32,
}

impl Routine {
    /// A copy that has no steps yet.
    #[cfg(feature = "native")]
    pub(crate) fn clone_without_steps(&self) -> Result<Self, NoMemory> {
        let mut exits = with_capacity(self.exits.len())?;
        for Exit { saves, number } in &self.exits {
            exits.push(Exit { saves: collect(saves.iter().copied())?, number: *number });
        }
        Ok(Self {
            parameters: collect(self.parameters.iter().copied())?,
            steps: with_capacity(self.steps.len())?,
            variables: collect(self.variables.iter().copied())?,
            exits,
            labels: self.labels,
        })
    }

    /// For each step, whether it is in a [slow path](Step::SlowPath).
    pub fn mark_slow_steps(&self) -> impl Iterator<Item = bool> {
        let mut current_end = None;
        self.steps.iter().map(move |step| {
            match *step {
                Step::SlowPath { end } => _ = current_end.get_or_insert(end),
                Step::Label(label) => _ = current_end.take_if(|end| *end == label),
                _ => {}
            }
            current_end.is_some()
        })
    }

    /// Replaces each mention of a variable with `rename(variable)`.
    pub(crate) fn rename_variables(&mut self, rename: impl Fn(Variable) -> Variable) {
        let variable = |it: &mut Variable| *it = rename(*it);
        let operand = |it: &mut Operand| {
            if let Operand::Variable(it) = it {
                variable(it);
            }
        };
        self.parameters.iter_mut().for_each(variable);
        self.exits.iter_mut().flat_map(|exit| &mut exit.saves).for_each(|it| operand(&mut it.1));
        for step in &mut self.steps {
            if let Step::Move { to, .. }
            | Step::Unary { to, .. }
            | Step::Binary { to, .. }
            | Step::Checked { to, .. }
            | Step::Test { to, .. }
            | Step::BoundsCheck { to, .. }
            | Step::Load { to, .. }
            | Step::Call { to, .. }
            | Step::Helper { to, .. } = step
            {
                variable(to);
            }
            if let Step::Load { from: address, .. } | Step::Store { to: address, .. } = step {
                operand(&mut address.base);
                address.index.iter_mut().for_each(variable);
            }
            match step {
                Step::Move { from, .. }
                | Step::Unary { from, .. }
                | Step::Store { from, .. }
                | Step::Return(from) => operand(from),
                Step::Binary { left, right, .. }
                | Step::Checked { left, right, .. }
                | Step::BoundsCheck { index: left, len: right, .. }
                | Step::Helper { arguments: [left, right], .. }
                | Step::Test { condition: Condition { left, right, .. }, .. }
                | Step::Branch { condition: Condition { left, right, .. }, .. }
                | Step::Guard { condition: Condition { left, right, .. }, .. } => {
                    [left, right].into_iter().for_each(operand);
                }
                Step::Call { arguments, .. } => arguments.iter_mut().for_each(operand),
                Step::Load { .. }
                | Step::Label(_)
                | Step::SlowPath { .. }
                | Step::Jump(_)
                | Step::ConsumeFuel { .. }
                | Step::BackEdge { .. }
                | Step::Exit(_)
                | Step::Runtime { .. } => {}
            }
        }
    }
}

/// The most arguments that a [`Step::Call`] has. Any more travel in the frame.
pub const MAX_PARAMETERS: usize = 6;

/// A routine's 64-bit local. It keeps its value across calls of either kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable(pub u32);

/// What a register allocator needs to know of a [`Variable`].
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// Its kind of register.
    pub class: Class,
}

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An integer or an address.
    Int,
    /// An IEEE 754 double. It does not occur without the `f64` feature.
    Float,
    /// An IEEE 754 single, whose 64 bits are zero-extended. So must be any value that is moved or
    /// loaded into it.
    Float32,
}

/// An input to a step. Unless the step says otherwise, a variable has the class that the step
/// computes in, and any operand may be the step's result too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A variable's value.
    Variable(Variable),
    /// An integer. A float constant is a [`Step::Move`] of its bits.
    Constant(i64),
    /// The address of the [context](super::target::ContextLayout).
    Context,
    /// The address of the frame's scalar slot 0.
    Scalars,
    /// The address of the frame's reference slot 0.
    Refs,
    /// The fuel that is left.
    Fuel,
}

impl From<Variable> for Operand {
    fn from(variable: Variable) -> Self {
        Self::Variable(variable)
    }
}

impl From<i64> for Operand {
    fn from(constant: i64) -> Self {
        Self::Constant(constant)
    }
}

/// A branch target in a routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// An index into [`Routine::exits`]. Several steps of one instruction may share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExitId(pub u32);

/// A side exit to the interpreter.
#[derive(Clone, Debug)]
pub struct Exit {
    /// Scalar slots to store first, each from a constant or a variable of any class.
    pub saves: Vec<(u16, Operand)>,
    /// What to store in the context's `exit`, along with its `frame` and `fuel`. `None` belongs to
    /// a [`Step::Call`], whose callee has stored all three.
    pub number: Option<u32>,
}

/// The address `base + index * scale + offset`, which need not be aligned.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// Never a constant.
    pub base: Operand,
    /// The result of a [`Step::BoundsCheck`], or a length.
    pub index: Option<Variable>,
    /// 1, or the width of the access.
    pub scale: u8,
    /// In bytes.
    pub offset: i32,
}

/// How many bytes a load or a store moves, in little-endian order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Width {
    U8 = 1,
    U16 = 2,
    U32 = 4,
    U64 = 8,
}

/// The operand size of a step. A 32-bit step ignores the high half of each integer operand, computes
/// floats in [`Class::Float32`], and zero-extends its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Size {
    Bits32 = 32,
    Bits64 = 64,
}

impl Size {
    /// The class of a float of this size.
    pub const fn get_float_class(self) -> Class {
        match self {
            Self::Bits32 => Class::Float32,
            Self::Bits64 => Class::Float,
        }
    }
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    /// Copies the value, which with a size of 32 bits zero-extends its low half.
    Truncate,
    /// Sign-extends from this width, which is less than the size.
    SignExtend(Width),
    /// Reverses the order of the bytes.
    SwapBytes,
    /// Gives the size for 0.
    LeadingZeros,
    /// Gives the size for 0.
    TrailingZeros,
    /// Flips the sign bit.
    FloatNeg,
    /// Clears the sign bit.
    FloatAbs,
    /// The square root.
    FloatSqrt,
    /// Rust's `as`, from a float of the other size.
    FloatResize,
    /// Rust's `as`, from an `i64` whatever the size.
    IntToFloat,
    /// Rust's `as i64`, whatever the size: it saturates, and NaN gives 0.
    FloatToInt,
}

/// An operation on two values that cannot fail. Integers wrap, and are signed unless the name
/// says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Truncates. Earlier steps have ruled out a zero divisor and overflow; a constant divisor is
    /// at least 2.
    Div,
    /// The remainder of `Div`, on the same terms.
    Rem,
    /// As `Div`. With a size of 64 bits, the divisor is not a constant.
    DivUnsigned,
    /// The remainder of `DivUnsigned`, on the same terms.
    RemUnsigned,
    Min,
    Max,
    MinUnsigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
    /// The count of a shift or a rotation is taken modulo the size.
    Shl,
    Shr,
    ShrLogical,
    RotateLeft,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
}

/// An operation that may overflow. It is signed unless the name says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Checked {
    Add,
    Sub,
    Mul,
    AddUnsigned,
    SubUnsigned,
    MulUnsigned,
}

/// How two values are compared. The float comparisons are false when either is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum Comparison {
    Eq,
    Lt,
    Le,
    /// Unsigned `<`.
    Below,
    /// `left & right != 0`.
    Overlaps,
    FloatEq,
    FloatLt,
    FloatLe,
}

/// Holds when `comparison(left, right)` equals `expected`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the type's formula names them")]
pub struct Condition {
    pub comparison: Comparison,
    pub size: Size,
    pub left: Operand,
    pub right: Operand,
    pub expected: bool,
}

impl core::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self { expected: !self.expected, ..self }
    }
}

/// A function of the runtime, which [`Target::resolve_symbol`](super::target::Target) locates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuntimeSymbol {
    /// Executes a bytecode instruction of the runtime class.
    Instruction(Op),
    /// Reads its operands from the context's `exit` and `fuel`, and writes its result to `exit`.
    SoftFloat(FloatFunction, Size),
    /// Is called by a [`Step::Helper`].
    Helper(Helper),
}

/// A function of the JIT that takes its two operands in registers. It never traps, collects garbage
/// or consumes fuel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    /// Allocates a struct with these counts of scalar and reference fields, which the code must then
    /// initialise. Returns 0 if the runtime must do that instead.
    AllocateStruct,
    /// Returns 0 if two strings are equal.
    CompareStrings,
    /// Returns the address of a key's value in a map, as this operation accesses it, or 0 if the key
    /// is absent. For a write, it inserts the key.
    FindValue(Op),
}

impl Helper {
    /// The result of `CompareStrings` or `FindValue` when the runtime must perform the operation.
    pub const DECLINED: i64 = 1;
}

/// The symbol's name, which is a C identifier.
impl fmt::Display for RuntimeSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instruction(op) => write!(f, "crowny_{op:?}"),
            Self::SoftFloat(function, size) => write!(f, "crowny_f{}_{function:?}", *size as u8),
            Self::Helper(Helper::FindValue(op)) => write!(f, "crowny_helper_{op:?}"),
            Self::Helper(helper) => write!(f, "crowny_helper_{helper:?}"),
        }
    }
}

/// A float operation in software.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the `Unary`, `Binary` or `Comparison` of that name")]
pub enum FloatFunction {
    Neg,
    Abs,
    Sqrt,
    Resize,
    FromInt,
    ToInt,
    Add,
    Sub,
    Mul,
    Div,
    Eq,
    Lt,
    Le,
}

/// One step of a routine.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each step's description names its fields")]
pub enum Step {
    /// Copies the 64 bits of `from` to `to`, whatever their classes.
    Move { to: Variable, from: Operand },
    /// `to = op(from)`.
    Unary { op: Unary, size: Size, to: Variable, from: Operand },
    /// `to = op(left, right)`.
    Binary { op: Binary, size: Size, to: Variable, left: Operand, right: Operand },
    /// `to = op(left, right)`, or takes `exit` on overflow. The exit never saves `to`.
    Checked { op: Checked, size: Size, to: Variable, left: Operand, right: Operand, exit: ExitId },
    /// `to` is 1 if `condition` holds, and otherwise 0.
    Test { to: Variable, condition: Condition },
    /// Takes `exit` unless `index < len`, unsigned; then `to = index`, which is a new temporary.
    /// `len` fits the size. Back ends mask the index here against speculation.
    BoundsCheck { size: Size, to: Variable, index: Operand, len: Operand, exit: ExitId },
    /// `to = *from`, zero-extended. `to` may be of any class with a width of `U64`, and a `Float32`
    /// with `U32`.
    Load { to: Variable, from: Address, width: Width },
    /// `*to =` the low bytes of `from`, whose class is restricted as for `Load`. If
    /// `journaled`, the store is first recorded in the [journal](super::target::JournalEntryLayout).
    Store { to: Address, from: Operand, width: Width, journaled: bool },

    /// Binds a label.
    Label(Label),
    /// Does nothing. The steps from here to the label `end` seldom run, and no step falls into them.
    SlowPath { end: Label },
    /// Goes to a label further on.
    Jump(Label),
    /// Goes to `to`, which is further on, if `condition` holds.
    Branch { condition: Condition, to: Label },
    /// Takes `exit` unless `condition` holds.
    Guard { condition: Condition, exit: ExitId },
    /// Takes `cost` from the fuel, then takes `exit` if the fuel is negative.
    ConsumeFuel { cost: u32, exit: ExitId },
    /// As `ConsumeFuel`, and then goes back to `to`. Nothing else goes back.
    BackEdge { cost: u32, exit: ExitId, to: Label },
    /// Takes an exit.
    Exit(ExitId),

    /// Runs `routines[routine]` in the frame that starts `scalars` and `refs` slots above this
    /// one, and puts what it returns in `to`. Takes `exit` if the callee left by one.
    ///
    /// `arguments` match the callee's parameters. They may travel in registers, or argument `i`
    /// in the callee's scalar slot `i`, which is known to be inside the stack.
    Call {
        routine: usize,
        scalars: u32,
        refs: u32,
        arguments: Vec<Operand>,
        to: Variable,
        exit: ExitId,
    },
    /// `fuel = symbol(context, scalars, refs, fuel, position)`; takes `exit` if it is negative.
    Runtime { symbol: RuntimeSymbol, position: u32, exit: ExitId },
    /// `to = helper(context, arguments[0], arguments[1])`, all of which are integers.
    Helper { helper: Helper, arguments: [Operand; 2], to: Variable },
    /// Returns an integer to the caller.
    Return(Operand),
}

impl Step {
    /// As `clone`, but fallible.
    #[cfg(feature = "native")]
    pub(crate) fn try_clone(&self) -> Result<Self, NoMemory> {
        Ok(match *self {
            Self::Call { routine, scalars, refs, ref arguments, to, exit } => {
                let arguments = collect(arguments.iter().copied())?;
                Self::Call { routine, scalars, refs, arguments, to, exit }
            }
            _ => self.clone(),
        })
    }

    /// The variable that it writes.
    #[inline]
    pub fn result(&self) -> Option<Variable> {
        match *self {
            Self::Move { to, .. }
            | Self::Unary { to, .. }
            | Self::Binary { to, .. }
            | Self::Checked { to, .. }
            | Self::Test { to, .. }
            | Self::BoundsCheck { to, .. }
            | Self::Load { to, .. }
            | Self::Call { to, .. }
            | Self::Helper { to, .. } => Some(to),
            _ => None,
        }
    }

    /// The label that it may go to.
    #[inline]
    pub fn target(&self) -> Option<Label> {
        match *self {
            Self::Jump(to) | Self::Branch { to, .. } | Self::BackEdge { to, .. } => Some(to),
            _ => None,
        }
    }
}

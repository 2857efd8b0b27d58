//! The operations, and the properties that follow from their rows in the opcode table.

mod columns;
mod feature;
mod packed;
mod prefix;
mod selectors;
mod table;

pub use feature::Feature;
pub use prefix::{BIAS, Prefix, WIDE_BIAS};
pub use selectors::{MAX_FORMAT_WIDTH, MathFunction, Notation, PanicKind};
pub use table::Op;
pub(crate) use table::for_each_op;

use super::effect::{Class, Effect, ScalarType, WindowKind};
use super::operand::Operand;
use columns::tabulate;

// The verifier compares numbers instead of reading these columns, so that a device links no table.
const _: [(); Op::NUMBER_LIMIT] = tabulate!((), |op| {
    let effect = op.effect();
    assert!(op.is_return() == matches!(effect, Effect::Return));
    assert!(matches!(op, Op::Halt) == matches!(effect, Effect::Halt));
    let is_final = op.is_return() || matches!(op, Op::Halt | Op::Jump);
    assert!(is_final == matches!(op.class(), Class::Final));

    let [a, b, c] = op.operands();
    let has_target =
        matches!(b, Operand::Target32) || matches!(c, Operand::Target | Operand::BackTarget);
    assert!(has_target == matches!(effect, Effect::Jump));
    let has_window = matches!(a, Operand::Window) || matches!(b, Operand::RefWindow);
    assert!(has_window == op.window_kind().is_some());

    assert!(!Prefix::is_prefix(op as u16 as u8));
    let is_signed = has_target && !matches!(c, Operand::BackTarget) || matches!(c, Operand::Signed);
    assert!((op as u16) < 256 || !(is_signed || b.is_wide() || matches!(b, Operand::Signed)));
});

impl Op {
    /// One more than the largest number of an operation. Some smaller numbers are unassigned.
    pub const NUMBER_LIMIT: usize = {
        let (mut limit, mut row) = (0, 0);
        while row < Self::ALL.len() {
            if Self::ALL[row] as usize >= limit {
                limit = Self::ALL[row] as usize + 1;
            }
            row += 1;
        }
        limit
    };

    /// The operation with this number.
    #[inline]
    pub const fn from_number(number: u16) -> Option<Self> {
        if (number as usize) < Self::NUMBER_LIMIT && packed::is_assigned(number as usize) {
            // SAFETY: an operation has this number.
            Some(unsafe { Self::from_number_unchecked(number) })
        } else {
            None
        }
    }

    /// # Safety
    /// An operation must have this number.
    #[inline(always)]
    pub(crate) const unsafe fn from_number_unchecked(number: u16) -> Self {
        // SAFETY: `Op` is a `u16` enum, and the caller guarantees the variant.
        unsafe { core::mem::transmute::<u16, Self>(number) }
    }

    /// Whether this build implements the operation.
    #[inline]
    pub const fn is_enabled(self) -> bool {
        packed::is_enabled(self)
    }

    /// The roles of fields `a`, `b` and `c`.
    #[inline]
    pub const fn operands(self) -> [Operand; 3] {
        packed::get_operands(self)
    }

    /// Whether the operation accesses only the low half of the slot in field `field_index`.
    #[inline]
    pub const fn is_narrow(self, field_index: usize) -> bool {
        const TABLE: &[[bool; 3]; Op::NUMBER_LIMIT] = &tabulate!([false; 3], |op| {
            let [a, b, c] = op.columns();
            [a.1, b.1, c.1]
        });
        TABLE[self as usize][field_index]
    }

    /// Whether operand `a` is a scalar slot that the operation writes.
    #[inline]
    pub const fn writes_scalar(self) -> bool {
        matches!(self.operands()[0], Operand::Out | Operand::InOut)
    }

    /// Whether the scalar that the operation forwards to the next instruction can be an `f64`.
    pub const fn may_give_float(self) -> bool {
        match self.scalar_type() {
            ScalarType::Float | ScalarType::FromInt | ScalarType::ToInt => true,
            ScalarType::Any => match self.class() {
                Class::Plain => self.writes_scalar(),
                Class::Call => true,
                Class::Branch | Class::Final | Class::Runtime => false,
            },
            ScalarType::Int | ScalarType::F32 => false,
        }
    }

    /// Whether the operation's scalar inputs are `f64`s.
    pub const fn reads_floats(self) -> bool {
        matches!(self.scalar_type(), ScalarType::Float | ScalarType::ToInt)
    }

    /// Whether the operation's effect is [`Effect::Return`].
    pub const fn is_return(self) -> bool {
        matches!(self, Self::Return | Self::ReturnRef | Self::ReturnUnit | Self::ReturnMany)
    }

    /// What determines the lengths of the operation's windows, if it has any.
    #[inline]
    pub const fn window_kind(self) -> Option<WindowKind> {
        match self.operands()[2] {
            Operand::Function => Some(WindowKind::Function),
            Operand::Signature => Some(WindowKind::Indirect),
            Operand::Import => Some(WindowKind::Import),
            Operand::Shape => Some(WindowKind::Struct),
            _ => None,
        }
    }
}

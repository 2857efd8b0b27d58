//! The macro that turns the rows of the opcode table into [`Op`](super::Op) and its accessors.

use crate::bytecode::operand::Operand;

/// An operand's role, and whether only the low half of its slot is accessed.
pub(super) type Column = (Operand, bool);

pub(super) const fn pad_columns(columns: &[Column]) -> [Column; 3] {
    let mut all = [(Operand::Unused, false); 3];
    all.split_at_mut(columns.len()).0.copy_from_slice(columns);
    all
}

macro_rules! parse_column {
    (In32) => {
        (Operand::In, true)
    };
    (Out32) => {
        (Operand::Out, true)
    };
    (InOut32) => {
        (Operand::InOut, true)
    };
    ($role:ident) => {
        (Operand::$role, false)
    };
}

macro_rules! opcodes {
    ($($class:ident in $feature:ident {$(
        $number:literal $name:ident($($operand:ident),*):
            $effect:ident $(($location:expr))?, $scalar_type:ident, $meaning:literal
    )*})*) => {
        use super::columns::{Column, pad_columns, parse_column};
        use crate::bytecode::{Class, Effect, Feature, Location, Operand, ScalarType};

        /// Expands to `$callback! { number name class feature; .. }`, with a row for each operation.
        macro_rules! for_each_op {
            ($callback:ident) => {
                $callback! { $($($number $name $class $feature;)*)* }
            };
        }
        pub(crate) use for_each_op;

        /// An operation. `a`, `b` and `c` are the operands in order, and `bc` is a wide one.
        ///
        /// Integer arithmetic traps on overflow unless it says "wrapping". An operation traps
        /// before it has any effect when an object is `none` or of another kind than it needs.
        ///
        /// An `In32` operand is the low half of its slot. An `Out32` result goes to the low half,
        /// and the high half is then unspecified; on 64-bit targets, every engine writes zero.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Op {
            $($(
                #[doc = concat!("`", $meaning, "` (", stringify!($($operand),*), ")")]
                $name = $number,
            )*)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &[Op] = &[$($(Op::$name,)*)*];

            pub(super) const fn columns(self) -> [Column; 3] {
                match self {
                    $($(Op::$name => pad_columns(&[$(parse_column!($operand)),*]),)*)*
                }
            }

            /// What the operation does, in terms of its operands `a`, `b` and `c`.
            pub const fn meaning(self) -> &'static str {
                match self {
                    $($(Op::$name => $meaning,)*)*
                }
            }

            /// The operation's part in control flow.
            #[inline]
            pub const fn class(self) -> Class {
                match self {
                    $($(Op::$name)|* => Class::$class,)*
                }
            }

            /// The part of the VM that implements the operation.
            #[inline]
            pub const fn feature(self) -> Feature {
                match self {
                    $($(Op::$name)|* => Feature::$feature,)*
                }
            }

            /// What the operation does besides reading and writing its operand slots.
            #[inline]
            pub const fn effect(self) -> Effect {
                use Location::*;
                match self {
                    $($(Op::$name => Effect::$effect $(($location))?,)*)*
                }
            }

            /// How the operation interprets its scalar operands.
            #[inline]
            pub const fn scalar_type(self) -> ScalarType {
                match self {
                    $($(Op::$name => ScalarType::$scalar_type,)*)*
                }
            }
        }
    };
}

/// Evaluates to an array that holds `$value` at each operation's number, and `$default` elsewhere.
macro_rules! tabulate {
    ($default:expr, |$op:ident| $value:expr) => {{
        let (mut table, mut row) = ([$default; Op::NUMBER_LIMIT], 0);
        while row < Op::ALL.len() {
            let $op = Op::ALL[row];
            table[$op as usize] = $value;
            row += 1;
        }
        table
    }};
}

pub(super) use {opcodes, parse_column, tabulate};

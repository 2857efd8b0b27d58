//! The variables of a debug build, and the types that give their slots a meaning.

#![allow(missing_docs, reason = "only a hidden module exports these")]

use std::ops::Range;

/// An index into [`Symbols::types`].
pub type TypeId = usize;

/// The names, types and slots of a program's variables.
#[derive(Clone, Default)]
pub struct Symbols {
    pub types: Vec<TypeInfo>,
    /// Their slots count from the bottom of the stack.
    pub globals: Vec<Variable>,
    /// In the order of their declarations, each with the `Site::span` numbers that it is in scope for.
    pub(crate) locals: Vec<(Variable, Range<u32>)>,
    /// The `Site::span` of each stop point, in ascending order.
    pub(crate) stop_points: Vec<(u32, StopKind)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    /// Before a statement, or after an iteration of a loop.
    Statement,
    /// After a call has returned.
    Return,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: TypeId,
    /// The scalar slots, and the reference slots.
    pub slots: [Vec<u32>; 2],
    pub storage: Storage,
}

#[derive(Clone)]
pub enum Storage {
    /// The value is in the slots.
    Slots,
    /// The value is in the fields of the struct that the one slot refers to.
    Cell,
    /// It has no slot, and is always the function of this name.
    Function(String),
}

#[derive(Clone)]
pub struct TypeInfo {
    pub name: String,
    /// The number of scalar slots, and of reference slots.
    pub counts: [u32; 2],
    /// Whether an array or a map holds a value of this type in a box.
    pub is_flat: bool,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum Shape {
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Float {
        bits: u32,
    },
    Bool,
    Char,
    Str,
    Array {
        element: TypeId,
        /// The bytes in an element, if it is a scalar.
        element_size: Option<usize>,
    },
    Map {
        key: TypeId,
        value: TypeId,
    },
    Tuple(Vec<Field>),
    Struct(Vec<Field>),
    /// An `extern struct`, with the range of its bytes that each field has.
    Context(Vec<(Field, Range<u32>)>),
    /// An `extern type`.
    Host,
    Function,
    Enum(Representation, Vec<Variant>),
}

/// The fields of a tuple or of a tuple variant have empty names.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub ty: TypeId,
}

#[derive(Clone)]
pub struct Variant {
    pub name: String,
    pub fields: Vec<Field>,
}

/// How an enum's slots give its variant.
#[derive(Clone, Copy)]
pub enum Representation {
    /// The first scalar is the variant's index, and the fields follow.
    Tagged,
    /// `None` is a null reference, and any other is the payload of `Some`.
    Nullable,
    /// The value refers to a struct that is [`Tagged`](Self::Tagged), or is null for one variant.
    Boxed { null_variant: Option<usize> },
}

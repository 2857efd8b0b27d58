//! The types of the language.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::{fmt, ptr, slice};

use hakmem_core::bytecode;

#[derive(Clone, Copy)]
pub enum Type<'a> {
    I8,
    I16,
    I32,
    /// `int`, which is `i64`.
    Int,
    U8,
    U16,
    U32,
    U64,
    F32,
    /// `float`, which is `f64`.
    Float,
    Char,
    Bool,
    Str,
    Bytes,
    Array(&'a Type<'a>),
    Map(&'a MapType<'a>),
    /// At least one element.
    Tuple(&'a TupleType<'a>),
    Function(&'a FunctionType<'a>),
    Struct(&'a Nominal<'a>),
    /// `T?` is the enum `Option<T>`.
    Enum(&'a Nominal<'a>),
    /// `()`, which is also the type of statements.
    Unit,
    /// The type of `return` and other expressions that do not finish. It fits anywhere.
    Never,
    /// A part that is not inferred yet, as in the `Option<_>` of `None`. No checked tree has one.
    Unknown,
    /// A type parameter of a generic declaration, by its index. No checked tree has one.
    Parameter(usize),
}

#[derive(PartialEq, Eq, Hash)]
pub struct MapType<'a> {
    /// An integer type, `char`, `str` or a unit-only enum.
    pub key: Type<'a>,
    pub value: Type<'a>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct TupleType<'a> {
    pub elements: &'a [Type<'a>],
}

#[derive(PartialEq, Eq, Hash)]
pub struct FunctionType<'a> {
    pub parameters: &'a [Type<'a>],
    pub result: Type<'a>,
}

/// A struct or an enum with its type arguments. It is interned, and so compares by address.
pub struct Nominal<'a> {
    /// The index in `Program::structs` or `Program::enums`.
    pub index: usize,
    /// The declared name, with no module and no type arguments.
    pub text: &'a str,
    pub arguments: &'a [Type<'a>],
    /// Identifies the declaration, which all its specialisations share.
    pub declaration: usize,
    /// Whether it is an enum whose variants have no fields.
    pub is_unit_only: bool,
    /// 1 for a struct.
    pub variant_count: usize,
    pub(super) metrics: Metrics,
}

impl Nominal<'_> {
    /// The `declaration` of `Option` and of `Result`.
    pub const OPTION: usize = 0;
    pub const RESULT: usize = 1;
}

/// Properties of a type as it would be written in full.
#[derive(Clone, Copy)]
pub(super) struct Metrics {
    pub depth: usize,
    pub node_count: usize,
    /// Whether it contains a [`Type::Unknown`] or a [`Type::Parameter`].
    pub is_partial: bool,
}

impl Metrics {
    /// The metrics of a type that consists of `parts`.
    pub fn combine<'a>(parts: impl Iterator<Item = Type<'a>>) -> Self {
        let leaf = Self { depth: 1, node_count: 1, is_partial: false };
        parts.map(Type::measure).fold(leaf, |total, part| Self {
            depth: total.depth.max(part.depth + 1),
            node_count: total.node_count + part.node_count,
            is_partial: total.is_partial || part.is_partial,
        })
    }
}

/// The width and the signedness of an integer type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
}

impl Integer {
    pub fn min(self) -> i128 {
        if self.is_signed { -1 << (self.bits - 1) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    pub fn contains(self, value: i128) -> bool {
        (self.min()..=self.max()).contains(&value)
    }

    /// The value of this type that has the same low bits as `value`.
    pub fn wrap(self, value: impl Into<i128>) -> i128 {
        (value.into().wrapping_sub(self.min()) & ((1 << self.bits) - 1)) + self.min()
    }
}

impl PartialEq for Type<'_> {
    /// Apart from the recursion, so that a comparison with a simple type is one instruction.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other) && (!self.has_parts() || self.has_parts_of(other))
    }
}

impl Eq for Type<'_> {}

impl Hash for Type<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        discriminant(self).hash(state);
        match *self {
            Self::Struct(nominal) | Self::Enum(nominal) => ptr::hash(nominal, state),
            _ => self.parts().for_each(|part| part.hash(state)),
        }
    }
}

impl<'a> Type<'a> {
    /// The names that no declaration may take.
    pub const RESERVED: [(&'static str, Self); 5] = [
        ("int", Type::Int),
        ("float", Type::Float),
        ("bool", Type::Bool),
        ("str", Type::Str),
        ("bytes", Type::Bytes),
    ];

    /// The names that a struct or an alias may shadow, as in Rust.
    pub const SIZED: [(&'static str, Self); 11] = [
        ("i8", Type::I8),
        ("i16", Type::I16),
        ("i32", Type::I32),
        ("i64", Type::Int),
        ("u8", Type::U8),
        ("u16", Type::U16),
        ("u32", Type::U32),
        ("u64", Type::U64),
        ("f32", Type::F32),
        ("f64", Type::Float),
        ("char", Type::Char),
    ];

    pub fn as_integer(self) -> Option<Integer> {
        let (bits, is_signed) = match self {
            Self::I8 => (8, true),
            Self::I16 => (16, true),
            Self::I32 => (32, true),
            Self::Int => (64, true),
            Self::U8 => (8, false),
            Self::U16 => (16, false),
            Self::U32 => (32, false),
            Self::U64 => (64, false),
            _ => return None,
        };
        Some(Integer { bits, is_signed })
    }

    pub fn is_integer(self) -> bool {
        self.as_integer().is_some()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::Float)
    }

    /// Whether it is a float or a signed integer.
    pub fn is_signed(self) -> bool {
        self.is_float() || self.as_integer().is_some_and(|integer| integer.is_signed)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// The size in bytes of an array element of this type, if it is a scalar.
    pub fn packed_size(self) -> Option<usize> {
        match self {
            Self::Bool => Some(1),
            Self::F32 | Self::Char => Some(4),
            Self::Float => Some(8),
            _ => self.as_integer().map(|integer| integer.bits as usize / 8),
        }
    }

    fn has_parts(self) -> bool {
        use Type::{Array, Enum, Function, Map, Struct, Tuple};
        matches!(self, Array(_) | Map(_) | Tuple(_) | Function(_) | Struct(_) | Enum(_))
            || matches!(self, Self::Unknown | Self::Parameter(_))
    }

    fn has_parts_of(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Struct(a), Self::Struct(b)) | (Self::Enum(a), Self::Enum(b)) => ptr::eq(a, b),
            (Self::Parameter(a), Self::Parameter(b)) => a == b,
            _ => self.parts().eq(other.parts()),
        }
    }

    /// The types that are written inside this one. The fields of a struct or an enum are not.
    pub fn parts(self) -> impl Iterator<Item = Self> + Clone {
        let (leading, last): (&[Self], _) = match self {
            Self::Array(element) => (&[], Some(*element)),
            Self::Map(map) => (slice::from_ref(&map.key), Some(map.value)),
            Self::Tuple(tuple) => (tuple.elements, None),
            Self::Function(function) => (function.parameters, Some(function.result)),
            Self::Struct(nominal) | Self::Enum(nominal) => (nominal.arguments, None),
            _ => (&[], None),
        };
        leading.iter().copied().chain(last)
    }

    /// Whether the two differ at most in their parts.
    pub(super) fn has_constructor_of(self, other: Self) -> bool {
        let get_declaration = |ty: Self| ty.as_nominal().map(|nominal| nominal.declaration);
        discriminant(&self) == discriminant(&other)
            && get_declaration(self) == get_declaration(other)
            && self.parts().count() == other.parts().count()
    }

    /// Whether the two are equal wherever both are known.
    pub(super) fn is_compatible_with(self, other: Self) -> bool {
        let is_open = |ty| matches!(ty, Self::Unknown | Self::Parameter(_));
        is_open(self)
            || is_open(other)
            || self.has_constructor_of(other)
                && self.parts().zip(other.parts()).all(|(a, b)| a.is_compatible_with(b))
    }

    pub(super) fn measure(self) -> Metrics {
        match self {
            Self::Struct(nominal) | Self::Enum(nominal) => nominal.metrics,
            Self::Unknown | Self::Parameter(_) => {
                Metrics { depth: 1, node_count: 1, is_partial: true }
            }
            _ => Metrics::combine(self.parts()),
        }
    }

    /// Whether it contains a [`Type::Unknown`] or a [`Type::Parameter`].
    #[inline]
    pub(super) fn is_partial(self) -> bool {
        self.has_parts() && self.measure().is_partial
    }

    /// Whether it is a number, a `bool` or a `char`.
    pub fn is_scalar(self) -> bool {
        self.packed_size().is_some()
    }

    /// Whether it can be printed and ordered.
    pub fn is_plain(self) -> bool {
        self.is_scalar() || self == Self::Str
    }

    /// Whether `<` applies. Tuples are ordered by their first elements that differ.
    pub fn is_ordered(self) -> bool {
        self.is_plain() || matches!(self, Self::Tuple(_)) && self.parts().all(Self::is_ordered)
    }

    pub fn is_unit_only_enum(self) -> bool {
        matches!(self, Self::Enum(nominal) if nominal.is_unit_only)
    }

    pub fn has_value(self) -> bool {
        !matches!(self, Self::Unit | Self::Never)
    }

    /// What indexing yields.
    pub fn element(self) -> Option<Self> {
        match self {
            Self::Str | Self::Bytes => Some(Self::Int),
            Self::Array(element) => Some(*element),
            Self::Map(map) => Some(map.value),
            _ => None,
        }
    }

    pub fn as_nominal(self) -> Option<&'a Nominal<'a>> {
        if let Self::Struct(nominal) | Self::Enum(nominal) = self { Some(nominal) } else { None }
    }

    pub fn struct_index(self) -> Option<usize> {
        if let Self::Struct(nominal) = self { Some(nominal.index) } else { None }
    }

    /// The `T` of an `Option<T>`.
    pub fn as_option(self) -> Option<Self> {
        let nominal = self.as_nominal().filter(|it| it.declaration == Nominal::OPTION)?;
        Some(nominal.arguments[0])
    }

    /// The `T` of an `Option<T>` or a `Result<T, E>`.
    pub fn get_payload(self) -> Option<Self> {
        self.as_option().or(self.as_result().map(|(payload, _)| payload))
    }

    /// The struct `S` of an `S?`.
    pub fn as_optional_struct(self) -> Option<Self> {
        self.as_option().filter(|payload| matches!(payload, Self::Struct(_)))
    }

    /// The `T` and the `E` of a `Result<T, E>`.
    pub fn as_result(self) -> Option<(Self, Self)> {
        let nominal = self.as_nominal().filter(|it| it.declaration == Nominal::RESULT)?;
        Some((nominal.arguments[0], nominal.arguments[1]))
    }

    /// Its letter in a symbol, or `Opaque` if it has none.
    pub fn for_host(self) -> bytecode::Type {
        use bytecode::Type as Host;
        let (element, is_array) =
            if let Self::Array(&it) = self { (it, true) } else { (self, false) };
        let (single, array) = match element {
            Self::I8 => (Host::I8, Host::I8s),
            Self::I16 => (Host::I16, Host::I16s),
            Self::I32 => (Host::I32, Host::I32s),
            Self::Int => (Host::Int, Host::Ints),
            Self::U8 => (Host::U8, Host::Bytes),
            Self::U16 => (Host::U16, Host::U16s),
            Self::U32 => (Host::U32, Host::U32s),
            Self::U64 => (Host::U64, Host::U64s),
            Self::F32 => (Host::F32, Host::F32s),
            Self::Float => (Host::Float, Host::Floats),
            Self::Str => (Host::Str, Host::Strs),
            Self::Char => (Host::Char, Host::Opaque),
            Self::Bool => (Host::Bool, Host::Opaque),
            Self::Bytes => (Host::Bytes, Host::Opaque),
            Self::Unit | Self::Never => (Host::Unit, Host::Opaque),
            _ => (Host::Opaque, Host::Opaque),
        };
        if is_array { array } else { single }
    }

    /// Whether the host may lend a value of this type, and take it back when the VM suspends.
    pub fn is_lendable(self) -> bool {
        match self {
            Self::Array(element) => element.is_number() && element.packed_size() < Some(8),
            _ => self == Self::Bytes,
        }
    }

    /// The type as a message names it.
    pub fn quoted(self) -> String {
        match self {
            Self::Unit | Self::Never => "no value".to_owned(),
            Self::Array(Self::Unknown) => "an array".to_owned(),
            _ if self.as_option() == Some(Self::Unknown) => "`none`".to_owned(),
            _ => format!("`{self}`"),
        }
    }
}

fn write_list(f: &mut fmt::Formatter, open: &str, types: &[Type], close: &str) -> fmt::Result {
    f.write_str(open)?;
    for (index, ty) in types.iter().enumerate() {
        write!(f, "{}{ty}", if index == 0 { "" } else { ", " })?;
    }
    f.write_str(close)
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Array(element) => write!(f, "[{element}]"),
            Self::Map(MapType { key, value }) => write!(f, "{{{key}: {value}}}"),
            Self::Tuple(TupleType { elements: [only] }) => write!(f, "({only},)"),
            Self::Tuple(tuple) => write_list(f, "(", tuple.elements, ")"),
            Self::Function(&FunctionType { parameters, result }) => {
                write_list(f, "fn(", parameters, ")")?;
                if result == Self::Unit { Ok(()) } else { write!(f, " -> {result}") }
            }
            _ if let Some(payload) = self.as_optional_struct() => write!(f, "{payload}?"),
            Self::Struct(nominal) | Self::Enum(nominal) => {
                f.write_str(nominal.text)?;
                match nominal.arguments {
                    [] => Ok(()),
                    arguments => write_list(f, "<", arguments, ">"),
                }
            }
            Self::Unit | Self::Never => f.write_str("()"),
            Self::Unknown | Self::Parameter(_) => f.write_str("_"),
            _ => {
                let mut names = Self::RESERVED.into_iter().chain(Self::SIZED);
                f.write_str(names.find(|(_, ty)| ty == self).expect("a built-in type").0)
            }
        }
    }
}

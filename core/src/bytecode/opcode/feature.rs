//! The parts of the instruction set that a device may leave out.

/// A group of operations that one cargo feature enables. The numbers are part of the image format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Integers, control flow, host calls, `bytes` and arrays of scalars.
    Base = 0,
    /// Structs, and arrays of references.
    Structs = 1,
    /// Sorting.
    Sort = 2,
    /// Strings and formatting.
    Strings = 3,
    /// Maps.
    Maps = 4,
    /// `f32` arithmetic.
    F32 = 5,
    /// `f64` arithmetic.
    F64 = 6,
    /// Parsing and formatting floats.
    FloatText = 7,
    /// Jump tables, indirect calls, and returns of several results.
    Control = 8,
    /// Access to a linear memory.
    Memory = 9,
    /// `copysign`, more roundings, and conversions to integers that trap.
    FloatExtras = 10,
    /// Moving and reserving elements in bulk, iterating over a map, and searching from an offset.
    Library = 11,
    /// Case conversion, character classes and escaping, which need Unicode tables.
    Unicode = 12,
    /// Trigonometric, exponential and logarithmic functions of `f32`.
    MathF32 = 13,
    /// The same functions of `f64`.
    Math = 14,
}

impl Feature {
    /// Whether this build implements the feature's operations.
    #[inline(always)]
    pub const fn is_enabled(self) -> bool {
        match self {
            Self::Base => true,
            Self::Structs => cfg!(feature = "structs"),
            Self::Sort => cfg!(feature = "sort"),
            Self::Strings => cfg!(feature = "strings"),
            Self::Maps => cfg!(feature = "maps"),
            Self::F32 => cfg!(feature = "f32"),
            Self::F64 => cfg!(feature = "f64"),
            Self::FloatText => cfg!(feature = "float-text"),
            Self::Control => cfg!(feature = "extended-control"),
            Self::Memory => cfg!(feature = "linear-memory"),
            Self::FloatExtras => cfg!(feature = "extended-float"),
            Self::Library => cfg!(feature = "extended-library"),
            Self::Unicode => cfg!(feature = "unicode"),
            Self::MathF32 => cfg!(feature = "math-f32"),
            Self::Math => cfg!(feature = "math"),
        }
    }

    /// The name of the cargo feature.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Base => "vm-base",
            Self::Structs => "structs",
            Self::Sort => "sort",
            Self::Strings => "strings",
            Self::Maps => "maps",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::FloatText => "float-text",
            Self::Control => "extended-control",
            Self::Memory => "linear-memory",
            Self::FloatExtras => "extended-float",
            Self::Library => "extended-library",
            Self::Unicode => "unicode",
            Self::MathF32 => "math-f32",
            Self::Math => "math",
        }
    }
}

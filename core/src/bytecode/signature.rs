//! The names and types by which a script and its host find each other.

/// The most parameters that a host function may be declared with.
pub const MAX_IMPORT_PARAMETERS: usize = 12;

/// The most bytes in the signature of an import. The verifier reads it at each call.
pub const MAX_IMPORT_SIGNATURE: usize = 127;

macro_rules! types {
    ($($variant:ident $letter:literal $name:literal)*) => {
        /// A type as the host sees it, and its letter in a [`Symbol`]. An array has the upper-case
        /// letter of its element type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Type {
            $(#[doc = concat!("`", $name, "`")] $variant = $letter,)*
            /// Any other reference.
            Opaque = b'?',
        }

        impl Type {
            /// The type that `letter` stands for. A space, or a byte of the code of a compound
            /// type, is `Unit`, so that only the letters of a signature count as slots.
            #[inline]
            pub const fn from_letter(letter: u8) -> Self {
                if letter.cast_signed() <= b' '.cast_signed() {
                    return Self::Unit;
                }
                match letter {
                    $($letter => Self::$variant,)*
                    _ => Self::Opaque,
                }
            }

            /// The type as a script writes it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Opaque => "<a compound type>",
                }
            }
        }
    };
}

types! {
    Unit  b'v' "()"
    Bool  b'b' "bool"
    Bytes b'y' "bytes"
    Str   b's' "str"      Strs   b'S' "[str]"
    Int   b'i' "int"      Ints   b'I' "[int]"
    Float b'f' "float"    Floats b'F' "[float]"
    I8    b'c' "i8"       I8s    b'C' "[i8]"
    I16   b'h' "i16"      I16s   b'H' "[i16]"
    I32   b'w' "i32"      I32s   b'W' "[i32]"
    U8    b'o' "u8"
    U16   b't' "u16"      U16s   b'T' "[u16]"
    U32   b'u' "u32"      U32s   b'U' "[u32]"
    U64   b'q' "u64"      U64s   b'Q' "[u64]"
    F32   b'r' "f32"      F32s   b'R' "[f32]"
    Char  b'k' "char"
}

impl Type {
    /// Whether a value of this type takes a scalar slot.
    #[cfg_attr(compact, inline(never))]
    pub const fn is_scalar(self) -> bool {
        (self as u8).is_ascii_lowercase() && !matches!(self, Self::Unit | Self::Str | Self::Bytes)
    }

    /// Whether a value of this type takes a reference slot.
    pub const fn is_ref(self) -> bool {
        !self.is_scalar() && !matches!(self, Self::Unit)
    }
}

/// A name, a colon, a type code for each parameter, and one for the result.
///
/// A code is a [`Type`] letter, or for a compound type a character that is not ASCII. The codes
/// may follow a prefix and a space. A function's prefix has a letter for each slot of its compound
/// parameters, and a global's is its [fingerprint](Self::split_prefix).
///
/// ```
/// use hakmem_core::bytecode::{Symbol, Type};
///
/// let symbol = Symbol::parse("starts_high:yib");
/// assert_eq!(symbol.name, "starts_high");
/// assert!(symbol.parameters().eq([Type::Bytes, Type::Int]));
/// assert_eq!(symbol.result(), Type::Bool);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// The name.
    pub name: &'a str,
    /// The letters after the colon.
    pub signature: &'a [u8],
}

impl<'a> Symbol<'a> {
    /// The size of the longest symbol.
    pub const MAX_LEN: usize = 2048;

    /// The result of a function that the host cannot call. Its parameters are in its prefix.
    pub const INTERNAL: u8 = b'-';

    /// The prefix of a global whose state includes a function or a host value.
    pub const UNSAVED: &'static str = "!";

    /// Splits `text` at its last colon, in time proportional to the signature.
    pub fn parse(text: &'a str) -> Self {
        let colon = text.bytes().rposition(|byte| byte == b':').unwrap_or(text.len());
        Self {
            name: text.get(..colon).unwrap_or_default(),
            signature: text.as_bytes().get(colon + 1..).unwrap_or_default(),
        }
    }

    /// Whether any of its types has no letter.
    pub fn has_compound_type(self) -> bool {
        !self.signature.is_ascii()
    }

    /// Whether the result, or the global, has a type with no letter.
    pub fn has_compound_result(self) -> bool {
        self.signature.last().is_some_and(|byte| !byte.is_ascii())
    }

    /// The prefix, which may be empty, and the type codes.
    ///
    /// A global of a compound type has a prefix if it holds state. That is a fingerprint of the
    /// type, or [`UNSAVED`](Self::UNSAVED).
    pub fn split_prefix(self) -> (&'a [u8], &'a str) {
        let mut parts = self.signature.rsplitn(2, |&byte| byte == b' ');
        let codes = parts.next().and_then(super::utf8::from_utf8).unwrap_or_default();
        (parts.next().unwrap_or_default(), codes)
    }

    /// The types of the parameters that have letters, and of the slots in the prefix.
    pub fn parameters(self) -> impl Iterator<Item = Type> + 'a {
        let letters = self.signature.split_last().map_or(&[][..], |(_, letters)| letters);
        letters.iter().map(|&letter| Type::from_letter(letter))
    }

    /// The type of the result, or of the global.
    pub fn result(self) -> Type {
        self.signature.last().map_or(Type::Unit, |&letter| Type::from_letter(letter))
    }

    /// How many slots of each bank the call of an import has for its parameters and its result.
    #[inline]
    pub fn count_window_slots(self) -> (u32, u32) {
        let ((scalars, refs), result) = (self.parameter_slots(), self.result());
        (scalars.max(result.is_scalar().into()), refs.max(result.is_ref().into()))
    }

    /// How many scalar slots and reference slots the parameters take.
    pub fn parameter_slots(self) -> (u32, u32) {
        self.parameters().fold((0, 0), |(scalars, refs), parameter| {
            (scalars + u32::from(parameter.is_scalar()), refs + u32::from(parameter.is_ref()))
        })
    }
}

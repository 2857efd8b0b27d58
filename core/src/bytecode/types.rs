//! The types section, which describes every type that has no letter.
//!
//! A type is one character, its *code*: an ASCII [letter](super::Type), or U+0080 plus the index of
//! a record. The verifier does not read the section, so every access here is checked.

use super::format::Section;
use super::reader::Image;

/// The code of record 0.
const FIRST_CODE: u32 = 0x80;

/// The code of record `index`. There is none from index 55,168 on, where the surrogates begin.
pub fn encode_type_index(index: u32) -> Option<char> {
    char::from_u32(index.checked_add(FIRST_CODE)?).filter(|&code| code < '\u{E000}')
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident $code:literal)*) => {
        /// What sort of type a [`TypeInfo`](crate::vm::TypeInfo) is, and what its members are.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum TypeKind {
            $($(#[$doc])* $variant = $code,)*
            /// A type that the image does not describe. It matches no Rust type.
            Unknown = b'?',
        }

        impl TypeKind {
            /// The kind of a letter other than an array's, or of a record's first character.
            pub(crate) const fn from_code(code: u8) -> Self {
                match code {
                    $($code => Self::$variant,)*
                    _ => Self::Unknown,
                }
            }
        }
    };
}

kinds! {
    /// `()`
    Unit b'v'
    /// `bool`
    Bool b'b'
    /// `char`
    Char b'k'
    /// `str`
    Str b's'
    /// `i8`
    I8 b'c'
    /// `i16`
    I16 b'h'
    /// `i32`
    I32 b'w'
    /// `int`
    Int b'i'
    /// `u8`
    U8 b'o'
    /// `u16`
    U16 b't'
    /// `u32`
    U32 b'u'
    /// `u64`
    U64 b'q'
    /// `f32`
    F32 b'r'
    /// `float`
    Float b'f'
    /// The member is the element. `bytes` is an array of `u8`.
    Array b'['
    /// The members are the key and the value.
    Map b'{'
    /// A tuple, or the fields of a variant, which may have names.
    Tuple b'('
    /// The members are the parameters, and then the result.
    Function b'|'
    /// The member is the type in `Some`.
    Option b'*'
    /// The members are the types in `Ok` and `Err`.
    Result b'!'
    /// The members are the fields.
    Struct b'$'
    /// The members are the variants. The type of each is `()` or a tuple.
    Enum b'#'
    /// An `extern type`, which has no members.
    Host b'@'
    /// An `extern struct`. The members are the fields.
    Context b'&'
}

/// A record of the types section.
#[derive(Clone, Copy, Debug)]
pub struct TypeRecord<'a> {
    /// The kind.
    pub kind: TypeKind,
    /// How many scalar slots and reference slots a value takes.
    pub slot_counts: (u32, u32),
    /// The declared name, then for each member a comma, its code and its name.
    pub body: &'a str,
}

impl<'a> TypeRecord<'a> {
    /// The character that stands for a slot count of 0.
    const ZERO: u32 = '0' as u32;

    /// The characters of the record's string.
    pub fn encode(self) -> impl Iterator<Item = char> {
        let (scalars, refs) = self.slot_counts;
        let header = [self.kind as u32, Self::ZERO + scalars, Self::ZERO + refs];
        header.into_iter().filter_map(char::from_u32).chain(self.body.chars())
    }

    /// The record that `code` names in `image`, if there is one.
    pub fn find(image: Image<'a>, code: char) -> Option<Self> {
        let index = u32::from(code).checked_sub(FIRST_CODE)?;
        let mut characters = image.record_text(Section::Types, index)?.chars();
        let mut header = [0_u32; 3];
        for field in &mut header {
            *field = characters.next()?.into();
        }
        let [kind, scalars, refs] = header;
        Some(Self {
            kind: TypeKind::from_code(kind.try_into().ok()?),
            slot_counts: (scalars.checked_sub(Self::ZERO)?, refs.checked_sub(Self::ZERO)?),
            body: characters.as_str(),
        })
    }
}

//! The header, the sections and their records. Every field is little-endian.

use super::checksum::checksum;
use super::instruction::{ArrayKind, WORD_SIZE};

/// The first four bytes of an image. The first is not valid UTF-8, so no source file starts so.
pub const MAGIC: [u8; 4] = *b"\xC7cyb";
/// The format version that this release writes and runs.
pub const VERSION: u32 = 2;
/// The size of the [`Header`], which the section directory follows.
pub const HEADER_SIZE: usize = Header::SIZE;
/// The size of the largest image.
pub const MAX_IMAGE_SIZE: usize = 1 << 28;
/// The most slots that a frame may have in each bank.
pub const MAX_SLOTS: u32 = u16::MAX as u32;

/// How many of a bank's `globals` are also the first slots of the top level's frame.
///
/// They are the last ones: slot 0 of function 0 is global `globals - top_level_globals(globals)`.
pub const fn top_level_globals(globals: u32) -> u32 {
    if globals < 1 << 15 { globals } else { 1 << 15 }
}

/// A value of fixed size in an image.
pub trait Record: Copy {
    /// Its size in bytes.
    const SIZE: usize;

    /// Reads it from the start of `bytes`; anything missing reads as zero.
    fn read(bytes: &[u8]) -> Self;

    /// Appends it to `out`.
    fn write(self, out: &mut impl Extend<u8>);
}

macro_rules! integer_records {
    ($($int:ty),*) => {$(
        impl Record for $int {
            const SIZE: usize = size_of::<Self>();

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                bytes.first_chunk().map_or(0, |chunk| Self::from_le_bytes(*chunk))
            }

            fn write(self, out: &mut impl Extend<u8>) {
                out.extend(self.to_le_bytes());
            }
        }
    )*};
}
integer_records!(u16, u32, i64);

/// The word at `offset`, or 0 if `bytes` end before it.
#[cfg_attr(compact, inline(never))]
#[cfg_attr(not(compact), inline)]
pub(super) fn read_word(bytes: &[u8], offset: usize) -> u32 {
    u32::read(bytes.get(offset..).unwrap_or_default())
}

/// Reads a record from the start of `bytes`, and advances `bytes` past it.
#[inline]
pub(super) fn take<R: Record>(bytes: &mut &[u8]) -> R {
    let record = R::read(bytes);
    *bytes = bytes.get(R::SIZE..).unwrap_or_default();
    record
}

macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl Record for $name {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn read(mut bytes: &[u8]) -> Self {
                Self { $($field: take(&mut bytes),)* }
            }

            fn write(self, out: &mut impl Extend<u8>) {
                $(self.$field.write(out);)*
            }
        }
    )*};
}
#[cfg(any(feature = "jit", feature = "aot"))]
pub(super) use records;

records! {
    /// The start of an image. Its first four fields are the same in every version.
    struct Header {
        /// [`MAGIC`].
        magic: u32,
        /// [`VERSION`].
        version: u32,
        /// The size of the whole image.
        size: u32,
        /// The [`checksum()`] of everything after this field.
        checksum: u32,
        /// The [`bit`](super::Feature::bit) of each feature that the image requires.
        features: u16,
        /// Bit `n` is set if the directory has an entry for the [`Section`] numbered `n`.
        sections: u16,
        /// How many scalar globals there are.
        globals: u32,
        /// How many reference globals there are.
        ref_globals: u32,
    }

    /// The location of a string in the text section.
    struct TextOffset {
        /// The offset of the string's length prefix.
        start: u32,
    }

    /// The source of the instructions from `position` up to the next record's.
    struct Line {
        /// A position in the code section. Records are in ascending order of it.
        position: u32,
        /// The line, from 1.
        line: u32,
        /// 1 + the index of the [`Inlined`] call that the line is in, or 0.
        inlined: u32,
    }

    /// How a trap's message shows the index or the key of one instruction.
    struct FormatRecord {
        /// A position in the code section. Records are in ascending order of it.
        position: u32,
        /// An [`OperandFormat`](super::OperandFormat).
        format: u32,
    }

    /// A call that the compiler replaced by the callee's code.
    struct Inlined {
        /// The callee.
        function: u32,
        /// The line of the call.
        line: u32,
        /// 1 + the index of an earlier record that the call is itself in, or 0.
        parent: u32,
    }
}

/// A function. Function 0 is the top level. Their code lies in the same order, without gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// The position of its first instruction in the code section.
    pub entry: u32,
    /// How many words of code it has, which is also the fuel that a call costs.
    pub len: u32,
    /// How many scalar slots its frame has. Its scalar parameters are the first.
    pub scalars: u32,
    /// How many reference slots its frame has. Its reference parameters are the first.
    pub refs: u32,
    /// Its [`Symbol`](super::Symbol).
    pub symbol: TextOffset,
}

impl Function {
    /// The most reference slots that a return may clear in a function of `len` words, which keeps
    /// that work within the cost of the call.
    pub const fn most_cleared(len: u32) -> u32 {
        len.saturating_add(16)
    }
}

impl Record for Function {
    const SIZE: usize = 16;

    #[inline(always)]
    fn read(mut bytes: &[u8]) -> Self {
        let (entry, len) = (take(&mut bytes), take(&mut bytes));
        let (scalars, refs) = (take::<u16>(&mut bytes).into(), take::<u16>(&mut bytes).into());
        Self { entry, len, scalars, refs, symbol: take(&mut bytes) }
    }

    fn write(self, out: &mut impl Extend<u8>) {
        debug_assert!(self.scalars.max(self.refs) <= MAX_SLOTS);
        self.entry.write(out);
        self.len.write(out);
        (self.scalars as u16).write(out);
        (self.refs as u16).write(out);
        self.symbol.write(out);
    }
}

/// A global that the host can name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Global {
    /// Its number in the bank that its type selects.
    pub slot: u32,
    /// Whether the host may write it. An image stores this in bit 31 of `slot`.
    pub mutable: bool,
    /// Its [`Symbol`](super::Symbol), which has no parameters.
    pub symbol: TextOffset,
}

impl Record for Global {
    const SIZE: usize = 8;

    #[inline]
    fn read(mut bytes: &[u8]) -> Self {
        let word: u32 = take(&mut bytes);
        Self { slot: word & u32::MAX >> 1, mutable: word >> 31 != 0, symbol: take(&mut bytes) }
    }

    fn write(self, out: &mut impl Extend<u8>) {
        (self.slot | u32::from(self.mutable) << 31).write(out);
        self.symbol.write(out);
    }
}

/// A read-only array, which [`Op::LoadData`](super::Op::LoadData) loads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArrayRecord {
    /// The offset of its elements in the data section. The elements of an [`ArrayKind::Refs`] are
    /// consecutive literals, and this is the index of the first.
    pub start: u32,
    /// How many elements it has.
    pub len: u32,
    /// The number of its [`ArrayKind`]. An image stores this in the top four bits of `len`.
    pub kind: u8,
}

impl ArrayRecord {
    const LEN_BITS: u32 = 28;
}

impl Record for ArrayRecord {
    const SIZE: usize = 8;

    #[inline]
    fn read(mut bytes: &[u8]) -> Self {
        let (start, word): (u32, u32) = (take(&mut bytes), take(&mut bytes));
        Self { start, len: word % (1 << Self::LEN_BITS), kind: (word >> Self::LEN_BITS) as u8 }
    }

    fn write(self, out: &mut impl Extend<u8>) {
        self.start.write(out);
        (self.len | u32::from(self.kind) << Self::LEN_BITS).write(out);
    }
}

impl ArrayKind {
    /// The size of one element in the data section. `None` for references, which it cannot hold.
    pub const fn packed_size(self) -> Option<usize> {
        match self {
            Self::Bytes => Some(1),
            Self::Packed16 => Some(2),
            Self::Packed32 => Some(4),
            Self::Scalars => Some(8),
            Self::Refs => None,
        }
    }
}

impl Header {
    /// The offset of the first byte that the checksum covers.
    pub const CHECKED_FROM: usize = core::mem::offset_of!(Self, features);

    /// Appends this header and the directory for sections whose sizes in bytes `get_size` returns.
    /// The caller then appends the sections in the order of [`Section::ALL`], and calls [`seal`].
    pub fn write_with_directory(
        self,
        get_size: impl Fn(Section) -> usize,
        out: &mut impl Extend<u8>,
    ) {
        let is_listed = |&section: &Section| section != Section::Text && get_size(section) != 0;
        let listed = Section::ALL.into_iter().filter(is_listed);
        let sections = listed.clone().fold(0, |mask, section| mask | 1 << section as u16);
        Self { magic: u32::from_le_bytes(MAGIC), version: VERSION, sections, ..self }.write(out);
        let mut end = HEADER_SIZE + sections.count_ones() as usize * u32::SIZE;
        for section in listed {
            end += get_size(section);
            (end as u32).write(out);
        }
    }
}

/// A part of an image. This release skips a section whose number it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Section {
    /// The instructions, counted in words.
    Code = 0,
    /// Each [`Function`].
    Functions = 1,
    /// The bits of wide integers and of floats, as `i64`.
    Constants = 2,
    /// Constant divisors, as `i64`, each 2 or more.
    Divisors = 3,
    /// The [`TextOffset`] of each string literal.
    Literals = 4,
    /// The [`TextOffset`] of each host function's [`Symbol`](super::Symbol).
    Imports = 5,
    /// Each [`Global`].
    Globals = 6,
    /// Each [`ArrayRecord`].
    Arrays = 7,
    /// The elements of read-only arrays, counted in bytes.
    Data = 8,
    /// Each [`Line`]; absent when stripped.
    Lines = 9,
    /// Each [`Inlined`] call; absent when stripped.
    Inlined = 10,
    /// The [`TextOffset`] of each [`TypeRecord`](super::TypeRecord).
    Types = 11,
    /// Each [`FormatRecord`]; absent when stripped.
    OperandFormats = 12,
    /// Machine code and its tables, counted in bytes; absent unless built for a target.
    Native = 15,
    /// UTF-8, counted in bytes. It is the rest of the image, so it has no directory entry.
    Text = 16,
}

impl Section {
    /// Every section, in the order that they have in an image.
    pub const ALL: [Self; 15] = [
        Self::Code,
        Self::Functions,
        Self::Constants,
        Self::Divisors,
        Self::Literals,
        Self::Imports,
        Self::Globals,
        Self::Arrays,
        Self::Data,
        Self::Lines,
        Self::Inlined,
        Self::Types,
        Self::OperandFormats,
        Self::Native,
        Self::Text,
    ];

    /// One more than the largest number of a section.
    pub const NUMBER_LIMIT: usize = Self::Text as usize + 1;

    /// The size of one of its records.
    #[inline]
    pub const fn record_size(self) -> usize {
        match self {
            Self::Code => WORD_SIZE,
            Self::Functions => Function::SIZE,
            Self::Constants | Self::Divisors => i64::SIZE,
            Self::Literals | Self::Imports | Self::Types => TextOffset::SIZE,
            Self::Globals => Global::SIZE,
            Self::Arrays => ArrayRecord::SIZE,
            Self::Lines => Line::SIZE,
            Self::Inlined => Inlined::SIZE,
            Self::OperandFormats => FormatRecord::SIZE,
            Self::Data | Self::Native | Self::Text => 1,
        }
    }
}

/// Writes the size and the checksum of an otherwise finished image, of any version.
///
/// Does nothing to one that is too short to have them.
pub fn seal(image: &mut [u8]) {
    let size = image.len() as u32;
    let Some((fields, checked)) = image.split_at_mut_checked(Header::CHECKED_FROM) else { return };
    let words = [size, checksum(checked)].map(u32::to_le_bytes);
    fields[core::mem::offset_of!(Header, size)..].copy_from_slice(words.as_flattened());
}

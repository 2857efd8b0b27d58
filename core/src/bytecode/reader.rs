//! A verified image, and access to its records.

use super::format::{
    ArrayRecord, Function, HEADER_SIZE, Header, Record, Section, TextOffset, VERSION, read_word,
};
use super::instruction::{ArrayKind, Instruction, Word};
use super::signature::Symbol;
use super::text::locate_string;
use core::fmt;
use core::mem::offset_of;
use core::ops::Range;

/// A compiled script that has passed the verifier. It borrows its bytes, which may be in flash.
///
/// Verify once and copy it into as many VMs as you like.
///
/// ```
/// use hakmem_core::vm::{Image, Vm};
///
/// let bytes = crowny_compiler::compile("let answer = 6 * 7;")?;
/// let image = Image::new(&bytes)?;
/// for _ in 0..3 {
///     assert_eq!(Vm::builder(image, &std::alloc::System).load()?.run(), Ok(()));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Image<'a> {
    /// At least a header, and the text section is UTF-8.
    bytes: &'a [u8],
}

/// The elements of a read-only array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstantArray<'a> {
    /// A whole number of little-endian elements, at any alignment. The kind is never `Refs`.
    Packed(ArrayKind, &'a [u8]),
    /// The literals with these indexes.
    Strings(Range<u32>),
}

impl<'a> Image<'a> {
    /// The bytes of the image.
    ///
    /// ```
    /// # use hakmem_core::vm::Image;
    /// let bytes = crowny_compiler::compile("print(6 * 7);")?;
    /// assert_eq!(Image::new(&bytes)?.as_bytes(), bytes);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn as_bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// An image with no records, for a VM whose own copy has not been allocated. It cannot run.
    pub(crate) const EMPTY: Self = Self { bytes: &[0; HEADER_SIZE] };

    /// The image in `bytes`, unchecked.
    ///
    /// # Safety
    /// `bytes` must equal those of a verified image. The verifier may pass any that hold a header,
    /// and must check the text section before it reads a string.
    pub(crate) unsafe fn relocated(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }
}

/// For this project's tools, such as the disassembler. Like `bytecode`, these are unstable.
///
/// An image of an earlier version appears to have no sections: upgrade it first.
#[doc(hidden)]
impl<'a> Image<'a> {
    /// The header.
    #[inline]
    pub fn header(self) -> Header {
        Header::read(self.bytes)
    }

    /// The header's field at `offset`, without a bounds check.
    #[inline(always)]
    pub(super) fn read_header_field<R: Record>(self, offset: usize) -> R {
        // SAFETY: the verifier rejects a shorter input before it constructs an image.
        unsafe { core::hint::assert_unchecked(self.bytes.len() >= HEADER_SIZE) };
        R::read(self.bytes.get(offset..).unwrap_or_default())
    }

    /// Whether the image has an earlier format version, which a VM migrates when it loads it.
    #[inline]
    pub fn needs_upgrade(self) -> bool {
        cfg!(feature = "migrate")
            && self.read_header_field::<u32>(offset_of!(Header, version)) != VERSION
    }

    #[inline]
    pub(crate) fn checksum(self) -> u32 {
        self.read_header_field(offset_of!(Header, checksum))
    }

    /// How many scalar globals and reference globals there are.
    #[inline]
    pub fn globals(self) -> (u32, u32) {
        (
            self.read_header_field(offset_of!(Header, globals)),
            self.read_header_field(offset_of!(Header, ref_globals)),
        )
    }

    /// The bit of each section that the directory lists.
    #[inline]
    pub(super) fn read_section_mask(self) -> u32 {
        self.read_header_field::<u16>(offset_of!(Header, sections)).into()
    }

    /// Entry `index` of the directory: the offset at which a section ends.
    #[inline]
    pub(super) fn read_directory(self, index: usize) -> usize {
        read_word(self.bytes, HEADER_SIZE + index * u32::SIZE) as usize
    }

    /// The bytes of `section`.
    pub fn section(self, section: Section) -> &'a [u8] {
        if self.needs_upgrade() {
            return &[];
        }
        let listed = self.read_section_mask();
        let index = count_bits(listed % (1 << section as u32));
        let start = match index.checked_sub(1) {
            Some(previous) => self.read_directory(previous),
            None => HEADER_SIZE + count_bits(listed) * u32::SIZE,
        };
        let end = match section {
            Section::Text => self.bytes.len(),
            _ if listed >> section as u32 & 1 != 0 => self.read_directory(index),
            _ => start,
        };
        self.bytes.get(start..end).unwrap_or_default()
    }

    /// How many records `section` has.
    #[inline]
    pub fn count(self, section: Section) -> u32 {
        (self.section(section).len() / section.record_size()) as u32
    }

    /// As `count(Section::Functions)`, in a few instructions. The image must not need an upgrade.
    #[inline]
    pub(crate) fn count_functions(self) -> u32 {
        // Every image lists its code and its functions, so they are the first two entries.
        (self.read_directory(1).wrapping_sub(self.read_directory(0)) / Function::SIZE) as u32
    }

    /// Record `index` of `section`, whose records must be of type `R`.
    #[inline]
    pub fn record<R: Record>(self, section: Section, index: u32) -> Option<R> {
        debug_assert_eq!(R::SIZE, section.record_size());
        get_record(self.section(section), R::SIZE, index).map(R::read)
    }

    /// The records of `section`, which must be of type `R`.
    pub fn records<R: Record>(self, section: Section) -> impl Iterator<Item = R> + use<'a, R> {
        debug_assert_eq!(R::SIZE, section.record_size());
        self.section(section).chunks_exact(R::SIZE).map(R::read)
    }

    /// The code section.
    #[inline]
    pub fn code(self) -> &'a [Word] {
        self.section(Section::Code).as_chunks().0
    }

    /// The instruction whose first word is at `position`.
    #[inline]
    pub fn instruction(self, position: u32) -> Option<Instruction> {
        Instruction::decode(self.code().get(position as usize..)?)
    }

    /// Each instruction that starts in `positions`, with its position. One must start at
    /// `positions.start`.
    pub fn instructions(
        self,
        mut positions: Range<u32>,
    ) -> impl Iterator<Item = (u32, Instruction)> + Clone + use<'a> {
        let code = self.code();
        core::iter::from_fn(move || {
            let position = positions.next()?;
            let instruction = Instruction::decode(code.get(position as usize..)?)?;
            positions.start = position + instruction.word_count();
            Some((position, instruction))
        })
    }

    /// The string at `offset`, if it is a valid one.
    pub fn text(self, offset: TextOffset) -> Option<&'a str> {
        let bytes = self.section(Section::Text);
        let range = locate_string(offset.start as usize, |index| bytes.get(index).copied())?;
        // SAFETY: the verifier checked that the text section is UTF-8 before anything else read it.
        unsafe { core::str::from_utf8_unchecked(bytes) }.get(range)
    }

    /// The symbol at `offset`.
    pub fn symbol(self, offset: TextOffset) -> Symbol<'a> {
        Symbol::parse(self.text(offset).unwrap_or_default())
    }

    /// The string of a literal, or the symbol of a function, import or global. Each of these
    /// records ends with a [`TextOffset`].
    pub fn record_text(self, section: Section, index: u32) -> Option<&'a str> {
        let record = get_record(self.section(section), section.record_size(), index)?;
        self.text(TextOffset::read(record.last_chunk::<{ TextOffset::SIZE }>()?))
    }

    /// The elements of read-only array `index`, if its record is a valid one.
    #[cfg_attr(compact, inline(never))]
    pub fn array(self, index: u32) -> Option<ConstantArray<'a>> {
        use ArrayKind::*;
        let ArrayRecord { start, len, kind } = self.record(Section::Arrays, index)?;
        let kind = *[Bytes, Scalars, Refs, Packed16, Packed32].get(usize::from(kind))?;
        Some(match kind.packed_size() {
            // Elements are little-endian, and are used in place.
            Some(2..) if cfg!(target_endian = "big") => return None,
            Some(size) => {
                let data = self.section(Section::Data).get(start as usize..)?;
                ConstantArray::Packed(kind, data.get(..len as usize * size)?)
            }
            None => {
                let end = start.checked_add(len)?;
                (end <= self.count(Section::Literals))
                    .then_some(ConstantArray::Strings(start..end))?
            }
        })
    }

    /// The index of the function, import or global with this name.
    pub(crate) fn find(self, section: Section, name: &str) -> Option<u32> {
        let (text, name) = (self.section(Section::Text), name.as_bytes());
        let is_named = |record: &[u8]| {
            let start = u32::from_le_bytes(*record.last_chunk()?) as usize;
            let symbol = text.get(locate_string(start, |index| text.get(index).copied())?)?;
            let (head, [b':', signature @ ..]) = symbol.split_at_checked(name.len())? else {
                return None;
            };
            // The last bytes tell most names apart, and save a call to `memcmp`.
            let may_match = cfg!(compact) || head.last() == name.last();
            (may_match && head == name && signature.iter().all(|&byte| byte != b':')).then_some(())
        };
        let (mut rest, mut index) = (self.section(section), 0);
        while is_named(rest.split_off(..section.record_size())?).is_none() {
            index += 1;
        }
        Some(index)
    }

    /// The function that holds the instruction at `position`, and its index.
    pub fn function_at(self, position: u32) -> (u32, Function) {
        let index = self.last_from(Section::Functions, position).unwrap_or(0);
        (index, self.record(Section::Functions, index).unwrap_or_default())
    }

    /// The index of the last record whose first field, a position, is at most `position`.
    pub(crate) fn last_from(self, section: Section, position: u32) -> Option<u32> {
        search_position(self.section(section), section.record_size(), position)
    }
}

/// As `count_ones`, in less flash on processors that have no instruction for it.
#[inline]
pub(super) fn count_bits(mut bits: u32) -> usize {
    let mut count = 0;
    while bits != 0 {
        (bits, count) = (bits & (bits - 1), count + 1);
    }
    count
}

/// Record `index` of a section whose records have `record_size` bytes.
#[inline]
pub(super) fn get_record(section: &[u8], record_size: usize, index: u32) -> Option<&[u8]> {
    section.get((index as usize).checked_mul(record_size)?..)?.get(..record_size)
}

/// The index of the last record of `section` whose first field is at most `position`.
pub(super) fn search_position(section: &[u8], record_size: usize, position: u32) -> Option<u32> {
    let (mut low, mut high) = (0, section.len().checked_div(record_size)?);
    while low < high {
        let middle = low.midpoint(high);
        if u32::read(section.get(middle * record_size..)?) <= position {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    (low as u32).checked_sub(1)
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Header { version, size, .. } = self.header();
        f.debug_struct("Image").field("version", &version).field("size", &size).finish()
    }
}

//! The records of a version 1 image. `docs/reference/image.md` gives their layout.

use super::opcodes::OPERATIONS;
use crate::bytecode::features::check_features;
use crate::bytecode::format::{read_word, take};
use crate::bytecode::reader::get_record;
use crate::bytecode::verifier::{Tables, verify_records};
use crate::bytecode::{Function, ImageError, Instruction, Operand, Record, Section, TextOffset};

const HEADER_SIZE: usize = 64;
/// The indexes of header words.
const GLOBAL_COUNTS: usize = 4;
const RECORD_COUNTS: usize = 6;

/// The sections in order, each with its record size.
const LAYOUT: [(Section, u8); 10] = [
    (Section::Code, 8),
    (Section::Functions, 24),
    (Section::Constants, 8),
    (Section::Divisors, 8),
    (Section::Literals, 8),
    (Section::Imports, 8),
    (Section::Globals, 16),
    (Section::Lines, 12),
    (Section::Inlined, 12),
    (Section::Text, 1),
];

/// The sections whose records end with a span of the text.
pub(super) const SECTIONS_WITH_TEXT: [Section; 4] =
    [Section::Functions, Section::Literals, Section::Imports, Section::Globals];

/// Bounds-checked access to a version 1 image. A position is the index of an instruction.
#[derive(Clone, Copy)]
pub(in crate::bytecode) struct Reader<'a> {
    bytes: &'a [u8],
}

/// A version 1 instruction.
#[derive(Clone, Copy)]
pub(super) struct Decoded {
    /// The same instruction in version 2. A jump's distance is a placeholder.
    pub(super) instruction: Instruction,
    /// The position that it may jump to.
    pub(super) target: Option<u32>,
}

impl<'a> Reader<'a> {
    pub(in crate::bytecode) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    /// Checks all that follows the checksum.
    pub(in crate::bytecode) fn verify(self) -> Result<(), ImageError> {
        let sizes = LAYOUT.iter().map(|&(it, size)| u64::from(self.count(it)) * u64::from(size));
        if HEADER_SIZE as u64 + sizes.sum::<u64>() != self.bytes.len() as u64 {
            return Err(ImageError::Sections);
        }
        check_features(self.collect_features())?;
        verify_records(self)?;
        // Each span is copied, so spans that overlap could make the upgrade quadratic in size.
        let text_size: u64 = self.strings().map(|string| string.len() as u64).sum();
        if text_size <= self.count(Section::Text).into() {
            Ok(())
        } else {
            Err(ImageError::Sections)
        }
    }

    /// The bits of the features that the instructions require.
    pub(super) fn collect_features(self) -> u16 {
        let code = (0..self.count(Section::Code)).filter_map(|position| self.read(position));
        code.fold(0, |bits, decoded| bits | decoded.instruction.op.feature().bit())
    }

    /// The string of each record of [`SECTIONS_WITH_TEXT`], in order.
    pub(super) fn strings(self) -> impl Iterator<Item = &'a str> {
        SECTIONS_WITH_TEXT.into_iter().flat_map(move |section| {
            (0..self.count(section)).filter_map(move |index| self.record_text(section, index))
        })
    }

    fn read_header_word(self, index: usize) -> u32 {
        read_word(self.bytes, index * u32::SIZE)
    }

    /// The bytes of `section` and its record size, if version 1 has that section.
    fn locate(self, section: Section) -> Option<(&'a [u8], usize)> {
        let mut rest = self.bytes.get(HEADER_SIZE..)?;
        for (index, &(candidate, record_size)) in LAYOUT.iter().enumerate() {
            let count = self.read_header_word(RECORD_COUNTS + index) as usize;
            let bytes = rest.split_off(..count.checked_mul(record_size.into())?)?;
            if candidate == section {
                return Some((bytes, record_size.into()));
            }
        }
        None
    }

    pub(super) fn record(self, section: Section, index: u32) -> Option<&'a [u8]> {
        let (bytes, record_size) = self.locate(section)?;
        get_record(bytes, record_size, index)
    }

    /// Decodes the instruction at `position`. Its forward hint has no meaning, and is dropped.
    pub(super) fn read(self, position: u32) -> Option<Decoded> {
        let (&[opcode, 0..=3], mut fields) =
            self.record(Section::Code, position)?.split_first_chunk()?
        else {
            return None;
        };
        let op = *OPERATIONS.get(usize::from(opcode))?;
        let instruction =
            Instruction::new(op, take(&mut fields), take(&mut fields), take(&mut fields));
        let Instruction { a, b, c, .. } = instruction;
        let (distance, instruction) = match op.operands() {
            [_, Operand::Target32, _] => (instruction.bc() as i32, Instruction::wide(op, a, 0)),
            [_, _, Operand::BackTarget] if c as i16 > 0 => return None,
            [_, _, Operand::Target | Operand::BackTarget] => {
                ((c as i16).into(), Instruction::new(op, a, b, 1))
            }
            _ => return Some(Decoded { instruction, target: None }),
        };
        Some(Decoded { instruction, target: Some(position.wrapping_add_signed(distance)) })
    }
}

impl<'a> Tables<'a> for Reader<'a> {
    fn section(self, section: Section) -> &'a [u8] {
        self.locate(section).unwrap_or_default().0
    }

    fn count(self, section: Section) -> u32 {
        let index = LAYOUT.iter().position(|&(candidate, _)| candidate == section);
        index.map_or(0, |index| self.read_header_word(RECORD_COUNTS + index))
    }

    fn globals(self) -> (u32, u32) {
        (self.read_header_word(GLOBAL_COUNTS), self.read_header_word(GLOBAL_COUNTS + 1))
    }

    fn function(self, index: u32) -> Option<Function> {
        let mut bytes = self.record(Section::Functions, index)?;
        let [entry, len, scalars, refs] = [(); 4].map(|()| take(&mut bytes));
        Some(Function { entry, len, scalars, refs, symbol: TextOffset::default() })
    }

    fn record_text(self, section: Section, index: u32) -> Option<&'a str> {
        let mut span = &self.record(section, index)?.last_chunk::<8>()?[..];
        let [start, len] = [(); 2].map(|()| take::<u32>(&mut span) as usize);
        // SAFETY: the verifier checks that the text section is UTF-8 before anything calls this.
        let text = unsafe { str::from_utf8_unchecked(self.section(Section::Text)) };
        text.get(start..start.checked_add(len)?)
    }

    fn global_slot(self, index: u32) -> Option<u32> {
        self.record(Section::Globals, index).map(u32::read)
    }

    fn has_valid_array(self, _index: u32) -> bool {
        false
    }

    fn decode(self, function: &Function, position: u32) -> Option<(Instruction, u32)> {
        let Decoded { instruction, target } = self.read(position)?;
        let can_jump =
            target.is_none_or(|target| target.wrapping_sub(function.entry) < function.len);
        can_jump.then_some((instruction, position + 1))
    }
}

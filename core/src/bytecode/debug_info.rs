//! From a position in the code to its function and source line.

use super::format::{FormatRecord, Inlined, Line, Record, Section};
use super::reader::{Image, get_record, search_position};
use super::signature::Symbol;

/// The first character of the name of a library function, which backtraces leave out.
pub const LIBRARY_PREFIX: char = '.';

/// The import that a debug build calls wherever it can stop. No script can declare this name.
pub const STOP_POINT_IMPORT: &str = "debugger.stop";
/// The import to which a debug build passes each line that it prints.
pub const OUTPUT_IMPORT: &str = "debugger.output";

/// The type of an index or a key, where the instruction that traps on it does not imply one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandFormat {
    /// A 32-bit index that is signed.
    SignedIndex,
    /// A `u64` key.
    UnsignedKey,
    /// A `char` key.
    CharKey,
    /// A key that is the index of an enum's variant.
    VariantKey,
}

impl<'a> Image<'a> {
    /// The format that the image records for the instruction at `position`.
    pub(crate) fn find_operand_format(self, position: u32) -> Option<OperandFormat> {
        use OperandFormat::*;
        #[cfg(feature = "migrate")]
        if self.upgrade().is_some() {
            return None;
        }
        let records = self.section(Section::OperandFormats);
        let index = search_position(records, FormatRecord::SIZE, position)?;
        let record = FormatRecord::read(get_record(records, FormatRecord::SIZE, index)?);
        [SignedIndex, UnsignedKey, CharKey, VariantKey]
            .into_iter()
            .find(|&format| record == FormatRecord { position, format: format as u32 })
    }

    /// The function name and the line of the instruction at `position`, then those of each inlined
    /// call that it is in. The top level's name is empty, and an unknown line is 0.
    ///
    /// Nothing here has been verified, so a bad record only ends the sequence.
    pub(crate) fn locate_source(self, position: u32) -> impl Iterator<Item = (&'a str, u32)> {
        let (position, function, lines, calls) = self.find_debug_records(position);
        let index = search_position(lines, Line::SIZE, position);
        let source = index.and_then(|index| get_record(lines, Line::SIZE, index));
        let Line { line, inlined, .. } = Line::read(source.unwrap_or_default());
        let mut next = Some((line, inlined));
        core::iter::from_fn(move || {
            let (line, inlined) = next?;
            let call = get_record(calls, Inlined::SIZE, inlined.wrapping_sub(1)).map(Inlined::read);
            // A parent must be an earlier record, so the walk ends whatever the image says.
            next = call.filter(|call| call.parent < inlined).map(|call| (call.line, call.parent));
            let index = call.map_or(function, |call| call.function);
            let symbol = if index == 0 { "" } else { self.get_function_symbol(index)? };
            Some((Symbol::parse(symbol).name, line))
        })
    }

    /// `position` as this image's records count it, the index of its function, and the sections of
    /// lines and of inlined calls.
    fn find_debug_records(self, position: u32) -> (u32, u32, &'a [u8], &'a [u8]) {
        #[cfg(feature = "migrate")]
        if let Some(upgrade) = self.upgrade() {
            return upgrade.find_debug_records(position);
        }
        let function = self.last_from(Section::Functions, position).unwrap_or(0);
        (position, function, self.section(Section::Lines), self.section(Section::Inlined))
    }

    fn get_function_symbol(self, index: u32) -> Option<&'a str> {
        #[cfg(feature = "migrate")]
        if let Some(upgrade) = self.upgrade() {
            return upgrade.get_function_symbol(index);
        }
        self.record_text(Section::Functions, index)
    }
}

//! Writing a version 1 image in the current format, into memory that the caller provides.

use super::reader::{Reader, SECTIONS_WITH_TEXT};
use crate::bytecode::reader::search_position;
use crate::bytecode::verifier::Tables;
use crate::bytecode::{
    Function, Global, HEADER_SIZE, Header, Image, ImageError, Line, MAX_IMAGE_SIZE, Record,
    Section, TextOffset, WORD_SIZE, encode_length, seal,
};

/// The migration of a verified version 1 image. It allocates nothing.
#[derive(Clone, Copy)]
pub struct Upgrade<'a> {
    old: Reader<'a>,
}

impl<'a> Image<'a> {
    /// The image's migration to the current version, if it has an earlier one.
    #[doc(hidden)]
    pub fn upgrade(self) -> Option<Upgrade<'a>> {
        self.needs_upgrade().then(|| Upgrade { old: Reader::new(self.as_bytes()) })
    }
}

impl<'a> Upgrade<'a> {
    /// The size of the new image in bytes.
    pub fn output_size(self) -> usize {
        let sizes = self.measure_sections(self.word_counts().sum());
        let entry_count = sizes[..Section::Text as usize].iter().filter(|&&size| size != 0).count();
        HEADER_SIZE + entry_count * u32::SIZE + sizes.iter().sum::<usize>()
    }

    /// How many elements of scratch memory [`write`](Self::write) needs.
    pub fn scratch_len(self) -> usize {
        self.old.count(Section::Code) as usize + 1
    }

    /// The most words that one instruction becomes. Fuel counts words, so the new image consumes at
    /// most this many times as much for its instructions.
    pub fn max_fuel_ratio(self) -> u32 {
        self.word_counts().max().unwrap_or(1)
    }

    /// Writes the new image to `output`, and verifies it. `output` must have
    /// [`output_size`](Self::output_size) bytes, and `scratch` [`scratch_len`](Self::scratch_len)
    /// elements.
    pub fn write<'o>(
        self,
        output: &'o mut [u8],
        scratch: &mut [u32],
    ) -> Result<Image<'o>, ImageError> {
        if output.len() > MAX_IMAGE_SIZE {
            return Err(ImageError::TooLarge);
        }
        let mut code_len = 0;
        for (new_position, word_count) in scratch.iter_mut().zip(self.word_counts().chain([0])) {
            (*new_position, code_len) = (code_len, code_len + word_count);
        }
        let out = &mut SliceWriter(output.iter_mut());
        let (sizes, (globals, ref_globals)) = (self.measure_sections(code_len), self.old.globals());
        Header { features: self.old.collect_features(), globals, ref_globals, ..Header::default() }
            .write_with_directory(|section| sizes[section as usize], out);

        let mut text_size = 0;
        for section in Section::ALL.into_iter().filter(|&section| section != Section::Text) {
            for index in 0..self.old.count(section) {
                let symbol = TextOffset { start: text_size as u32 };
                if SECTIONS_WITH_TEXT.contains(&section) {
                    text_size += self.old.record_text(section, index).map_or(0, measure_string);
                }
                self.write_record(section, index, symbol, scratch, out)
                    .ok_or(ImageError::Record { section, index })?;
            }
        }
        for string in self.old.strings() {
            out.extend(encode_length(string.len()).chain(string.bytes()));
        }
        seal(output);
        Image::new(output)
    }

    /// As [`write`](Self::write), into memory from the global allocator.
    #[cfg(feature = "alloc")]
    pub fn to_vec(self) -> Result<alloc::vec::Vec<u8>, ImageError> {
        let mut output = alloc::vec![0; self.output_size()];
        self.write(&mut output, &mut alloc::vec![0; self.scratch_len()])?;
        Ok(output)
    }

    /// The new length of each instruction.
    fn word_counts(self) -> impl Iterator<Item = u32> {
        (0..self.old.count(Section::Code)).map(move |position| self.old.count_words(position))
    }

    /// The new size of each section, by its number.
    fn measure_sections(self, code_len: u32) -> [usize; Section::NUMBER_LIMIT] {
        let mut sizes = [0; _];
        for section in Section::ALL {
            sizes[section as usize] = match section {
                Section::Code => code_len as usize * WORD_SIZE,
                Section::Text => self.old.strings().map(measure_string).sum(),
                _ => self.old.count(section) as usize * section.record_size(),
            };
        }
        sizes
    }

    /// Appends record `index` of `section`. Its string, if it has one, will be at `symbol`.
    fn write_record(
        self,
        section: Section,
        index: u32,
        symbol: TextOffset,
        new_positions: &[u32],
        out: &mut SliceWriter<'_>,
    ) -> Option<()> {
        let relocate = |position: u32| new_positions.get(position as usize).copied();
        let record = self.old.record(section, index)?;
        match section {
            Section::Code => self.old.write_instruction(index, new_positions, out)?,
            Section::Functions => {
                let function = self.old.function(index)?;
                let entry = relocate(function.entry)?;
                let len = relocate(function.entry + function.len)? - entry;
                Function { entry, len, symbol, ..function }.write(out);
            }
            Section::Literals | Section::Imports => symbol.write(out),
            Section::Globals => {
                let mutable = u32::read(record.get(u32::SIZE..)?) != 0;
                Global { slot: u32::read(record), mutable, symbol }.write(out);
            }
            Section::Lines => {
                let line = Line::read(record);
                Line { position: relocate(line.position).unwrap_or(u32::MAX), ..line }.write(out);
            }
            _ => out.extend(record.iter().copied()),
        }
        Some(())
    }

    /// As the method of `Image`, for a `position` in the new code.
    pub(in crate::bytecode) fn find_debug_records(
        self,
        position: u32,
    ) -> (u32, u32, &'a [u8], &'a [u8]) {
        let mut end = 0;
        let earlier = self.word_counts().take_while(|word_count| {
            end += word_count;
            end <= position
        });
        let (position, old) = (earlier.count() as u32, self.old);
        let record_size = old.record(Section::Functions, 0).unwrap_or_default().len();
        let function = search_position(old.section(Section::Functions), record_size, position);
        (
            position,
            function.unwrap_or(0),
            old.section(Section::Lines),
            old.section(Section::Inlined),
        )
    }

    pub(in crate::bytecode) fn get_function_symbol(self, index: u32) -> Option<&'a str> {
        self.old.record_text(Section::Functions, index)
    }
}

/// The size of `string` in the new text section.
fn measure_string(string: &str) -> usize {
    encode_length(string.len()).len() + string.len()
}

/// Fills a slice from its start, and drops what does not fit.
struct SliceWriter<'a>(core::slice::IterMut<'a, u8>);

impl Extend<u8> for SliceWriter<'_> {
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().zip(&mut self.0).for_each(|(byte, output)| *output = byte);
    }
}

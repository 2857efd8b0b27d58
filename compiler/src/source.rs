//! Source text, and positions in it.

use std::borrow::Cow;
use std::ops::Range;

use crate::limits::MAX_SOURCE_SIZE;

/// A range of bytes in a [`Source`]. All its files share one space of offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn last_byte(self) -> Span {
        Span { start: self.end.saturating_sub(1), ..self }
    }
}

#[cfg(feature = "editor")]
impl Span {
    /// Whether a cursor at `offset` is on this span or at its end.
    pub fn contains(self, offset: u32) -> bool {
        (self.start..=self.end).contains(&offset)
    }
}

/// Why [`decode`] rejected its input.
#[derive(Debug)]
pub enum DecodeError {
    TooLarge,
    NotUtf8 { line: usize, byte: u8 },
}

/// A file's text with no byte-order mark, and `\n` as its only line end.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, DecodeError> {
    if bytes.len() > MAX_SOURCE_SIZE {
        return Err(DecodeError::TooLarge);
    }
    let text = str::from_utf8(bytes).map_err(|error| {
        let valid = &bytes[..error.valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        DecodeError::NotUtf8 { line, byte: bytes[valid.len()] }
    })?;
    let text = text.trim_start_matches('\u{feff}');
    Ok(match text.contains('\r') {
        true => Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n")),
        false => Cow::Borrowed(text),
    })
}

/// The files of one compilation, in ascending order of their offsets.
#[derive(Clone, Default)]
pub struct Source<'a> {
    files: Vec<File<'a>>,
}

#[derive(Clone)]
pub struct File<'a> {
    /// What messages call it.
    pub name: Cow<'a, str>,
    /// The name in `mod name;`, or empty.
    pub module_name: String,
    text: Cow<'a, str>,
    /// The offset of each line. The first is the offset of the file.
    line_starts: Vec<u32>,
}

impl<'a> Source<'a> {
    /// Appends a file whose `text` has been [decoded](decode), and returns its offset.
    pub fn add_file(
        &mut self,
        name: impl Into<Cow<'a, str>>,
        module_name: &str,
        text: impl Into<Cow<'a, str>>,
    ) -> u32 {
        let (name, text) = (name.into(), text.into());
        // The gap of one byte keeps an empty span at the end of a file inside that file.
        let base = self.files.last().map_or(0, |last| last.get_end() + 1);
        let after_newlines = text.match_indices('\n').map(|(index, _)| base + index as u32 + 1);
        let line_starts = [base].into_iter().chain(after_newlines).collect();
        self.files.push(File { name, module_name: module_name.to_owned(), text, line_starts });
        base
    }

    /// The bytes in all files.
    pub fn get_size(&self) -> usize {
        self.files.iter().map(|file| file.text.len()).sum()
    }

    /// The file in which `span` starts.
    pub fn find_file(&self, span: Span) -> &File<'a> {
        &self.files[self.files.partition_point(|file| file.get_start() <= span.start) - 1]
    }

    /// The line of its file, from 1, on which `span` starts.
    #[cfg(test)]
    pub fn line(&self, span: Span) -> u32 {
        self.find_file(span).find_line(span.start)
    }

    pub fn line_finder(&self) -> LineFinder<'_> {
        LineFinder { source: self, line: 0, offsets: 0..0 }
    }

    pub fn into_owned(self) -> Source<'static> {
        let copy_file = |File { name, module_name, text, line_starts }| File {
            module_name,
            name: Cow::Owned(Cow::into_owned(name)),
            text: Cow::Owned(Cow::into_owned(text)),
            line_starts,
        };
        Source { files: self.files.into_iter().map(copy_file).collect() }
    }
}

#[cfg(feature = "editor")]
impl<'a> Source<'a> {
    pub fn list_files(&self) -> &[File<'a>] {
        &self.files
    }

    pub fn find_module(&self, name: &str) -> Option<&File<'a>> {
        self.files.iter().find(|file| file.module_name == name)
    }

    pub fn get_text(&self, span: Span) -> &str {
        self.find_file(span).get_text(span.start..span.end)
    }
}

impl File<'_> {
    pub fn get_start(&self) -> u32 {
        self.line_starts[0]
    }

    pub fn get_end(&self) -> u32 {
        self.get_start() + self.text.len() as u32
    }

    pub fn get_text(&self, offsets: Range<u32>) -> &str {
        let base = self.get_start();
        &self.text[(offsets.start - base) as usize..(offsets.end - base) as usize]
    }

    /// The line, from 1, that has `offset`.
    pub fn find_line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The character of its line, from 1, that is at `offset`.
    pub fn find_column(&self, offset: u32) -> u32 {
        let line_start = self.line_starts[self.find_line(offset) as usize - 1];
        self.get_text(line_start..offset).chars().count() as u32 + 1
    }

    /// The text of `line`, counted from 1.
    pub fn get_line_text(&self, line: u32) -> Option<&str> {
        self.get_line_offsets(line).map(|offsets| self.get_text(offsets))
    }

    /// The offsets of `line`, counted from 1, with its `\n`.
    pub fn get_line_offsets(&self, line: u32) -> Option<Range<u32>> {
        let start = *self.line_starts.get((line as usize).checked_sub(1)?)?;
        Some(start..self.line_starts.get(line as usize).copied().unwrap_or(self.get_end()))
    }
}

/// Finds lines quickly when most spans are on the line of the one before.
pub struct LineFinder<'a> {
    source: &'a Source<'a>,
    line: u32,
    offsets: Range<u32>,
}

impl LineFinder<'_> {
    /// The line, from 1, on which `span` starts.
    #[inline]
    pub fn line(&mut self, span: Span) -> u32 {
        if !self.offsets.contains(&span.start) {
            self.seek(span);
        }
        self.line
    }

    fn seek(&mut self, span: Span) {
        let file = self.source.find_file(span);
        let next = file.get_line_offsets(self.line + 1);
        let is_next = next.is_some_and(|offsets| offsets.contains(&span.start));
        self.line = if is_next { self.line + 1 } else { file.find_line(span.start) };
        self.offsets = file.get_line_offsets(self.line).unwrap_or_default();
    }
}

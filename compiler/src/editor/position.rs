//! Positions as the Language Server Protocol counts them.

use std::ops::Range;
use std::path::PathBuf;

use crate::source::{File, Source, Span};

/// A point in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// From 0.
    pub line: u32,
    /// In UTF-16 code units, from 0.
    pub column: u32,
}

/// A range in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file.
    pub path: PathBuf,
    /// The range.
    pub range: Range<Position>,
}

impl Position {
    fn from_offset(file: &File, offset: u32) -> Self {
        let line = file.find_line(offset);
        let start = file.get_line_offsets(line).unwrap_or_default().start;
        Self { line: line - 1, column: file.get_text(start..offset).encode_utf16().count() as u32 }
    }

    /// A position past the end of a line, or of `file`, stands for that end.
    pub(super) fn to_offset(self, file: &File) -> u32 {
        let Some(offsets) = file.get_line_offsets(self.line.saturating_add(1)) else {
            return file.get_end();
        };
        let mut column = 0;
        let before = file.get_text(offsets.clone()).chars().take_while(|&character| {
            column += character.len_utf16() as u32;
            column <= self.column && character != '\n'
        });
        offsets.start + before.map(char::len_utf8).sum::<usize>() as u32
    }
}

pub fn find_range(source: &Source, span: Span) -> Range<Position> {
    let file = source.find_file(span);
    Position::from_offset(file, span.start)..Position::from_offset(file, span.end)
}

/// `None` in the default externs, which are not a file.
pub fn find_location(source: &Source, span: Span) -> Option<Location> {
    let name = &*source.find_file(span).name;
    (!name.is_empty()).then(|| Location { path: name.into(), range: find_range(source, span) })
}

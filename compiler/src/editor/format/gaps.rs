//! What is between two tokens: whitespace and comments.

use super::document::Document;
use crate::syntax::list_comments;

/// The whitespace between two tokens that have no comment between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    Nothing,
    Space,
    /// A newline if the enclosing group breaks, and otherwise nothing.
    SoftBreak,
    /// A newline if the enclosing group breaks, and otherwise a space.
    Break,
    /// A newline if what follows does not fit, and otherwise a space.
    Fill,
    Newline,
    /// A newline, and a blank line if the source has one.
    Paragraph,
}

/// A quick test, which most gaps fail.
pub fn may_have_comment(gap: &str) -> bool {
    gap.bytes().any(|byte| matches!(byte, b'/' | b'#'))
}

#[derive(Clone, Copy)]
pub struct Gap<'a> {
    pub text: &'a str,
    pub empty: Document<'a>,
}

impl<'a> Gap<'a> {
    pub fn has_comment(self) -> bool {
        may_have_comment(self.text) && list_comments(self.text).next().is_some()
    }

    pub fn has_blank_line(self) -> bool {
        let (comments, final_count) = self.split();
        final_count > 1 || comments.iter().any(|&(count, _)| count > 1)
    }

    /// Each comment with the number of newlines before it, and the number after the last.
    fn split(self) -> (Vec<(usize, &'a str)>, usize) {
        // An omitted token may be alone on its line, which is then not blank.
        let count_newlines = |text: &str| {
            let blank_count = text.split('\n').skip(1).filter(|it| it.trim().is_empty()).count();
            blank_count.max(text.contains('\n').into())
        };
        let mut offset = 0;
        let comments = Vec::from_iter(list_comments(self.text).map(|range| {
            let start = std::mem::replace(&mut offset, range.end);
            (count_newlines(&self.text[start..range.start]), self.text[range].trim_end())
        }));
        (comments, count_newlines(&self.text[offset..]))
    }

    fn format_separator(self, separator: Separator, newline_count: usize) -> Document<'a> {
        let empty = self.empty;
        match separator {
            Separator::Nothing => empty,
            Separator::Space => empty.text(" "),
            Separator::SoftBreak => empty.newline().or_flat(empty),
            Separator::Break => empty.newline().or_flat(empty.text(" ")),
            Separator::Fill => self.format_separator(Separator::Break, 0).group(),
            // The blank line is text, so that it is not indented.
            Separator::Paragraph if newline_count > 1 => empty.unmeasured_text("\n").newline(),
            Separator::Newline | Separator::Paragraph => empty.newline(),
        }
    }

    /// Comments that a newline follows. `first` separates the first if it starts a line.
    fn format_lines(self, comments: &[(usize, &'a str)], first: Separator) -> Document<'a> {
        comments.iter().enumerate().fold(self.empty, |document, (index, &(count, comment))| {
            let separator = if index == 0 { first } else { Separator::Paragraph };
            match count {
                0 => document.unmeasured_text(" ").unmeasured_text(comment),
                _ => (document + self.format_separator(separator, count)).text(comment),
            }
        })
    }

    /// Comments after a token. The first has a space before it only if the source does.
    fn format_inline(self, comments: &[(usize, &'a str)]) -> Document<'a> {
        comments.iter().enumerate().fold(self.empty, |document, (index, (_, comment))| {
            let has_space = index > 0 || !self.text.starts_with('/');
            document.text(if has_space { " " } else { "" }).text(comment)
        })
    }

    /// A comment stays on the line of the next token if it was there. A newline after it stays too.
    pub fn format(self, separator: Separator) -> Document<'a> {
        if matches!(self.text, "" | " ") {
            return self.format_separator(separator, 0);
        }
        let (comments, final_count) = self.split();
        let last_break = comments.iter().rposition(|&(count, _)| count > 0);
        let line_count = if final_count > 0 { comments.len() } else { last_break.unwrap_or(0) };
        let (lines, inline) = comments.split_at(line_count);
        let newline_count = inline.first().map_or(final_count, |&(count, _)| count);
        let mut document = match (lines, separator) {
            ([], Separator::Nothing) if !inline.is_empty() => {
                let has_space = self.text.ends_with(char::is_whitespace);
                return self.format_inline(inline).text(if has_space { " " } else { "" });
            }
            ([], _) => self.format_separator(separator, newline_count),
            _ => {
                self.format_lines(lines, separator.into_newline())
                    + self.format_separator(Separator::Paragraph, newline_count)
            }
        };
        for (_, comment) in inline {
            document = document.text(comment).text(" ");
        }
        document
    }

    /// The gap before a closing bracket: its comments, which are indented, and its separator.
    pub fn format_last(self, first: Separator, separator: Separator) -> [Document<'a>; 2] {
        let (comments, _) = self.split();
        if self.has_comment() && self.text.contains('\n') || separator == Separator::Newline {
            return [self.format_lines(&comments, first), self.empty.newline()];
        }
        match separator {
            Separator::Nothing => [self.format(separator), self.empty],
            _ => [self.format_inline(&comments), self.format_separator(separator, 0)],
        }
    }
}

impl Separator {
    /// The separator that replaces it before a comment that starts a line.
    fn into_newline(self) -> Self {
        if self == Self::Paragraph { self } else { Self::Newline }
    }
}

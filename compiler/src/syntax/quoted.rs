//! The insides of string, format string, character and byte literals.

use std::borrow::Cow;

use hakmem_core::bytecode::{Align, Radix};
use unicode_ident::is_xid_continue;

use super::ast::{FormatSpec, Notation};
use super::lexer::{Lexer, starts_name};
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;

/// What ended a run of text in a format string.
#[derive(PartialEq, Eq)]
pub enum TextEnd {
    Quote,
    Hole,
}

/// The spans of the names in `{x:width$.precision$}`.
#[derive(Default)]
pub struct CountNames {
    pub width: Option<Span>,
    pub precision: Option<Span>,
}

fn report_non_ascii(span: Span) -> Problem {
    Problem::new(span, "a byte string holds only ASCII characters")
        .help(r"write any other byte as `\xNN`")
}

impl<'s> Lexer<'s> {
    /// Reads past the closing quote of the string that began at `opening`.
    pub fn string(&mut self, opening: Span) -> Result<Cow<'s, str>, Problem> {
        Ok(self.text_until_end(opening, false)?.0)
    }

    /// Reads past the next `{` or the closing quote of the format string that began at `opening`.
    pub fn format_text(&mut self, opening: Span) -> Result<(Cow<'s, str>, TextEnd), Problem> {
        self.text_until_end(opening, true)
    }

    fn text_until_end(
        &mut self,
        opening: Span,
        holes: bool,
    ) -> Result<(Cow<'s, str>, TextEnd), Problem> {
        let start = self.at;
        self.skip_bytes(|byte| !matches!(byte, b'"' | b'\\' | b'{' | b'}'));
        let mut text = Cow::Borrowed(&self.text[start..self.at]);
        loop {
            match self.next_char() {
                None => return Err(Problem::new(opening, "this string is never closed")),
                Some('"') => return Ok((text, TextEnd::Quote)),
                Some('\\') if self.eat("\n") => _ = self.eat_while(|c| c.is_ascii_whitespace()),
                Some('\\') => text.to_mut().push(self.escape('\x7f')?),
                Some('{') if holes && !self.eat("{") => return Ok((text, TextEnd::Hole)),
                Some('}') if holes && !self.eat("}") => {
                    return Err(Problem::new(
                        self.span_from(self.at - 1),
                        "this `}` closes no hole",
                    )
                    .help("write `}}` for the character itself"));
                }
                Some(c) => text.to_mut().push(c),
            }
        }
    }

    /// Reads past the closing quote of the byte literal that began at `opening`.
    pub fn byte(&mut self, opening: Span) -> Result<u8, Problem> {
        let c = if self.eat("\\") {
            Some(self.escape('\u{ff}')?)
        } else {
            self.next_char().filter(char::is_ascii)
        };
        match c.and_then(|c| u8::try_from(c).ok()) {
            Some(byte) if self.eat("'") => Ok(byte),
            _ => Err(Problem::new(opening, "a byte literal holds one ASCII character or escape")),
        }
    }

    /// Reads past the closing quote of the character literal that began at `opening`.
    pub fn character(&mut self, opening: Span) -> Result<char, Problem> {
        let character = match self.next_char() {
            Some('\\') => Some(self.escape('\x7f')?),
            other => other.filter(|&c| c != '\'' && c != '\n'),
        };
        character.filter(|_| self.eat("'")).ok_or_else(|| {
            Problem::new(opening, "a character literal holds one character or escape")
                .help("a string takes double quotes: \"ab\"")
        })
    }

    /// Reads past the closing quote of the byte string that began at `opening`.
    pub fn byte_string(&mut self, opening: Span) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        loop {
            let start = self.at;
            let character = match self.next_char() {
                None => return Err(Problem::new(opening, "this string is never closed")),
                Some('"') => return Ok(bytes),
                Some('\\') if self.eat("\n") => {
                    self.skip_bytes(|byte| byte.is_ascii_whitespace());
                    continue;
                }
                Some('\\') if self.peek() == Some('u') => None,
                Some('\\') => Some(self.escape('\u{ff}')?),
                other => other.filter(char::is_ascii),
            };
            let byte = character.and_then(|c| u8::try_from(c).ok());
            bytes.push(byte.ok_or_else(|| report_non_ascii(self.span_from(start)))?);
        }
    }

    /// Reads past the end of the raw string that began at `opening`.
    pub fn raw_string(&mut self, opening: Span) -> Result<&'s str, Problem> {
        let opening_text = self.get_text(opening);
        let terminator = format!("\"{}", opening_text.trim_matches(|c| c != '#'));
        let Some((text, _)) = self.rest().split_once(&terminator) else {
            return Err(Problem::new(opening, "this string is never closed")
                .help(format!("it ends at the next `{terminator}`")));
        };
        self.at += text.len() + terminator.len();
        if opening_text.starts_with('b') && !text.is_ascii() {
            return Err(report_non_ascii(opening));
        }
        Ok(text)
    }

    /// Reads what follows a backslash. `\x` may go up to `highest`.
    fn escape(&mut self, highest: char) -> Result<char, Problem> {
        let start = self.at - 1;
        let from_hex = |digits: &str| {
            let code = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
            code.and_then(char::from_u32)
        };
        let escaped = match self.next_char() {
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('0') => Some('\0'),
            Some(c @ ('\\' | '"' | '\'')) => Some(c),
            Some('x') => {
                let c = self.rest().get(..2).and_then(from_hex).inspect(|_| self.at += 2);
                c.filter(|&c| c <= highest)
            }
            Some('u') if self.eat("{") => {
                from_hex(self.eat_while(|c| c.is_ascii_hexdigit())).filter(|_| self.eat("}"))
            }
            _ => None,
        };
        escaped.ok_or_else(|| {
            Problem::new(self.span_from(start), "unknown escape")
                .help(r#"the escapes are \n \r \t \0 \\ \" \' \x7f and \u{10ffff}"#)
        })
    }

    /// Reads from after the `:` of a hole past its `}`.
    pub fn format_spec(&mut self) -> Result<(FormatSpec, CountNames), Problem> {
        let start = self.at;
        let mut spec = FormatSpec::default();
        let mut after_fill = *self;
        if let Some(fill) = after_fill.next_char().filter(|&c| c != '}' && c.len_utf16() == 1)
            && let Some(align) = after_fill.align()
        {
            *self = after_fill;
            (spec.fill, spec.align) = (Some(fill), Some(align));
        } else {
            spec.align = self.align();
        }
        spec.plus = self.eat("+");
        spec.prefix = self.eat("#");
        spec.zeros = self.eat("0");
        let mut names = CountNames { width: self.eat_count_name(), precision: None };
        if names.width.is_none() {
            spec.width = self.count()?.unwrap_or(0);
        }
        let has_point = self.eat(".");
        if has_point {
            spec.precision = self.count()?;
            names.precision = spec.precision.is_none().then(|| self.eat_count_name()).flatten();
        }
        let radixes =
            [("x", Radix::Hex), ("X", Radix::UpperHex), ("b", Radix::Binary), ("o", Radix::Octal)];
        spec.radix = radixes.iter().find(|(mark, _)| self.eat(mark)).map(|entry| entry.1);
        if spec.radix.is_none() {
            let notations = [
                ("?", Notation::Debug),
                ("e", Notation::LowerExponent),
                ("E", Notation::UpperExponent),
            ];
            spec.notation = notations.iter().find(|(mark, _)| self.eat(mark)).map(|entry| entry.1);
        }
        if has_point == (spec.precision.is_some() || names.precision.is_some()) && self.eat("}") {
            return Ok((spec, names));
        }
        // The lookahead of `is_at_path_separator` also ends here, so it stops at the next `:`.
        self.eat_while(|c| !matches!(c, '}' | '"' | '\n' | ':'));
        Err(Problem::new(self.span_from(start), "unknown format")
            .help("formats look like `{x:?}`, `{x:<8}`, `{x:.3}`, `{x:08x}` and `{x:width$}`"))
    }

    /// Reads `name$`, and returns the span of the name.
    fn eat_count_name(&mut self) -> Option<Span> {
        let mut ahead = *self;
        let is_name = ahead.eat_while(is_xid_continue).starts_with(starts_name);
        let span = ahead.span_from(self.at);
        (is_name && ahead.eat("$")).then(|| {
            *self = ahead;
            span
        })
    }

    fn align(&mut self) -> Option<Align> {
        let marks = [("<", Align::Left), ("^", Align::Center), (">", Align::Right)];
        marks.iter().find(|(mark, _)| self.eat(mark)).map(|entry| entry.1)
    }

    fn count(&mut self) -> Result<Option<u16>, Problem> {
        let start = self.at;
        let digits = self.eat_while(|c| c.is_ascii_digit());
        match digits.parse() {
            Ok(count) if count <= limits::FORMAT_WIDTH => Ok(Some(count)),
            _ if digits.is_empty() => Ok(None),
            _ => {
                let message = format!("a width or a precision is at most {}", limits::FORMAT_WIDTH);
                Err(Problem::new(self.span_from(start), message))
            }
        }
    }
}

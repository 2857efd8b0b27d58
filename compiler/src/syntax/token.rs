//! The words of the language.

use super::ast::{ArithOp, CompareOp};
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8, align(2))]
pub enum Kind {
    Name,
    /// `'outer`
    Label,
    Int,
    Float,
    /// The `"` that opens a string. The parser asks the lexer for the rest.
    Quote,
    /// The `f"` that opens a format string.
    FormatQuote,
    /// The `b'` that opens a byte literal.
    ByteQuote,
    /// The `'` that opens a character literal.
    CharQuote,
    /// The `b"` that opens a byte string.
    ByteStringQuote,
    /// The `r"`, `r#"` or `br"` that opens a raw string.
    RawQuote,
    Arith(ArithOp),
    Compound(ArithOp),
    Compare(CompareOp),
    AndAnd,
    OrOr,
    Bang,
    Equals,
    Arrow,
    FatArrow,
    At,
    /// `#[`
    OpenAttribute,
    Colon,
    Comma,
    Dot,
    DotDot,
    DotDotEquals,
    Question,
    Semicolon,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    As,
    Break,
    Const,
    Continue,
    Else,
    Extern,
    False,
    Fn,
    For,
    If,
    In,
    Let,
    Loop,
    Mut,
    None,
    Return,
    Struct,
    True,
    While,
    End,
}

pub const KEYWORDS: &[(&str, Kind)] = &[
    ("as", Kind::As),
    ("break", Kind::Break),
    ("const", Kind::Const),
    ("continue", Kind::Continue),
    ("else", Kind::Else),
    ("extern", Kind::Extern),
    ("false", Kind::False),
    ("fn", Kind::Fn),
    ("for", Kind::For),
    ("if", Kind::If),
    ("in", Kind::In),
    ("let", Kind::Let),
    ("loop", Kind::Loop),
    ("mut", Kind::Mut),
    ("none", Kind::None),
    ("return", Kind::Return),
    ("struct", Kind::Struct),
    ("true", Kind::True),
    ("while", Kind::While),
];

/// Marks that start alike stand together, the longest first and a single character last.
const PUNCTUATION: &[(&str, Kind)] = &[
    ("(", Kind::OpenParen),
    (")", Kind::CloseParen),
    (";", Kind::Semicolon),
    (",", Kind::Comma),
    ("{", Kind::OpenBrace),
    ("}", Kind::CloseBrace),
    ("[", Kind::OpenBracket),
    ("]", Kind::CloseBracket),
    ("==", Kind::Compare(CompareOp::Eq)),
    ("=>", Kind::FatArrow),
    ("=", Kind::Equals),
    ("..=", Kind::DotDotEquals),
    ("..", Kind::DotDot),
    (".", Kind::Dot),
    (":", Kind::Colon),
    ("+=", Kind::Compound(ArithOp::Add)),
    ("+", Kind::Arith(ArithOp::Add)),
    ("->", Kind::Arrow),
    ("-=", Kind::Compound(ArithOp::Sub)),
    ("-", Kind::Arith(ArithOp::Sub)),
    ("*=", Kind::Compound(ArithOp::Mul)),
    ("*", Kind::Arith(ArithOp::Mul)),
    ("/=", Kind::Compound(ArithOp::Div)),
    ("/", Kind::Arith(ArithOp::Div)),
    ("%=", Kind::Compound(ArithOp::Rem)),
    ("%", Kind::Arith(ArithOp::Rem)),
    ("<<=", Kind::Compound(ArithOp::Shl)),
    ("<<", Kind::Arith(ArithOp::Shl)),
    ("<=", Kind::Compare(CompareOp::Le)),
    ("<", Kind::Compare(CompareOp::Lt)),
    (">>=", Kind::Compound(ArithOp::Shr)),
    (">>", Kind::Arith(ArithOp::Shr)),
    (">=", Kind::Compare(CompareOp::Ge)),
    (">", Kind::Compare(CompareOp::Gt)),
    ("!=", Kind::Compare(CompareOp::Ne)),
    ("!", Kind::Bang),
    ("&&", Kind::AndAnd),
    ("&=", Kind::Compound(ArithOp::And)),
    ("&", Kind::Arith(ArithOp::And)),
    ("||", Kind::OrOr),
    ("|=", Kind::Compound(ArithOp::Or)),
    ("|", Kind::Arith(ArithOp::Or)),
    ("^=", Kind::Compound(ArithOp::Xor)),
    ("^", Kind::Arith(ArithOp::Xor)),
    ("?", Kind::Question),
    ("@", Kind::At),
    ("\"", Kind::Quote),
];

/// As `starts_with`, but with no call of `memcmp` for so few bytes.
#[inline]
pub fn has_prefix(text: &[u8], prefix: &str) -> bool {
    prefix.len() <= text.len() && prefix.bytes().zip(text).all(|(wanted, &found)| wanted == found)
}

/// The keyword that `word` is, or else [`Kind::Name`].
#[inline]
pub fn word_kind(word: &[u8]) -> Kind {
    const fn hash(word: &[u8]) -> usize {
        (25 * word[0] as usize + word[word.len() - 1] as usize + word.len()) % 64
    }
    static BY_HASH: [(&str, Kind); 64] = {
        let (mut table, mut row) = ([("", Kind::Name); 64], 0);
        while row < KEYWORDS.len() {
            let place = &mut table[hash(KEYWORDS[row].0.as_bytes())];
            assert!(place.0.is_empty(), "two keywords collide: change the hash");
            *place = KEYWORDS[row];
            row += 1;
        }
        table
    };
    let (keyword, kind) = BY_HASH[hash(word)];
    if keyword.len() == word.len() && has_prefix(word, keyword) { kind } else { Kind::Name }
}

/// What a byte has to do with marks.
#[derive(Clone, Copy)]
struct MarkByte {
    /// The mark that it is on its own.
    alone: Option<Kind>,
    /// The first row of [`PUNCTUATION`] that starts with it.
    first_row: u8,
    is_second_of_a_mark: bool,
}

static MARK_BYTES: [MarkByte; 256] = {
    let mut table = [MarkByte { alone: None, first_row: 0, is_second_of_a_mark: false }; 256];
    let mut row = PUNCTUATION.len();
    while row > 0 {
        row -= 1;
        let (text, kind) = PUNCTUATION[row];
        let text = text.as_bytes();
        table[text[0] as usize].first_row = row as u8;
        match text.len() {
            1 => table[text[0] as usize].alone = Some(kind),
            _ => table[text[1] as usize].is_second_of_a_mark = true,
        }
    }
    table
};

/// The mark that `text` starts with, and its length.
#[inline]
pub fn mark(text: &[u8]) -> Option<(Kind, usize)> {
    let MarkByte { alone, first_row, .. } = MARK_BYTES[usize::from(*text.first()?)];
    let alone = alone?;
    if !text.get(1).is_some_and(|&next| MARK_BYTES[usize::from(next)].is_second_of_a_mark) {
        return Some((alone, 1));
    }
    let longest = PUNCTUATION[first_row.into()..].iter().find(|(mark, _)| has_prefix(text, mark));
    longest.map(|&(mark, kind)| (kind, mark.len()))
}

impl Kind {
    /// How a keyword or a mark is written.
    pub fn spelling(self) -> &'static str {
        let mut fixed = KEYWORDS.iter().chain(PUNCTUATION);
        fixed.find(|&&(_, kind)| kind == self).map_or("", |&(text, _)| text)
    }
}

impl ArithOp {
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    pub fn spelling(self) -> &'static str {
        Kind::Arith(self).spelling()
    }
}

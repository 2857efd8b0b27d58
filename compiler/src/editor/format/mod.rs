//! The formatter. It changes only whitespace and the tokens that the concrete syntax tree omits.

mod document;
mod formatter;
mod gaps;
mod lists;
mod nodes;

use std::hash::{BuildHasher, Hash, Hasher};

use bumpalo::Bump;
use foldhash::quality::FixedState;

use crate::diagnostic::{Error, Problem};
use crate::limits::MAX_SOURCE_SIZE;
use crate::source::{self, Source};
use crate::syntax::concrete::Node;
use crate::syntax::{list_comments, parse_concrete};
use formatter::Formatter;
use gaps::{Separator, may_have_comment};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A line break that lands beside a block comment is preserved by the next pass, which can change
/// the layout around it. Formatting therefore repeats until the text is stable.
const MAX_PASS_COUNT: usize = 8;

/// The fewest bytes of source that are formatted as one document, unless the file ends.
const MIN_PART_SIZE: u32 = 256;

/// Formats a script. It keeps a byte-order mark, and the first line's choice of LF or CRLF.
///
/// ```
/// let formatted = crowny_compiler::editor::format("let x=1+2;// sum", "sum.cy")?;
/// assert_eq!(formatted, "let x = 1 + 2; // sum\n");
/// # Ok::<(), crowny_compiler::Error>(())
/// ```
///
/// # Errors
///
/// If the script does not parse, or would exceed [`MAX_SOURCE_SIZE`]. The error calls it `name`.
pub fn format(script: impl AsRef<[u8]>, name: &str) -> Result<String, Error> {
    let bytes = script.as_ref();
    let mut source = Source::default();
    let outcome = source::decode(bytes).map_err(Problem::from).and_then(|text| {
        source.add_file(name, "", text.clone());
        restore_encoding(format_until_stable(text.into_owned())?, bytes)
    });
    outcome.map_err(|problem| Error::new(vec![problem], &source, name))
}

/// Each pass also verifies that the previous one preserved the tree and the comments.
fn format_until_stable(mut text: String) -> Result<String, Problem> {
    let mut original_hash = None;
    for _ in 0..MAX_PASS_COUNT {
        let arena = Bump::new();
        let statements = match parse_concrete(&text, &arena) {
            Ok(statements) => statements,
            Err(problem) if original_hash.is_none() => return Err(problem),
            Err(_) => break,
        };
        let hash = hash_contents(&statements, &text);
        if hash != *original_hash.get_or_insert(hash) {
            break;
        }
        let formatted = render_file(&statements, &text).ok_or_else(report_size)?;
        if formatted == text {
            return Ok(formatted);
        }
        text = formatted;
    }
    Err(Problem::unplaced("internal error: the formatter's output failed verification")
        .help("the script is unchanged; please report this as a bug"))
}

/// The formatted `text`, or `None` if it exceeds [`MAX_SOURCE_SIZE`].
///
/// A document is far larger than its text, so it is built for a part of the file at a time.
fn render_file(mut statements: &[Node], text: &str) -> Option<String> {
    let (mut output, mut offset) = (String::new(), 0);
    loop {
        // A comment after a statement can change the layout of its last line.
        let ends_part = |[left, right]: &[Node; 2]| {
            left.span.end >= offset + MIN_PART_SIZE
                && !may_have_comment(&text[left.span.end as usize..right.span.start as usize])
        };
        let last_index = statements.array_windows().position(ends_part);
        let arena = pretty::Arena::new();
        let formatter = Formatter::new(text, &arena);
        let Some(part) = last_index.and_then(|last| statements.split_off(..=last)) else {
            formatter.format_rest_of_file(statements, offset).render(&mut output)?;
            return Some(output.trim_start().to_owned());
        };
        formatter.format_lines(part, offset, Separator::Paragraph).render(&mut output)?;
        offset = part.last()?.span.end;
    }
}

/// A hash of the tree and the comments of `text`.
fn hash_contents(statements: &[Node], text: &str) -> u64 {
    fn visit(nodes: &[Node], text: &str, offset: &mut usize, hasher: &mut impl Hasher) {
        for node in nodes {
            hash_comments(&text[*offset..node.span.start as usize], hasher);
            (node.kind, node.children.len()).hash(hasher);
            *offset = node.span.start as usize;
            visit(node.children, text, offset, hasher);
            *offset = node.span.end as usize;
        }
    }
    fn hash_comments(gap: &str, hasher: &mut impl Hasher) {
        if may_have_comment(gap) {
            list_comments(gap).for_each(|range| gap[range].trim_end().hash(hasher));
        }
    }
    let (mut offset, mut hasher) = (0, FixedState::default().build_hasher());
    visit(statements, text, &mut offset, &mut hasher);
    hash_comments(&text[offset..], &mut hasher);
    hasher.finish()
}

/// Gives `text` the line ends and the byte-order mark of `original`.
fn restore_encoding(mut text: String, original: &[u8]) -> Result<String, Problem> {
    let first_line = original.split_inclusive(|&byte| byte == b'\n').next();
    if first_line.is_some_and(|line| line.ends_with(b"\r\n")) {
        text = text.replace('\n', "\r\n");
    }
    if original.starts_with(BYTE_ORDER_MARK.as_bytes()) {
        text.insert_str(0, BYTE_ORDER_MARK);
    }
    if text.len() > MAX_SOURCE_SIZE { Err(report_size()) } else { Ok(text) }
}

fn report_size() -> Problem {
    let limit = MAX_SOURCE_SIZE >> 20;
    Problem::unplaced(format!("the formatted script would be over the limit of {limit} MiB"))
}

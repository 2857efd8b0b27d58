//! The layout of what is between brackets.

use super::document::{Document, MAX_WIDTH, UNBOUNDED};
use super::formatter::{BraceStyle, Formatter};
use super::gaps::Separator;
use crate::syntax::concrete::{Node, NodeKind};

/// A list whose elements are all at most this wide, and have no brackets, fills its lines.
const MAX_FILLED_WIDTH: usize = 10;

/// The opening bracket, the contents and the closing bracket of a `Delimited`.
fn split_brackets<'a>(node: &Node<'a>) -> (&'a Node<'a>, &'a [Node<'a>], &'a Node<'a>) {
    let [opener, contents @ .., closer] = node.children else { unreachable!("it has brackets") };
    (opener, contents, closer)
}

/// Whether the last of several arguments may start on the line of the call.
fn is_block_like(element: &[Node]) -> bool {
    use NodeKind::{Block, Closure, Control};
    matches!(element, [Node { kind: Block | Closure | Control, .. }])
}

impl<'a> Formatter<'a> {
    pub fn format_delimited(&self, node: &Node<'a>, style: BraceStyle) -> Document<'a> {
        let (opener, contents, _) = split_brackets(node);
        let is_list = node.kind == NodeKind::Delimited { is_list: true };
        match contents.first().map(|first| first.kind) {
            None | Some(NodeKind::Statement | NodeKind::Arm) => self.format_body(node, false),
            _ if style == BraceStyle::Vertical => self.format_list(node, Separator::Newline),
            _ if style == BraceStyle::Padded => self.format_list(node, Separator::Break),
            _ if is_list && !self.is_in_type => self.format_list(node, Separator::SoftBreak),
            _ => {
                let document = self.format_sequence(node.children);
                let is_operand = opener.get_text() == "(" && !self.is_in_type;
                if is_operand { document } else { document.with_head_width(UNBOUNDED) }
            }
        }
    }

    /// Statements or arms, one on each line. The first follows the gap from `offset`.
    pub fn format_lines(&self, lines: &[Node<'a>], offset: u32, first: Separator) -> Document<'a> {
        let (mut document, mut offset, mut separator) = (self.empty, offset, first);
        for line in lines {
            document += self.get_gap(offset, line.span.start).format(separator);
            document += self.format_node(line);
            (offset, separator) = (line.span.end, Separator::Paragraph);
        }
        document
    }

    /// Brackets around statements or arms. If it `may_be_flat`, the enclosing group decides.
    pub fn format_body(&self, node: &Node<'a>, may_be_flat: bool) -> Document<'a> {
        let (opener, lines, _) = split_brackets(node);
        let separator = match lines {
            [] => Separator::Nothing,
            _ if may_be_flat => Separator::Break,
            _ => Separator::Newline,
        };
        self.enclose(node, self.format_lines(lines, opener.span.end, separator), separator)
    }

    /// Adds the brackets of `node` to its formatted `contents`.
    fn enclose(&self, node: &Node<'a>, contents: Document<'a>, padding: Separator) -> Document<'a> {
        let (opener, elements, closer) = split_brackets(node);
        let first = if elements.is_empty() { Separator::Newline } else { Separator::Paragraph };
        let gap = self.get_gap_between(elements.last().unwrap_or(opener), closer);
        let [comments, separator] = gap.format_last(first, padding);
        let contents = (contents + comments).indent() + separator;
        let document = (self.format_node(opener) + contents).text(closer.get_text());
        document.with_head_width(if contents.width == 0 { UNBOUNDED } else { 1 })
    }

    /// Elements between commas: on one line, or else on a line each.
    fn format_list(&self, node: &Node<'a>, padding: Separator) -> Document<'a> {
        let (opener, contents, _) = split_brackets(node);
        let elements = Vec::from_iter(contents.split_inclusive(|it| it.get_text() == ","));
        let documents = Vec::from_iter(elements.iter().map(|it| self.format_sequence(it)));
        // A comma counts in the width.
        let is_short =
            |it: &Document| it.width <= MAX_FILLED_WIDTH + 1 && it.head_width == UNBOUNDED;
        let separator = match opener.get_text() {
            _ if padding == Separator::Newline => Separator::Paragraph,
            "[" if documents.iter().all(is_short) => Separator::Fill,
            _ => Separator::Break,
        };

        let mut list = self.get_gap_between(opener, &contents[0]).format(padding) + documents[0];
        for (pair, &document) in elements.windows(2).zip(&documents[1..]) {
            let gap = self.get_gap_between(&pair[0][pair[0].len() - 1], &pair[1][0]);
            list += gap.format(if gap.has_blank_line() { Separator::Paragraph } else { separator });
            list += document;
        }
        if node.kind == (NodeKind::Delimited { is_list: true }) {
            list += self.empty.text(",").or_flat(self.empty);
        }
        let list = self.enclose(node, list, padding);

        let (last, leading) = documents.split_last().expect("the list is not empty");
        let is_plain = |pair: &[Node<'a>]| {
            let gap = self.get_gap_between(&pair[0], &pair[1]);
            !gap.has_comment() && !gap.has_blank_line()
        };
        let may_overflow = matches!(contents, [_]) || is_block_like(elements[leading.len()]);
        if opener.get_text() != "(" || !may_overflow || !node.children.windows(2).all(is_plain) {
            return list.group();
        }
        // The last argument starts on this line and breaks inside, as in `items.map(|item| {`.
        let start = leading.iter().fold(self.empty.text("("), |all, &it| (all + it).text(" "));
        let head_width = start.width + last.head_width;
        let overflowed = (start + *last).text(")");
        let list = list.or_if(overflowed, move |column, _| column + head_width <= MAX_WIDTH);
        list.group().with_head_width(if head_width < UNBOUNDED { head_width } else { 1 })
    }
}

//! The layout of statements and expressions.

use super::document::{Document, INDENT_WIDTH, MAX_WIDTH, UNBOUNDED};
use super::formatter::{BraceStyle, Formatter};
use super::gaps::{Gap, Separator};
use crate::syntax::concrete::{Node, NodeKind};

/// Whether a space separates two adjacent children of a node.
fn needs_space(left: &Node, right: &Node) -> bool {
    match (left.get_text(), right.get_text()) {
        // Without a space, `1. ..2.` would be other tokens.
        (_, "." | ".." | "..=") => get_last_token(left).ends_with('.'),
        ("(" | "[" | "{" | "#[" | "<" | "|" | "&" | "::" | "." | ".." | "..=", _) => false,
        (_, ")" | "]" | "}" | ">" | "|" | "::" | "," | ";" | ":" | "?") => false,
        _ => !matches!(right.get_opener(), "(" | "[" | "<"),
    }
}

fn get_last_token<'a>(node: &Node<'a>) -> &'a str {
    node.children.last().map_or(node.get_text(), get_last_token)
}

/// Whether `block` is one expression with no `;`, which may share a line with its braces.
fn is_expression_block(block: &Node) -> bool {
    matches!(block.children[0].children, [_, statement, _] if get_last_token(statement) != ";")
}

/// Splits a chain of postfix operators into its root and its operators, in source order.
fn split_chain<'n, 'a>(mut node: &'n Node<'a>) -> (&'n Node<'a>, Vec<&'a [Node<'a>]>) {
    let mut links = Vec::new();
    while node.kind == NodeKind::Postfix {
        links.push(node.children);
        node = &node.children[0];
    }
    links.reverse();
    (node, links)
}

/// For each of `links`, whether a line may start with it: any member from the first call on.
fn find_chain_breaks(links: &[&[Node]]) -> Vec<bool> {
    let mut has_call = false;
    Vec::from_iter(links.iter().map(|link| {
        has_call |= link.len() > 3;
        has_call && link[1].get_text() == "."
    }))
}

impl<'a> Formatter<'a> {
    /// The file from `offset`, where `statements` remain.
    pub fn format_rest_of_file(&self, statements: &[Node<'a>], offset: u32) -> Document<'a> {
        let end = statements.last().map_or(offset, |last| last.span.end);
        let gap = self.get_gap(end, self.text.len() as u32);
        let [comments, newline] = gap.format_last(Separator::Paragraph, Separator::Newline);
        self.format_lines(statements, offset, Separator::Paragraph) + comments + newline
    }

    pub fn format_node(&self, node: &Node<'a>) -> Document<'a> {
        let children = node.children;
        match node.kind {
            NodeKind::Token(text) => self.empty.text(text),
            NodeKind::Delimited { .. } => self.format_delimited(node, BraceStyle::Tight),
            NodeKind::Block => self.format_body(&children[0], is_expression_block(node)).group(),
            NodeKind::Statement => self.format_parts(children, BraceStyle::Vertical),
            NodeKind::Arm => self.format_arm(children),
            NodeKind::If => self.format_if(children),
            NodeKind::Control => self.format_branch(children, false),
            NodeKind::Closure => self.format_closure(children),
            NodeKind::Binary => self.format_operators(children, Separator::Break, Document::indent),
            NodeKind::Alternatives => self.format_operators(children, Separator::Fill, |it| it),
            NodeKind::Prefix => {
                let gap = self.get_gap_between(&children[0], &children[1]);
                let operator = self.format_node(&children[0]) + gap.format(Separator::Nothing);
                operator + self.format_node(&children[1])
            }
            NodeKind::Postfix => self.format_chain(node),
            NodeKind::Type => Self { is_in_type: true, ..*self }.format_sequence(children),
            NodeKind::Bracketed | NodeKind::Other => self.format_sequence(children),
        }
    }

    pub fn format_sequence(&self, nodes: &[Node<'a>]) -> Document<'a> {
        self.format_parts(nodes, BraceStyle::Padded)
    }

    /// Joins `nodes` on one line. Braces after a name have `style`.
    fn format_parts(&self, nodes: &[Node<'a>], style: BraceStyle) -> Document<'a> {
        let mut document = self.format_node(&nodes[0]);
        for [left, right] in nodes.array_windows() {
            // The block of a function or an arm is never on one line.
            let is_body = match left.get_text() {
                "=" | "else" => false,
                text => text == "=>" || style == BraceStyle::Vertical,
            };
            let next = match right.kind {
                NodeKind::Block if is_body => self.format_body(&right.children[0], false),
                _ if right.get_opener() == "{" && left.get_text() != "::" => {
                    self.format_delimited(right, style)
                }
                _ => self.format_node(right),
            };
            document = self.join(document, [left, right], next);
        }
        document
    }

    /// Appends to `document`, which ends with `left`, the gap and then `next`, which is `right`.
    fn join(
        &self,
        document: Document<'a>,
        pair: [&Node<'a>; 2],
        next: Document<'a>,
    ) -> Document<'a> {
        let [left, right] = pair;
        let gap = self.get_gap_between(left, right);
        match left.get_text() {
            "=>" if next.head_width < UNBOUNDED && !gap.has_comment() => {
                document.end_lookahead().text(" ") + next
            }
            text if matches!(text, "=>" | "in") || text.ends_with('=') && text != "..=" => {
                document.end_lookahead() + self.format_value(gap, next)
            }
            _ if left.get_opener() == "#[" => document + gap.format(Separator::Newline) + next,
            _ => {
                let has_space = needs_space(left, right);
                let gap = gap.format(if has_space { Separator::Space } else { Separator::Nothing });
                let is_outdented = right.kind == NodeKind::Block
                    || matches!(right.get_text(), "else" | ")" | "]" | "}");
                document + if is_outdented { gap } else { gap.indent() } + next
            }
        }
    }

    /// The `value` after `=`. It moves to the next line if it fits only there.
    fn format_value(&self, gap: Gap<'a>, value: Document<'a>) -> Document<'a> {
        let spaced = gap.format(Separator::Space);
        if gap.has_comment() {
            return if spaced.width < UNBOUNDED {
                spaced + value
            } else {
                (spaced + value).indent()
            };
        }
        // A `;` or a `,` follows.
        let width = value.width + 1;
        let moved = (self.empty.newline() + value).indent();
        (spaced + value).or_if(moved, move |column, indentation| {
            column + 1 + width > MAX_WIDTH && indentation + INDENT_WIDTH + width <= MAX_WIDTH
        })
    }

    fn format_arm(&self, nodes: &[Node<'a>]) -> Document<'a> {
        let document = self.format_sequence(nodes);
        if nodes[nodes.len() - 1].kind == NodeKind::Block { document } else { document.text(",") }
    }

    fn format_closure(&self, nodes: &[Node<'a>]) -> Document<'a> {
        let document = self.format_sequence(nodes);
        let ends_in_brace = get_last_token(&nodes[nodes.len() - 1]) == "}";
        if ends_in_brace { document } else { document.with_head_width(UNBOUNDED) }
    }

    /// A header and its braces. After a header of several lines, the `{` starts a line.
    fn format_branch(&self, nodes: &[Node<'a>], may_be_flat: bool) -> Document<'a> {
        let [.., last, body] = nodes else { unreachable!("a keyword precedes the braces") };
        let gap = self.get_gap_between(last, body).format(Separator::Break);
        let header = (self.format_sequence(&nodes[..nodes.len() - 1]) + gap).group();
        let braces = if body.kind == NodeKind::Block { &body.children[0] } else { body };
        header.with_head_width(UNBOUNDED) + self.format_body(braces, may_be_flat)
    }

    /// Only `if a { b } else { c }` may be on one line.
    fn format_if(&self, nodes: &[Node<'a>]) -> Document<'a> {
        let may_be_flat = matches!(nodes, [_, _, first, _, second]
            if is_expression_block(first) && is_expression_block(second));
        let branches = nodes.split_inclusive(|node| node.kind == NodeKind::Block);
        let (mut document, mut previous) = (self.empty, None);
        for branch in branches {
            let next = self.format_branch(branch, may_be_flat);
            document = match previous.replace(&branch[branch.len() - 1]) {
                Some(previous) => self.join(document, [previous, &branch[0]], next),
                None => next,
            };
        }
        document.group()
    }

    /// Operands and infix operators. A line breaks before an operator.
    fn format_operators(
        &self,
        nodes: &[Node<'a>],
        separator: Separator,
        indent: fn(Document<'a>) -> Document<'a>,
    ) -> Document<'a> {
        let mut rest = self.empty;
        for [left, operator, right] in nodes.array_windows().step_by(2) {
            rest += self.get_gap_between(left, operator).format(separator);
            rest += self.format_node(operator);
            rest += self.get_gap_between(operator, right).format(Separator::Space);
            rest += self.format_node(right);
        }
        (self.format_node(&nodes[0]) + indent(rest)).group().with_head_width(UNBOUNDED)
    }

    /// A chain of calls is on one line, or breaks only in its last call, or has a line for each.
    fn format_chain(&self, node: &Node<'a>) -> Document<'a> {
        let (root, links) = split_chain(node);
        // The documents between the points where a line may break, with the gap before each.
        let mut segments = Vec::new();
        let mut start = self.format_node(root);
        for (link, may_break) in links.iter().zip(find_chain_breaks(&links)) {
            let next = self.format_sequence(&link[1..]);
            let gap = self.get_gap_between(&link[0], &link[1]);
            let is_number = |node: &Node| node.get_text().starts_with(|c: char| c.is_ascii_digit());
            let last = segments.last_mut().map_or(&mut start, |(_, last)| last);
            if is_number(&link[0])
                && (needs_space(&link[0], &link[1]) || link.iter().skip(2).any(is_number))
            {
                *last += gap.format(Separator::Space) + next;
            } else if may_break {
                segments.push((gap, next));
            } else {
                *last = self.join(*last, [&link[0], &link[1]], next);
            }
        }
        let has_comment = segments.iter().any(|(gap, _)| gap.has_comment());
        let joined = segments.iter().fold(start, |all, &(_, next)| all + next);
        if segments.len() < 2 && !has_comment {
            return joined;
        }
        let mut lines = self.empty;
        for (index, &(gap, next)) in segments.iter().enumerate() {
            // A root such as `self` would be narrower than the indentation below it.
            let is_attached = index == 0 && start.width <= INDENT_WIDTH;
            let separator = if is_attached { Separator::Nothing } else { Separator::SoftBreak };
            lines += gap.format(separator) + next;
        }
        let vertical = start + lines.indent();
        let (_, last) = segments[segments.len() - 1];
        let leading = segments[..segments.len() - 1].iter().fold(start, |all, &(_, it)| all + it);
        let head_width = if has_comment { UNBOUNDED } else { leading.width + last.head_width };
        let is_overflow_better = move |column, indentation| {
            column + head_width <= MAX_WIDTH && indentation + INDENT_WIDTH + last.width > MAX_WIDTH
        };
        let chain = vertical.or_if(joined, is_overflow_better).group();
        chain.with_head_width(if last.width > MAX_WIDTH { head_width } else { UNBOUNDED })
    }
}

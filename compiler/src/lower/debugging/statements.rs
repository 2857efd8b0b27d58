//! Finds the statements of a body, and the locals that come into scope with each.

use crate::lower::function::{collect_bindings, collect_definitions};
use crate::lower::recorder::{Statement, Statements};
use crate::source::Source;
use crate::typeck::tree::{Expr, ExprKind, LoopHeader};

/// The offset at which a line starts, which identifies it among all files.
type Line = Option<u32>;

struct Finder<'s, 'a> {
    source: &'s Source<'s>,
    statements: Statements<'a>,
}

pub fn find_statements<'a>(body: Expr<'a>, source: &Source) -> Statements<'a> {
    let mut finder = Finder { source, statements: Statements::default() };
    finder.add_statement(body, Vec::new(), None);
    finder.statements
}

/// The locals that `condition` binds if it holds.
fn list_condition_bindings(condition: Expr) -> Vec<usize> {
    let mut locals = Vec::new();
    if let ExprKind::Matches(_, pattern) = condition.kind {
        collect_bindings(pattern, &mut locals);
    }
    locals
}

impl<'a> Finder<'_, 'a> {
    /// Adds `expr`, which follows a stop point on `line`, and returns the line of its own.
    fn add_statement(&mut self, expr: Expr<'a>, bindings: Vec<usize>, line: Line) -> Line {
        let file = self.source.find_file(expr.span);
        let own_line = match expr.kind {
            ExprKind::Block(..) => line,
            _ => file.get_line_offsets(file.find_line(expr.span.start)).map(|it| it.start),
        };
        let has_stop_point = own_line != line;
        self.statements
            .insert(expr, Statement { has_stop_point, bindings, definitions: Vec::new() });
        self.visit(expr, own_line);
        own_line
    }

    fn visit(&mut self, expr: Expr<'a>, mut line: Line) {
        match expr.kind {
            ExprKind::Block(statements, tail) => {
                for statement in statements.iter().copied().chain(tail) {
                    line = self.add_statement(statement, Vec::new(), line);
                    self.statements.entry(statement).and_modify(|added| {
                        collect_definitions(statement, &mut added.definitions);
                    });
                }
            }
            ExprKind::If(arms, otherwise) => {
                for &(condition, body) in arms {
                    line = self.add_statement(condition, Vec::new(), line);
                    self.add_statement(body, list_condition_bindings(condition), line);
                }
                if let Some(body) = otherwise {
                    self.add_statement(body, Vec::new(), line);
                }
            }
            ExprKind::Match(scrutinee, arms) => {
                self.visit(scrutinee, line);
                for arm in arms {
                    let mut bindings = Vec::new();
                    collect_bindings(arm.pattern, &mut bindings);
                    let line =
                        arm.guard.map_or(line, |it| self.add_statement(it, bindings.clone(), line));
                    self.add_statement(arm.body, bindings, line);
                }
            }
            ExprKind::Loop(header, body) => {
                let bindings = match *header {
                    LoopHeader::Forever => Vec::new(),
                    LoopHeader::While(condition) => list_condition_bindings(condition),
                    LoopHeader::Range { local, .. } | LoopHeader::Each { local, .. } => vec![local],
                };
                self.add_statement(body, bindings, line);
                expr.for_each_child(|child| {
                    if !std::ptr::eq(child, body) {
                        self.visit(child, line);
                    }
                });
            }
            _ => expr.for_each_child(|child| self.visit(child, line)),
        }
    }
}

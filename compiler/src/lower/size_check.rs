//! Refuses a program with a value that is too large for a struct object to hold.

use foldhash::HashSet;

use super::layout::{Counts, Layout, TAG, add_counts};
use crate::diagnostic::Problem;
use crate::limits::{FIELDS, PARAMETERS};
use crate::source::Span;
use crate::typeck::tree::{Expr, ExprKind, Program};
use crate::typeck::types::Type;

struct SizeCheck<'c, 'a> {
    program: &'c Program<'a>,
    layout: &'c Layout,
    checked_types: HashSet<Type<'a>>,
}

fn check_counts(counts: Counts, span: Span, subject: impl Fn() -> String) -> Result<(), Problem> {
    let [scalars, references] = counts;
    if scalars.max(references) as usize <= FIELDS {
        return Ok(());
    }
    let message = format!(
        "{} holds {scalars} numbers and {references} references, over the limit of {FIELDS} each",
        subject()
    );
    Err(Problem::new(span, message)
        .help("move some of the values into a struct, which is one reference"))
}

/// A type that is too large is also too long to print in full.
fn name_type(ty: Type) -> String {
    ty.as_nominal().map_or("this tuple".to_owned(), |nominal| format!("`{}`", nominal.text))
}

pub fn check_sizes(program: &Program, layout: &Layout) -> Result<(), Problem> {
    let mut check = SizeCheck { program, layout, checked_types: HashSet::default() };
    for declared in &program.structs {
        for &(name, ty) in declared.fields {
            check.check_type(ty, name.span)?;
        }
        if let Some((name, _)) = declared.fields.last() {
            check_counts(layout.count_fields(declared.fields), name.span, || {
                name_type(declared.ty)
            })?;
        }
    }
    // `Option` and `Result` are checked where they are used.
    let is_declared = |ty: Type| ty.as_option().is_none() && ty.as_result().is_none();
    for declared in program.enums.iter().filter(|it| is_declared(it.ty)) {
        for variant in declared.variants {
            let counts = add_counts(TAG, layout.count_fields(variant.fields));
            check_counts(counts, variant.name.span, || name_type(declared.ty))?;
            variant
                .fields
                .iter()
                .try_for_each(|&(_, ty)| check.check_type(ty, variant.name.span))?;
        }
    }
    let signatures = program.functions.iter().map(|function| function.signature);
    for signature in signatures.chain(program.externs.iter().copied()) {
        let span = signature.name.span;
        signature.parameters.iter().try_for_each(|&ty| check.check_type(ty, span))?;
        check.check_type(signature.result, span)?;
        let count: u32 = layout.count_list(signature.parameters).iter().sum();
        if count as usize > PARAMETERS {
            let message =
                format!("the parameters hold {count} values, over the limit of {PARAMETERS}");
            return Err(Problem::new(span, message));
        }
    }
    let mut bodies = program.functions.iter().map(|it| &it.body).chain([&program.top_level]);
    bodies.try_for_each(|body| check.check_expression(body.expr))
}

impl<'a> SizeCheck<'_, 'a> {
    fn check_type(&mut self, ty: Type<'a>, span: Span) -> Result<(), Problem> {
        if ty.parts().next().is_none() || !self.checked_types.insert(ty) {
            return Ok(());
        }
        check_counts(self.layout.count_slots(ty), span, || name_type(ty))?;
        ty.parts().try_for_each(|part| self.check_type(part, span))
    }

    fn check_expression(&mut self, expr: Expr<'a>) -> Result<(), Problem> {
        match expr.kind {
            ExprKind::Tuple(_) | ExprKind::Variant(..) | ExprKind::Array(_) | ExprKind::Map(_) => {
                self.check_type(expr.ty, expr.span)?;
            }
            ExprKind::Closure(function, _) => {
                let counts = self.layout.count_environment(&self.program.functions[function]);
                check_counts(counts, expr.span, || "this closure".to_owned())?;
            }
            _ => {}
        }
        let mut outcome = Ok(());
        expr.for_each_child(|child| {
            if outcome.is_ok() {
                outcome = self.check_expression(child);
            }
        });
        outcome
    }
}

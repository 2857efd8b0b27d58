//! The functions that the checker types itself, such as `print` and `assert`.

use super::checker::{Checked, Checker};
use super::methods::{self, Method};
use super::operators::require_printable;
use super::tree::{Expr, ExprKind};
use super::types::Type;
use super::value::Value;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

pub const BUILT_IN_FUNCTIONS: [&str; 5] = ["assert", "bytes", "panic", "print", "ptr_eq"];

impl<'s, 'a> Checker<'s, 'a> {
    /// Returns `None` if `name` is not a built-in function.
    pub(super) fn call_built_in(
        &mut self,
        name: Name<'s>,
        arguments: &[ast::Expr<'s>],
        span: Span,
    ) -> Checked<Option<Expr<'a>>> {
        let require_count =
            |this: &Self, count| this.require_argument_count(name, arguments, count);
        let (method, checked, ty) = match name.text {
            "bytes" => {
                require_count(self, 1)?;
                (Method::NewBytes, vec![self.expect_index(arguments[0])?], Type::Bytes)
            }
            "assert" => {
                require_count(self, arguments.len().clamp(1, 2))?;
                let mut checked = vec![self.expect(arguments[0], Type::Bool)?];
                checked.extend(
                    arguments.get(1).map(|message| self.expect(message, Type::Str)).transpose()?,
                );
                let always_fails = matches!(checked[0].kind, ExprKind::Value(Value::Bool(false)));
                (Method::Assert, checked, if always_fails { Type::Never } else { Type::Unit })
            }
            "panic" => {
                require_count(self, 1)?;
                (Method::Panic, vec![self.expect(arguments[0], Type::Str)?], Type::Never)
            }
            "print" if arguments.is_empty() => {
                (Method::Print, vec![self.text_literal("", span)], Type::Unit)
            }
            "print" => {
                require_count(self, 1)
                    .map_err(|it| it.help("to print several values: `f\"{a} {b}\"`"))?;
                let value = self.infer(arguments[0], None)?;
                require_printable(value)?;
                (Method::Print, vec![value], Type::Unit)
            }
            "ptr_eq" => {
                require_count(self, 2)?;
                (
                    Method::PtrEq,
                    self.check_references(arguments[0], arguments[1])?.to_vec(),
                    Type::Bool,
                )
            }
            text => {
                let signature = methods::find_function(text, self.is_in_library());
                return signature
                    .map(|it| self.call_intrinsic(it, None, name, arguments, span))
                    .transpose();
            }
        };
        let kind = ExprKind::Method(method, name.span, self.arena.alloc_slice_copy(&checked));
        Ok(Some(self.node(kind, ty, span)))
    }

    /// The operands of `ptr_eq`.
    fn check_references(
        &mut self,
        left: ast::Expr<'s>,
        right: ast::Expr<'s>,
    ) -> Checked<[Expr<'a>; 2]> {
        let (left, right) = self.check_comparable_pair(left, right)?;
        match left.ty.as_optional_struct().unwrap_or(left.ty) {
            Type::Bytes | Type::Array(_) | Type::Map(_) | Type::Struct(_) => Ok([left, right]),
            ty => Err(Problem::new(
                left.span,
                format!("`ptr_eq` does not apply to {}", ty.quoted()),
            )
            .help("it takes structs, arrays, maps and `bytes`; compare other values with `==`")
            .into()),
        }
    }
}

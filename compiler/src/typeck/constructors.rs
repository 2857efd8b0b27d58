//! Building and reading tuples, structs and variants.

use super::checker::{Checked, Checker, Wrapped};
use super::declarations::VariantStyle;
use super::events::Event;
use super::generics::Inference;
use super::tree::{Expr, ExprKind, NONE};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn check_tuple(
        &mut self,
        elements: &[ast::Expr<'s>],
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let hints = if let Some(Type::Tuple(tuple)) = hint { tuple.elements } else { &[] };
        let checked = self.each(elements.iter().enumerate(), |this, (index, element)| {
            let hint = hints.get(index).copied();
            let checked = this.infer_partial(element, hint)?;
            match checked.ty {
                Type::Never => this.coerce(checked, hint.unwrap_or(Type::Unknown)),
                _ => Ok(checked),
            }
        })?;
        let ty = self.make_tuple(&Vec::from_iter(checked.iter().map(|it| it.ty)), span)?;
        Ok(self.node(ExprKind::Tuple(checked), ty, span))
    }

    pub(super) fn check_tuple_field(
        &mut self,
        subject: ast::Expr<'s>,
        (index, index_span): (u32, Span),
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (subject, index) = (self.infer(subject, None)?, index as usize);
        match subject.ty {
            Type::Tuple(tuple) if let Some(&ty) = tuple.elements.get(index) => {
                Ok(self.node(ExprKind::TupleField(subject, index), ty, span))
            }
            ty => {
                Err(Problem::new(index_span, format!("{} has no field `{index}`", ty.quoted()))
                    .into())
            }
        }
    }

    pub(super) fn check_field(
        &mut self,
        subject: ast::Expr<'s>,
        name: Name<'s>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let subject = self.infer(subject, None)?;
        self.observe(name, Event::MemberLookup(subject.ty));
        let ty = subject.ty.as_optional_struct().unwrap_or(subject.ty);
        if !matches!(ty, Type::Struct(_)) {
            return Err(self.describe_missing_fields(ty, name)?.into());
        }
        let index = self.find_field(ty, 0, name)?;
        let (_, field_type) = self.get_variants(ty, span)?[0].fields[index];
        let subject =
            if subject.ty == ty { subject } else { self.node(ExprKind::Unwrap(subject), ty, span) };
        Ok(self.node(ExprKind::Field(subject, index), field_type, span))
    }

    #[cold]
    fn describe_missing_fields(
        &mut self,
        ty: Type<'a>,
        Name { text, span }: Name<'s>,
    ) -> Checked<Problem> {
        let is_method = self.list_methods(ty)?.contains(&text);
        Ok(Problem::new(span, format!("{} has no fields", ty.quoted()))
            .or_help(is_method.then(|| format!("`{text}` is a method; write `.{text}()`")))
            .or_help(
                matches!(ty, Type::Enum(_))
                    .then_some("use `match` or `if let` to reach a variant's fields"),
            )
            .or_help(
                matches!(ty, Type::Tuple(_))
                    .then_some("the elements of a tuple are `.0`, `.1` and so on"),
            ))
    }

    pub(super) fn get_style(&self, ty: Type<'a>, variant: usize) -> VariantStyle {
        self.types[ty.as_nominal().expect("a struct or an enum").declaration].get_style(variant)
    }

    /// Refuses a variant that is not written in the style of its declaration.
    pub(super) fn require_style(
        &mut self,
        ty: Type<'a>,
        variant: usize,
        written: VariantStyle,
        span: Span,
    ) -> Checked<()> {
        let declared = self.get_style(ty, variant);
        if declared == written {
            return Ok(());
        }
        let name = self.get_variants(ty, span)?[variant].name.text;
        let (kind, suffix) = match declared {
            VariantStyle::Unit => ("unit", ""),
            VariantStyle::Tuple => ("tuple", "(..)"),
            VariantStyle::Struct => ("struct", " { .. }"),
        };
        let problem = Problem::new(span, format!("`{name}` is a {kind} variant"));
        Err(problem.help(format!("write `{name}{suffix}`")).into())
    }

    pub(super) fn check_none(&mut self, hint: Option<Type<'a>>, span: Span) -> Checked<Expr<'a>> {
        let ty = match hint {
            Some(ty) if ty.as_option().is_some() => ty,
            _ => self.make_option(Type::Unknown, span)?,
        };
        Ok(self.node(ExprKind::Variant(NONE, &[]), ty, span))
    }

    /// Checks a variant that has no arguments: a unit variant, or a tuple variant as a function.
    pub(super) fn check_variant_value(
        &mut self,
        ty: Type<'a>,
        variant: usize,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        if self.get_style(ty, variant) != VariantStyle::Tuple {
            self.require_style(ty, variant, VariantStyle::Unit, span)?;
            let ty = hint.and_then(|hint| self.merge_types(ty, hint, span)).unwrap_or(ty);
            return Ok(self.node(ExprKind::Variant(variant, &[]), ty, span));
        }
        let (mut inference, schemes) = self.start_construction(ty, variant, None, span)?;
        let generic = self.get_generic_type(ty, span)?;
        let scheme = self.make_function(&schemes, generic, span)?;
        self.bind_hint(&mut inference, scheme, hint, span);
        let arguments = self.get_type_arguments(&inference, span);
        let function_type = self.substitute(scheme, &arguments, span)?;
        let ty = self.rebuild_type(ty, &arguments, span)?;
        let name = self.get_variants(ty, span)?[variant].name;
        if ty.is_partial() {
            let message = format!("the type of this `{}` is not known", name.text);
            return Err(Problem::new(span, message).help("annotate it").into());
        }
        let key = Wrapped::Variant(ty, variant);
        self.wrap_in_function(key, Name { span, ..name }, function_type, |this, fields| {
            this.node(ExprKind::Variant(variant, fields), ty, span)
        })
    }

    /// The struct or enum `ty`, with its own type parameters as arguments.
    fn get_generic_type(&mut self, ty: Type<'a>, span: Span) -> Checked<Type<'a>> {
        self.rebuild_type(ty, &Vec::from_iter((0..ty.parts().count()).map(Type::Parameter)), span)
    }

    /// Starts to infer the unknown type arguments of `ty`. Also returns the declared field types.
    fn start_construction(
        &mut self,
        ty: Type<'a>,
        variant: usize,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<(Inference<'a>, Vec<Type<'a>>)> {
        let nominal = ty.as_nominal().expect("a struct or an enum");
        let mut inference = Inference::from_arguments(nominal.arguments.to_vec());
        if ty.is_partial() {
            let generic = self.get_generic_type(ty, span)?;
            self.bind_hint(&mut inference, generic, hint, span);
        }
        let fields = self.get_declared_variants(nominal.declaration)?[variant].fields;
        Ok((inference, fields.iter().map(|&(_, ty)| ty).collect()))
    }

    pub(super) fn check_variant_call(
        &mut self,
        (ty, variant): (Type<'a>, usize),
        name: Name<'s>,
        arguments: &[ast::Expr<'s>],
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        self.require_style(ty, variant, VariantStyle::Tuple, span)?;
        let (mut inference, schemes) = self.start_construction(ty, variant, hint, span)?;
        self.require_argument_count(name, arguments, schemes.len())?;
        let fields = self.each(schemes.iter().zip(arguments), |this, (&scheme, argument)| {
            this.infer_argument(&mut inference, scheme, argument)
        })?;
        let type_arguments = self.get_type_arguments(&inference, span);
        let ty = self.rebuild_type(ty, &type_arguments, span)?;
        self.build_variant(ty, variant, fields, span)
    }

    /// Coerces `fields` to those of a variant of `ty`.
    pub(super) fn build_variant(
        &mut self,
        ty: Type<'a>,
        variant: usize,
        fields: &[Expr<'a>],
        span: Span,
    ) -> Checked<Expr<'a>> {
        let declared = self.get_variants(ty, span)?[variant].fields;
        let fields = self
            .each(fields.iter().zip(declared), |this, (field, &(_, ty))| this.coerce(field, ty))?;
        Ok(self.node(ExprKind::Variant(variant, fields), ty, span))
    }

    /// Coerces `fields`, each of which has its index, to those of a variant of `ty`.
    pub(super) fn coerce_fields(
        &mut self,
        ty: Type<'a>,
        variant: usize,
        fields: &[(usize, Expr<'a>)],
        span: Span,
    ) -> Checked<&'a mut [(usize, Expr<'a>)]> {
        let declared = self.get_variants(ty, span)?[variant].fields;
        self.each(fields, |this, &(index, value)| {
            Ok((index, this.coerce(value, declared[index].1)?))
        })
    }

    pub(super) fn check_struct_literal(
        &mut self,
        literal: &ast::StructLiteral<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (ty, variant) = self.resolve_struct_path(literal.path)?;
        self.require_style(ty, variant, VariantStyle::Struct, span)?;
        let (mut inference, schemes) = self.start_construction(ty, variant, hint, span)?;
        self.require_distinct(
            literal.fields.iter().map(|&(name, _)| name),
            "give each field one value",
        )?;
        let fields = self.each(literal.fields, |this, &(name, value)| {
            let index = this.find_field(ty, variant, name)?;
            Ok((index, this.infer_argument(&mut inference, schemes[index], value)?))
        })?;
        let mut base = None;
        if let Some(written) = literal.base {
            let generic = self.get_generic_type(ty, span)?;
            base = Some(self.infer_argument(&mut inference, generic, written)?);
        }
        let type_arguments = self.get_type_arguments(&inference, span);
        let ty = self.rebuild_type(ty, &type_arguments, span)?;
        self.build_struct_literal((ty, variant), fields, base, literal.path.span, span)
    }

    fn build_struct_literal(
        &mut self,
        (ty, variant): (Type<'a>, usize),
        mut fields: &'a mut [(usize, Expr<'a>)],
        base: Option<Expr<'a>>,
        name_span: Span,
        span: Span,
    ) -> Checked<Expr<'a>> {
        if ty.parts().next().is_some() {
            fields = self.coerce_fields(ty, variant, fields, span)?;
        }
        let declared = self.get_variants(ty, span)?[variant];
        let mut is_given = vec![false; declared.fields.len()];
        fields.iter().for_each(|&(index, _)| is_given[index] = true);
        let mut missing = declared.fields.iter().enumerate().filter(|&(index, _)| !is_given[index]);
        let is_struct = matches!(ty, Type::Struct(_));
        match base {
            Some(base) if !is_struct => {
                return Err(Problem::new(base.span, "`..base` applies only to a struct").into());
            }
            None if let Some((_, &(field, _))) = missing.next() => {
                let message =
                    format!("this `{}` lacks the field `{}`", declared.name.text, field.text);
                return Err(Problem::new(name_span, message)
                    .related(field.span, "declared here")
                    .into());
            }
            _ => {}
        }

        // Fields are evaluated as they are written, and `base` last.
        let mut statements = Vec::new();
        let is_reordered = !is_struct && !fields.is_sorted_by_key(|&(index, _)| index);
        if base.is_some() || is_reordered && !self.body.is_in_constant {
            for (_, value) in fields.iter_mut() {
                *value = self.store_temporary(self.require_complete(value)?, &mut statements);
            }
        }
        let kind = match base {
            Some(base) => {
                let base = self.coerce(base, ty)?;
                let base = self.store_temporary(self.require_complete(base)?, &mut statements);
                let mut all = self.new_list(declared.fields.len());
                all.extend_from_slice(fields);
                all.extend(missing.map(|(index, &(_, ty))| {
                    (index, self.node(ExprKind::Field(base, index), ty, base.span))
                }));
                ExprKind::Struct(all.into_bump_slice())
            }
            None if is_struct => ExprKind::Struct(fields),
            None => {
                fields.sort_by_key(|&(index, _)| index);
                ExprKind::Variant(
                    variant,
                    self.arena.alloc_slice_fill_iter(fields.iter().map(|&(_, value)| value)),
                )
            }
        };
        Ok(self.build_block(&statements, self.node(kind, ty, span)))
    }
}

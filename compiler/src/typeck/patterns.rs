//! Patterns: their types, and the variables that they bind.

use foldhash::HashMap;

use super::checker::{Checked, Checker, Failure};
use super::declarations::VariantStyle;
use super::events::Event;
use super::items::{Item, Namespace};
use super::modules::describe_duplicate;
use super::paths::Prefix;
use super::scope::Resolution;
use super::tree::{Expr, ExprKind, Pattern, PatternKind};
use super::types::Type;
use super::value::Value;
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{self, Binding, Name, Path, Segment};

/// The variables of one pattern, while it is checked.
#[derive(Default)]
pub struct Bindings<'s> {
    /// Those that the alternatives being checked have bound so far.
    bound: Vec<(Name<'s>, usize)>,
    /// Every variable, since all alternatives share them.
    variables: HashMap<&'s str, usize>,
    /// The patterns in the alternatives being checked.
    size: usize,
}

fn describe_mismatch(expected: Type, found: &str, span: Span) -> Failure {
    let problem = Problem::new(span, format!("expected {}, found {found}", expected.quoted()));
    problem.label(format!("this pattern must match {}", expected.quoted())).into()
}

impl<'s, 'a> Checker<'s, 'a> {
    /// Checks `pattern` against a value of type `ty`, and adds its variables to the scope.
    pub(super) fn declare_pattern(
        &mut self,
        pattern: ast::Pattern<'s>,
        ty: Type<'a>,
    ) -> Checked<Pattern<'a>> {
        let mut bindings = Bindings::default();
        let checked = self.check_pattern(pattern, ty, &mut bindings)?;
        self.declare_bindings(bindings);
        Ok(checked)
    }

    /// Adds the variables to the scope, and returns them.
    pub(super) fn declare_bindings(&mut self, bindings: Bindings<'s>) -> Vec<usize> {
        let declare = |(name, variable)| {
            self.declare_local(name, Resolution::Variable(variable));
            variable
        };
        bindings.bound.into_iter().map(declare).collect()
    }

    /// Whether a lone name in a pattern is a constant or a variant, and so binds nothing.
    fn is_constant_name(&self, Binding { name, mutable }: Binding) -> bool {
        let is_constant = match self.body.scope.get(name.text) {
            Some(entry) => matches!(entry.resolution, Resolution::Constant(_)),
            None => self.find_visible(Namespace::Value, name.text).is_some_and(|entry| {
                matches!(entry.item, Item::Constant(_) | Item::Variant(..) | Item::Ambiguous)
            }),
        };
        is_constant && !mutable
    }

    /// Appends the names that `pattern` binds.
    pub(super) fn collect_bound_names(&self, pattern: ast::Pattern<'s>, names: &mut Vec<Name<'s>>) {
        use ast::PatternKind as P;
        match *pattern.kind {
            P::Binding(binding) if !self.is_constant_name(binding) => names.push(binding.name),
            P::At(binding, inner) => {
                names.push(binding.name);
                self.collect_bound_names(inner, names);
            }
            P::Tuple(fields) | P::TupleVariant(_, fields) => {
                fields.iter().for_each(|&field| self.collect_bound_names(field, names));
            }
            P::Struct { fields, .. } => {
                fields.iter().for_each(|&(_, field)| self.collect_bound_names(field, names));
            }
            P::Or(alternatives) => self.collect_bound_names(alternatives[0], names),
            _ => {}
        }
    }

    pub(super) fn check_pattern(
        &mut self,
        pattern: ast::Pattern<'s>,
        ty: Type<'a>,
        bindings: &mut Bindings<'s>,
    ) -> Checked<Pattern<'a>> {
        use ast::PatternKind as P;
        let span = pattern.span;
        bindings.size += 1;
        if bindings.size > limits::PATTERN_SIZE {
            let message =
                format!("this pattern is over the limit of {} parts", limits::PATTERN_SIZE);
            return Err(Problem::new(span, message).into());
        }
        let kind = match *pattern.kind {
            P::Wildcard | P::Rest => PatternKind::Wildcard,
            P::Binding(binding) if self.is_constant_name(binding) => {
                let value = match self.find_local(binding.name, span)? {
                    Some(value) => value,
                    None => {
                        let segment = Segment { name: binding.name, type_arguments: &[] };
                        self.check_path_value(Prefix::Empty, segment, ty, span)?
                    }
                };
                return self.convert_constant(value, ty);
            }
            P::Binding(binding) => {
                self.observe(binding.name, Event::PatternLookup(ty));
                self.require_not_variant(binding.name, ty)?;
                let wildcard = self.build_pattern(PatternKind::Wildcard, ty, span);
                PatternKind::Bind(self.bind_name(binding, ty, bindings)?, wildcard)
            }
            P::At(binding, inner) => {
                let local = self.bind_name(binding, ty, bindings)?;
                PatternKind::Bind(local, self.check_pattern(inner, ty, bindings)?)
            }
            P::Literal(literal) => {
                let value = self.infer_partial(literal, Some(ty))?;
                return self.convert_constant(value, ty);
            }
            P::Path(path) => {
                let (prefix, last) = self.resolve_prefix(path)?;
                let value = self.check_path_value(prefix, last, ty, span)?;
                return self.convert_constant(value, ty);
            }
            P::Range { start, end, inclusive } => {
                self.check_range_pattern([start, end], inclusive, ty, span)?
            }
            P::Tuple([]) if ty == Type::Unit => PatternKind::Wildcard,
            P::Tuple(fields) => {
                let Type::Tuple(tuple) = ty else {
                    return Err(describe_mismatch(ty, "a tuple", span));
                };
                PatternKind::Tuple(self.check_positional_patterns(
                    fields,
                    tuple.elements,
                    bindings,
                    span,
                )?)
            }
            P::TupleVariant(path, fields) => {
                self.check_variant_pattern(path, fields, ty, bindings, span)?
            }
            P::Struct { path, fields, has_rest } => {
                self.check_struct_pattern(path, fields, has_rest, ty, bindings)?
            }
            P::Or(alternatives) => {
                PatternKind::Or(self.check_or_pattern(alternatives, ty, bindings)?)
            }
        };
        Ok(self.build_pattern(kind, ty, span))
    }

    /// Refuses `Stop` for `Command::Stop`, which would bind a variable and match every value.
    fn require_not_variant(&self, Name { text, span }: Name<'s>, ty: Type<'a>) -> Checked<()> {
        match ty {
            Type::Enum(nominal)
                if self.variant_indexes.contains_key(&(nominal.declaration, text)) =>
            {
                Err(Problem::new(
                    span,
                    format!("`{text}` would bind a variable that matches every `{ty}`"),
                )
                .help(format!("write `{}::{text}`", nominal.text))
                .into())
            }
            _ => Ok(()),
        }
    }

    /// Returns the local.
    fn bind_name(
        &mut self,
        binding: Binding<'s>,
        ty: Type<'a>,
        bindings: &mut Bindings<'s>,
    ) -> Checked<usize> {
        let name @ Name { text, span } = binding.name;
        if let Some((other, _)) = bindings.bound.iter().find(|(other, _)| other.text == text) {
            return Err(describe_duplicate(name, other.span).into());
        }
        let entry = bindings.variables.entry(text);
        let variable =
            *entry.or_insert_with(|| self.body.add_variable(Some(name), binding.mutable, ty));
        self.observe(name, Event::Binding(variable));
        let expected = self.body.variables[variable].local.ty;
        if expected != ty {
            let message =
                format!("`{text}` is `{ty}` here, and `{expected}` in an earlier alternative");
            return Err(Problem::new(span, message).into());
        }
        bindings.bound.push((name, variable));
        Ok(self.body.get_local(variable))
    }

    fn check_or_pattern(
        &mut self,
        alternatives: &[ast::Pattern<'s>],
        ty: Type<'a>,
        bindings: &mut Bindings<'s>,
    ) -> Checked<&'a [Pattern<'a>]> {
        let (outer_count, outer_size) = (bindings.bound.len(), bindings.size);
        let (mut first_bound, mut max_size) = (None, 0);
        let checked = self.each(alternatives, |this, &alternative| {
            bindings.size = outer_size;
            let checked = this.check_pattern(alternative, ty, bindings)?;
            max_size = max_size.max(bindings.size);
            let bound = bindings.bound.split_off(outer_count);
            let first: &Vec<_> = first_bound.get_or_insert_with(|| bound.clone());
            let find_extra = |all: &[(Name<'s>, usize)], other: &[(Name, usize)]| {
                all.iter().copied().find(|(_, variable)| other.iter().all(|(_, it)| it != variable))
            };
            match find_extra(first, &bound).or_else(|| find_extra(&bound, first)) {
                Some((Name { text, span }, _)) => {
                    Err(Problem::new(span, format!("`{text}` is not bound in every alternative"))
                        .into())
                }
                None => Ok(checked),
            }
        })?;
        bindings.bound.extend(first_bound.into_iter().flatten());
        bindings.size = max_size;
        Ok(checked)
    }

    /// The constant or the unit variant that a path in a pattern names.
    fn check_path_value(
        &mut self,
        prefix: Prefix<'a>,
        last: Segment<'s>,
        ty: Type<'a>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        if let Some((owner, variant)) = self.find_variant(prefix, last)? {
            self.require_style(owner, variant, VariantStyle::Unit, span)?;
        }
        self.check_item(prefix, last, Some(ty), span)
    }

    /// The pattern that matches only the constant `value`.
    fn convert_constant(&mut self, value: Expr<'a>, ty: Type<'a>) -> Checked<Pattern<'a>> {
        let value = self.coerce(value, ty)?;
        self.build_constant_pattern(value, value.span)
    }

    fn build_constant_pattern(&mut self, value: Expr<'a>, span: Span) -> Checked<Pattern<'a>> {
        let mut convert_all = |fields: &[Expr<'a>]| {
            self.each(fields, |this, field| this.build_constant_pattern(field, span))
        };
        let kind = match value.kind {
            ExprKind::Unit => PatternKind::Wildcard,
            ExprKind::Tuple(fields) => PatternKind::Tuple(convert_all(fields)?),
            ExprKind::Variant(index, fields) => PatternKind::Variant(index, convert_all(fields)?),
            _ => PatternKind::Value(self.evaluate_pattern_value(value, span)?),
        };
        Ok(self.build_pattern(kind, value.ty, span))
    }

    fn evaluate_pattern_value(&mut self, value: Expr<'a>, span: Span) -> Checked<Value<'a>> {
        let message = match value.kind {
            _ if matches!(value.ty, Type::Array(_)) => "an array cannot be a pattern",
            ExprKind::Value(Value::Float(number)) if number.is_nan() => "NaN cannot be a pattern",
            ExprKind::Value(value) => return Ok(value),
            ExprKind::Negate(_) => return Ok(self.evaluate(value)?),
            _ => "a pattern can name a constant, but not a variable or a function",
        };
        Err(Problem::new(span, message).help("test it in a guard, as in `x if x == y`").into())
    }

    fn check_range_pattern(
        &mut self,
        bounds: [Option<ast::Expr<'s>>; 2],
        inclusive: bool,
        ty: Type<'a>,
        span: Span,
    ) -> Checked<PatternKind<'a>> {
        let mut range = match ty.as_integer() {
            Some(integer) => [integer.min(), integer.max()].map(|it| Value::from_integer(it, ty)),
            None if ty == Type::Char => [0, char::MAX as i64].map(Value::Int),
            None if ty.is_float() => [f64::NEG_INFINITY, f64::INFINITY].map(Value::Float),
            None => return Err(describe_mismatch(ty, "a range", span)),
        };
        for (value, bound) in range.iter_mut().zip(bounds) {
            if let Some(bound) = bound {
                let checked = self.expect(bound, ty)?;
                *value = self.evaluate_pattern_value(checked, bound.span)?;
            }
        }
        let is_exclusive = !inclusive && bounds[1].is_some();
        if range[0] > range[1] || is_exclusive && range[0] == range[1] {
            return Err(Problem::new(span, "this range is empty").into());
        }
        if is_exclusive {
            range[1] = match range[1] {
                Value::Float(end) if ty == Type::F32 => {
                    Value::Float((end as f32).next_down().into())
                }
                Value::Float(end) => Value::Float(end.next_down()),
                end => Value::from_integer(end.to_integer() - 1, ty),
            };
        }
        Ok(PatternKind::Range(self.arena.alloc(range)))
    }

    /// Checks the fields of a tuple or a tuple variant, among which may be a `..`.
    fn check_positional_patterns(
        &mut self,
        fields: &[ast::Pattern<'s>],
        types: &[Type<'a>],
        bindings: &mut Bindings<'s>,
        span: Span,
    ) -> Checked<&'a [Pattern<'a>]> {
        let rest = fields.iter().position(|field| matches!(field.kind, ast::PatternKind::Rest));
        let (count, expected) = (fields.len() - usize::from(rest.is_some()), types.len());
        if count > expected || count < expected && rest.is_none() {
            let plural = if count == 1 { "" } else { "s" };
            let message = format!("this pattern has {count} field{plural}, expected {expected}");
            return Err(Problem::new(span, message).into());
        }
        let rest = rest.unwrap_or(expected);
        let checked = self.each(types.iter().enumerate(), |this, (index, &ty)| {
            let field = match index {
                _ if index < rest => fields[index],
                _ if index < rest + expected - count => {
                    return Ok(this.build_pattern(PatternKind::Wildcard, ty, span));
                }
                _ => fields[fields.len() + index - expected],
            };
            this.check_pattern(field, ty, bindings)
        })?;
        Ok(checked)
    }

    /// The fields of the variant in `ty`, if `owner` is `ty` as far as it is written.
    fn get_pattern_fields(
        &mut self,
        (owner, variant): (Type<'a>, usize),
        style: VariantStyle,
        ty: Type<'a>,
        span: Span,
    ) -> Checked<&'a [(Name<'a>, Type<'a>)]> {
        if !owner.is_compatible_with(ty) {
            return Err(describe_mismatch(ty, &format!("`{owner}`"), span));
        }
        self.require_style(owner, variant, style, span)?;
        Ok(self.get_variants(ty, span)?[variant].fields)
    }

    fn check_variant_pattern(
        &mut self,
        path: Path<'s>,
        fields: &[ast::Pattern<'s>],
        ty: Type<'a>,
        bindings: &mut Bindings<'s>,
        span: Span,
    ) -> Checked<PatternKind<'a>> {
        let (prefix, last) = self.resolve_prefix(path)?;
        let Some(variant) = self.find_variant(prefix, last)? else {
            return Err(self.describe_missing_value(prefix, last.name));
        };
        let declared = self.get_pattern_fields(variant, VariantStyle::Tuple, ty, span)?;
        let types = Vec::from_iter(declared.iter().map(|&(_, ty)| ty));
        Ok(PatternKind::Variant(
            variant.1,
            self.check_positional_patterns(fields, &types, bindings, span)?,
        ))
    }

    fn check_struct_pattern(
        &mut self,
        path: Path<'s>,
        fields: &[(Name<'s>, ast::Pattern<'s>)],
        has_rest: bool,
        ty: Type<'a>,
        bindings: &mut Bindings<'s>,
    ) -> Checked<PatternKind<'a>> {
        let span = path.span;
        let (owner, variant) = self.resolve_struct_path(path)?;
        // As in Rust, `Variant { .. }` matches a variant of any style.
        let style =
            if fields.is_empty() { self.get_style(owner, variant) } else { VariantStyle::Struct };
        let declared = self.get_pattern_fields((owner, variant), style, ty, span)?;
        self.require_distinct(fields.iter().map(|&(name, _)| name), "match each field once")?;
        let mut checked = vec![None; declared.len()];
        for &(name, field) in fields {
            let index = self.find_field(ty, variant, name)?;
            checked[index] = Some(self.check_pattern(field, declared[index].1, bindings)?);
        }
        let fields = self.each(
            checked.into_iter().zip(declared),
            |this, (field, &(name, ty))| match field {
                Some(field) => Ok(field),
                None if has_rest => Ok(this.build_pattern(PatternKind::Wildcard, ty, span)),
                None => {
                    Err(Problem::new(span, format!("this pattern lacks the field `{}`", name.text))
                        .help("end it with `..` to ignore the other fields")
                        .into())
                }
            },
        )?;
        Ok(if let Type::Struct(_) = ty {
            PatternKind::Struct(fields)
        } else {
            PatternKind::Variant(variant, fields)
        })
    }
}

//! From types as they are written to types.

use super::checker::{Checked, Checker, Failure};
use super::declarations::Context;
use super::items::{Item, Namespace};
use super::types::{FunctionType, MapType, Metrics, Nominal, TupleType, Type};
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{self, Name, Segment, TypeKind};

/// Appends the first segment of each path in `ty`.
fn collect_names<'s>(ty: ast::Type<'s>, names: &mut Vec<Name<'s>>) {
    let mut collect_all = |types: &[ast::Type<'s>]| {
        types.iter().for_each(|&part| collect_names(part, names));
    };
    match *ty.kind {
        TypeKind::Unit | TypeKind::Never => {}
        TypeKind::Named(path) => {
            path.segments.iter().for_each(|segment| collect_all(segment.type_arguments));
            names.push(path.segments[0].name);
        }
        TypeKind::Array(&inner) | TypeKind::Optional(&inner) => collect_all(&[inner]),
        TypeKind::Map(&key, &value) => collect_all(&[key, value]),
        TypeKind::Tuple(elements) => collect_all(elements),
        TypeKind::Function(parameters, result) => {
            collect_all(parameters);
            collect_all(result.as_slice());
        }
    }
}

pub fn require_within_limits(metrics: Metrics, span: Span) -> Checked<()> {
    let message = if metrics.depth > limits::NESTING as usize {
        format!("this type nests past the limit of {} levels", limits::NESTING)
    } else if metrics.node_count > limits::TYPE_SIZE {
        format!("this type is over the limit of {} parts", limits::TYPE_SIZE)
    } else {
        return Ok(());
    };
    Err(Failure::Fatal(Problem::new(span, message)))
}

fn require_key(key: Type, span: Span) -> Checked<()> {
    let is_open = matches!(key, Type::Unknown | Type::Parameter(_));
    if is_open
        || key.is_integer()
        || key.is_unit_only_enum()
        || matches!(key, Type::Char | Type::Str)
    {
        return Ok(());
    }
    Err(Problem::new(span, format!("`{key}` cannot be the key of a map"))
        .help("a key is an integer, a `char`, a `str`, or an enum whose variants have no fields")
        .into())
}

impl<'s, 'a> Checker<'s, 'a> {
    /// Resolves the aliases from index `first` on, each after those that it names. The search keeps
    /// a stack of its own, because a chain of aliases may be as long as the script.
    pub(super) fn resolve_aliases(&mut self, first: usize) -> Checked<()> {
        let module = self.context.module;
        let mut is_started = vec![false; self.aliases.len() - first];
        let mut stack: Vec<_> = (first..self.aliases.len()).rev().collect();
        while let Some(&index) = stack.last() {
            let syntax = self.aliases[index].syntax;
            let context = Context::new(module, syntax.type_parameters);
            if std::mem::replace(&mut is_started[index - first], true) {
                stack.pop();
                if self.aliases[index].ty.is_none() {
                    let ty = self.with_context(context, |this| this.resolve(syntax.ty))?;
                    self.aliases[index].ty = Some(ty);
                }
                continue;
            }
            let mut names = Vec::new();
            collect_names(syntax.ty, &mut names);
            for Name { text, span } in names {
                if context.find_type(text).is_none()
                    && let Some(entry) = self.modules[module].get(Namespace::Type, text)
                    && let Item::Alias(other) = entry.item
                    && self.aliases[other].ty.is_none()
                {
                    if is_started[other - first] {
                        let message = format!("`{text}` is defined in terms of itself");
                        return Err(Problem::new(span, message).into());
                    }
                    stack.push(other);
                }
            }
        }
        Ok(())
    }

    pub(super) fn resolve(&mut self, ty: ast::Type<'s>) -> Checked<Type<'a>> {
        let span = ty.span;
        match *ty.kind {
            TypeKind::Unit => Ok(Type::Unit),
            TypeKind::Never => {
                Err(Problem::new(span, "`!` can only be the result of a declared function").into())
            }
            TypeKind::Named(path) => self.resolve_type_path(path),
            TypeKind::Array(&element) => {
                let element = self.resolve(element)?;
                self.make_array(element, span)
            }
            TypeKind::Map(&key, &value) => {
                let (key_type, value) = (self.resolve(key)?, self.resolve(value)?);
                self.make_map(key_type, value, key.span)
            }
            TypeKind::Optional(&payload) => {
                let payload = self.resolve(payload)?;
                self.make_option(payload, span)
            }
            TypeKind::Tuple(elements) => {
                let elements = self.resolve_all(elements)?;
                self.make_tuple(&elements, span)
            }
            TypeKind::Function(parameters, result) => {
                let parameters = self.resolve_all(parameters)?;
                let result = result.map_or(Ok(Type::Unit), |ty| self.resolve(ty))?;
                self.make_function(&parameters, result, span)
            }
        }
    }

    fn resolve_all(&mut self, types: &[ast::Type<'s>]) -> Checked<Vec<Type<'a>>> {
        types.iter().map(|&ty| self.resolve(ty)).collect()
    }

    /// The `expected_count` type arguments of `segment`. If they `are_optional` and not written,
    /// they are unknown.
    pub(super) fn resolve_type_arguments(
        &mut self,
        Segment { name, type_arguments }: Segment<'s>,
        expected_count: usize,
        are_optional: bool,
    ) -> Checked<Vec<Type<'a>>> {
        match type_arguments.len() {
            0 if are_optional => Ok(vec![Type::Unknown; expected_count]),
            count if count == expected_count => self.resolve_all(type_arguments),
            count => {
                let (text, plural) = (name.text, if expected_count == 1 { "" } else { "s" });
                let message =
                    format!("`{text}` takes {expected_count} type argument{plural}, not {count}");
                Err(Problem::new(name.span, message).into())
            }
        }
    }

    pub(super) fn make_array(&self, element: Type<'a>, span: Span) -> Checked<Type<'a>> {
        require_size(Type::Array(self.arena.alloc(element)), span)
    }

    pub(super) fn make_map(&self, key: Type<'a>, value: Type<'a>, span: Span) -> Checked<Type<'a>> {
        require_key(key, span)?;
        require_size(Type::Map(self.arena.alloc(MapType { key, value })), span)
    }

    pub(super) fn make_tuple(&self, elements: &[Type<'a>], span: Span) -> Checked<Type<'a>> {
        let elements = self.arena.alloc_slice_copy(elements);
        require_size(Type::Tuple(self.arena.alloc(TupleType { elements })), span)
    }

    pub(super) fn make_function(
        &self,
        parameters: &[Type<'a>],
        result: Type<'a>,
        span: Span,
    ) -> Checked<Type<'a>> {
        let parameters = self.arena.alloc_slice_copy(parameters);
        require_size(Type::Function(self.arena.alloc(FunctionType { parameters, result })), span)
    }

    pub(super) fn make_option(&mut self, payload: Type<'a>, span: Span) -> Checked<Type<'a>> {
        self.make_nominal(Nominal::OPTION, &[payload], span)
    }

    /// The type that differs from `ty` only in having these `parts`.
    pub(super) fn rebuild_type(
        &mut self,
        ty: Type<'a>,
        parts: &[Type<'a>],
        span: Span,
    ) -> Checked<Type<'a>> {
        match (ty, parts) {
            (Type::Array(_), &[element]) => self.make_array(element, span),
            (Type::Map(_), &[key, value]) => self.make_map(key, value, span),
            (Type::Tuple(_), _) => self.make_tuple(parts, span),
            (Type::Function(_), [parameters @ .., result]) => {
                self.make_function(parameters, *result, span)
            }
            (Type::Struct(nominal) | Type::Enum(nominal), _) => {
                self.make_nominal(nominal.declaration, parts, span)
            }
            _ => Ok(ty),
        }
    }
}

pub fn require_size(ty: Type, span: Span) -> Checked<Type> {
    require_within_limits(ty.measure(), span).map(|()| ty)
}

//! Records what each name refers to, and describes the one at the cursor.

use super::symbols::{BUILT_IN_SIGNATURES, list_fields};
use crate::source::Span;
use crate::syntax::ast::{self, Name};
use crate::typeck::checker::Checker;
use crate::typeck::declarations::TypeSyntax;
use crate::typeck::events::Event;
use crate::typeck::items::Item;
use crate::typeck::observer::{Description, Query, Reference, SymbolKind};
use crate::typeck::scope::Resolution;
use crate::typeck::types::Type;

impl<'s, 'a> Checker<'s, 'a> {
    pub(in crate::typeck) fn record_event(&mut self, name: Name<'s>, event: Event<'a>) {
        let Name { text, span } = name;
        match event {
            Event::Item(item) => {
                // A global's first event is its declaration.
                let globals = &mut self.get_observer().globals;
                globals.extend((item == Item::Global(globals.len())).then_some(span));
                let (kind, declaration) = self.locate_item(item);
                self.add_reference(span, kind, declaration, |it| {
                    Some(it.describe_item(item, text))
                });
            }
            Event::Local => {
                if let Some(entry) = self.body.scope.get(text) {
                    self.add_local_reference(name, entry.declared, entry.resolution);
                }
            }
            Event::Binding(variable) => {
                let declaration = self.body.variables[variable].name.unwrap_or(name).span;
                self.add_local_reference(name, declaration, Resolution::Variable(variable));
            }
            Event::Field(declaration) => {
                let describe = |this: &mut Self| Some(this.describe_field(declaration));
                self.add_reference(span, SymbolKind::Field, Some(declaration), describe);
            }
            Event::Label(label) => {
                self.add_reference(span, SymbolKind::Label, Some(label), |_| None)
            }
            Event::ContextType => self.record_context_type(name),
            Event::Intrinsic(ty) => {
                self.add_reference(span, SymbolKind::Method, None, |it| {
                    it.describe_intrinsic(ty, text)
                });
            }
            Event::TypeConstant(ty) => {
                let describe = |_: &mut Self| Some(format!("const {text}: {ty}").into());
                self.add_reference(span, SymbolKind::Constant, None, describe);
            }
            Event::BuiltInFunction => {
                let row = BUILT_IN_SIGNATURES.iter().find(|&&(name, _)| name == text);
                let describe = |_: &mut Self| row.map(|&(_, code)| code.to_owned().into());
                self.add_reference(span, SymbolKind::Function, None, describe);
            }
            Event::ItemLookup(..)
            | Event::AssociatedLookup(_)
            | Event::MemberLookup(_)
            | Event::FieldLookup(_)
            | Event::PatternLookup(_) => self.complete_if_at_cursor(span, event),
        }
    }

    fn add_reference(
        &mut self,
        span: Span,
        kind: SymbolKind,
        declaration: Option<Span>,
        describe: impl FnOnce(&mut Self) -> Option<Description>,
    ) {
        self.get_observer().analysis.references.push(Reference { span, kind, declaration });
        self.describe_if_at_cursor(span, describe);
    }

    /// The narrowest span at the cursor is described, and the last description of it is kept.
    fn describe_if_at_cursor(
        &mut self,
        span: Span,
        describe: impl FnOnce(&mut Self) -> Option<Description>,
    ) {
        let observer = self.get_observer();
        let is_narrowest =
            |&(other, _): &(Span, _)| span.end - span.start <= other.end - other.start;
        if matches!(observer.query, Some(Query::Hover(offset)) if span.contains(offset))
            && observer.analysis.hover.as_ref().is_none_or(is_narrowest)
            && let Some(description) = describe(self)
        {
            self.get_observer().analysis.hover = Some((span, description));
        }
    }

    fn add_local_reference(&mut self, name: Name<'s>, declaration: Span, resolution: Resolution) {
        let describe = |this: &mut Self| this.describe_local(name.text, resolution);
        self.add_reference(name.span, SymbolKind::Local, Some(declaration), describe);
    }

    fn record_context_type(&mut self, name: Name<'s>) {
        match self.context.list_type_parameters().find(|it| it.text == name.text) {
            Some(Name { span: declaration, .. }) => {
                for span in [declaration, name.span] {
                    self.add_reference(span, SymbolKind::TypeParameter, Some(declaration), |_| {
                        None
                    });
                }
            }
            None => {
                if let Some(nominal) = self.context.self_type.and_then(Type::as_nominal) {
                    self.record_event(name, Event::Item(Item::Type(nominal.declaration)));
                }
            }
        }
    }

    /// Describes by its type an expression at the cursor that is not a name and holds no statements.
    pub(super) fn record_expression_type(&mut self, expr: ast::Expr<'s>, ty: Type<'a>) {
        use ast::ExprKind::{Block, Closure, If, Loop, Match, Name, Path};
        let is_described = matches!(expr.kind, Name(_) | Path(_));
        let is_compound = matches!(expr.kind, Block(_) | Closure(_) | If(..) | Loop(_) | Match(..));
        if ty.has_value() && !is_described && !is_compound {
            self.describe_if_at_cursor(expr.span, |_| Some(ty.to_string().into()));
        }
    }

    /// Records the declarations that no module lists, and those of globals now that they have types.
    pub(super) fn record_member_declarations(&mut self) {
        let mut bound = Vec::new();
        for index in 0..self.types.len() {
            let (name, syntax) = (self.types[index].name.span, self.types[index].syntax);
            if self.is_library(self.types[index].context.module) {
                continue;
            }
            if let TypeSyntax::Enum(syntax) = syntax {
                for (variant, syntax) in syntax.variants.iter().enumerate() {
                    self.record_event(syntax.name, Event::Item(Item::Variant(index, variant)));
                }
            }
            list_fields(syntax)
                .for_each(|(name, _)| self.record_event(name, Event::Field(name.span)));
            let is_stub = matches!(syntax, TypeSyntax::Struct(syntax) if syntax.name.span != name);
            if is_stub {
                bound.push(name);
            } else if self.types[index].is_context || matches!(syntax, TypeSyntax::Host) {
                bound.extend(list_fields(syntax).map(|(field, _)| field.span).chain([name]));
            }
        }
        for index in 0..self.functions.len() {
            let function = self.functions[index];
            let owner = function.context.self_type.and_then(Type::as_nominal);
            if owner.is_some() && !self.is_library(function.context.module) {
                self.record_event(function.syntax.name, Event::Item(Item::Function(index)));
            }
            // An `extern fn` has no definition, or that of its stub. It is bound as `Owner::name`.
            let defined = function.definition.map(|it| it.signature.name.span);
            if defined != Some(function.syntax.name.span) {
                bound.extend(defined.into_iter().chain([function.syntax.name.span]));
                bound.extend(owner.map(|owner| self.types[owner.declaration].name.span));
            }
        }
        for (index, span) in self.get_observer().globals.clone().into_iter().enumerate() {
            let text = self.get_observer().source.get_text(span);
            self.describe_if_at_cursor(span, |it| {
                Some(it.describe_item(Item::Global(index), text))
            });
        }
        self.get_observer().analysis.host_declarations.extend(bound);
    }
}

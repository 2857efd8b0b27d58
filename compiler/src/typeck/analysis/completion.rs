//! Lists the names that a lookup at the cursor could find.

use super::symbols::BUILT_IN_SIGNATURES;
use crate::source::Span;
use crate::syntax::KEYWORDS;
use crate::syntax::ast::Name;
use crate::typeck::checker::Checker;
use crate::typeck::events::Event;
use crate::typeck::items::{Item, Namespace};
use crate::typeck::methods;
use crate::typeck::observer::{Completion, Description, Query, SymbolKind};
use crate::typeck::types::Type;

const CONTEXTUAL_KEYWORDS: [&str; 7] = ["enum", "impl", "match", "mod", "pub", "type", "use"];

fn create_completion(
    label: &str,
    kind: SymbolKind,
    description: Option<Description>,
) -> Completion {
    let detail = description.and_then(|it| it.code.lines().next().map(str::to_owned));
    Completion { label: label.to_owned(), kind, detail: detail.unwrap_or_default() }
}

fn complete_fields(fields: &[(Name, Type)]) -> Vec<Completion> {
    let complete = |&(Name { text, .. }, ty): &(Name, Type)| {
        create_completion(text, SymbolKind::Field, Some(format!("{text}: {ty}").into()))
    };
    fields.iter().map(complete).collect()
}

impl<'s, 'a> Checker<'s, 'a> {
    /// The first lookup of the name at the cursor decides, since it is the most specific.
    pub(super) fn complete_if_at_cursor(&mut self, span: Span, lookup: Event<'a>) {
        let observer = self.get_observer();
        if !matches!(observer.query, Some(Query::Completion(offset)) if span.contains(offset)) {
            return;
        }
        observer.query = None;
        let mut completions = match lookup {
            Event::ItemLookup(None, Namespace::Type) => self.complete_types(),
            Event::ItemLookup(None, _) => self.complete_scope(),
            Event::ItemLookup(Some(Item::Module(module)), _) => self.complete_module(module),
            Event::ItemLookup(Some(Item::Type(owner)), _) => self.complete_variants(owner, ""),
            Event::AssociatedLookup(ty) => self.complete_associated(ty),
            Event::MemberLookup(ty) => self.complete_members(ty, span),
            Event::FieldLookup(fields) => complete_fields(fields),
            Event::PatternLookup(ty @ Type::Enum(nominal)) => {
                let is_built_in = ty.get_payload().is_some();
                let prefix =
                    if is_built_in { String::new() } else { format!("{}::", nominal.text) };
                self.complete_variants(nominal.declaration, &prefix)
            }
            _ => Vec::new(),
        };
        // The sort is stable, so of two equal names the one that hides the other remains.
        completions.sort_by(|a, b| a.label.cmp(&b.label));
        completions.dedup_by(|a, b| (&a.label, a.kind) == (&b.label, b.kind));
        self.get_observer().analysis.completions = Some(completions);
    }

    fn complete_item(&mut self, text: &str, item: Item) -> Completion {
        create_completion(text, self.locate_item(item).0, Some(self.describe_item(item, text)))
    }

    fn complete_items(&mut self, items: Vec<(&str, Item)>) -> Vec<Completion> {
        items.into_iter().map(|(text, item)| self.complete_item(text, item)).collect()
    }

    fn complete_visible(&mut self, namespace: Namespace) -> Vec<Completion> {
        let entries = self.list_visible_modules().flat_map(|it| self.modules[it].list(namespace));
        self.complete_items(entries.map(|(text, entry)| (text, entry.item)).collect())
    }

    fn complete_types(&mut self) -> Vec<Completion> {
        let built_in = Type::RESERVED.into_iter().chain(Type::SIZED).map(|(text, _)| text);
        let parameters = self.context.list_type_parameters().map(|name| name.text);
        let names = built_in.chain(parameters).chain(self.context.self_type.map(|_| "Self"));
        let mut completions = self.complete_visible(Namespace::Type);
        completions.extend(names.map(|text| create_completion(text, SymbolKind::Type, None)));
        completions
    }

    fn complete_scope(&mut self) -> Vec<Completion> {
        let mut completions = Vec::from_iter(self.body.scope.names().filter_map(|text| {
            let description = self.describe_local(text, self.body.scope.get(text)?.resolution);
            Some(create_completion(text, SymbolKind::Local, description))
        }));
        completions.extend(self.complete_visible(Namespace::Value));
        completions.extend(self.complete_visible(Namespace::Function));
        completions.extend(self.complete_types());
        if let Ok(Some(module)) = self.load_library_module("global") {
            completions.extend(self.complete_module(module));
        }
        completions.extend(BUILT_IN_SIGNATURES.map(|(text, code)| {
            create_completion(text, SymbolKind::Function, Some(code.to_owned().into()))
        }));
        let keywords = KEYWORDS.iter().map(|&(text, _)| text).chain(CONTEXTUAL_KEYWORDS);
        completions.extend(keywords.map(|text| create_completion(text, SymbolKind::Keyword, None)));
        completions
    }

    fn complete_module(&mut self, module: usize) -> Vec<Completion> {
        let entries = Namespace::ALL.into_iter().flat_map(|it| self.modules[module].list(it));
        let public = entries.filter(|(_, entry)| entry.is_public);
        self.complete_items(public.map(|(text, entry)| (text, entry.item)).collect())
    }

    fn complete_variants(&mut self, declaration: usize, prefix: &str) -> Vec<Completion> {
        let own = self.variant_indexes.iter().filter(|&(&(owner, _), _)| owner == declaration);
        let variants = Vec::from_iter(own.map(|(&(_, text), &index)| (text, index)));
        let complete = |(text, index)| {
            self.complete_item(&format!("{prefix}{text}"), Item::Variant(declaration, index))
        };
        variants.into_iter().map(complete).collect()
    }

    /// What may follow `ty::`.
    fn complete_associated(&mut self, ty: Type<'a>) -> Vec<Completion> {
        let functions = self.list_associated_functions(ty);
        let mut completions =
            self.complete_items(functions.map(|(text, it)| (text, Item::Function(it))).collect());
        if let Type::Enum(nominal) = ty {
            completions.extend(self.complete_variants(nominal.declaration, ""));
        }
        for name in methods::get_method_modules(ty) {
            if let Ok(Some(module)) = self.load_library_module(name) {
                completions.extend(self.complete_module(module));
            }
        }
        completions.extend(methods::names(ty, false).map(|text| {
            create_completion(text, SymbolKind::Function, self.describe_intrinsic(ty, text))
        }));
        completions.extend(self.list_type_constants(ty).into_iter().map(|(text, _)| {
            create_completion(
                text,
                SymbolKind::Constant,
                Some(format!("const {text}: {ty}").into()),
            )
        }));
        completions
    }

    /// What may follow a value of type `ty` and `.`.
    fn complete_members(&mut self, ty: Type<'a>, span: Span) -> Vec<Completion> {
        let owner = ty.as_optional_struct().unwrap_or(ty);
        let mut completions = match owner {
            Type::Struct(_) if let Ok([variant]) = self.get_variants(owner, span) => {
                complete_fields(variant.fields)
            }
            Type::Tuple(tuple) => {
                Vec::from_iter(tuple.elements.iter().enumerate().map(|(index, ty)| {
                    create_completion(
                        &index.to_string(),
                        SymbolKind::Field,
                        Some(ty.to_string().into()),
                    )
                }))
            }
            _ => Vec::new(),
        };
        for text in self.list_methods(ty).unwrap_or_default() {
            let description = self.describe_intrinsic(ty, text).or_else(|| {
                let declaration = self.find_library_function(ty, text).ok().flatten();
                let declaration = declaration.or(self.find_associated_function(owner, text))?;
                Some(self.describe_item(Item::Function(declaration), text))
            });
            completions.push(create_completion(text, SymbolKind::Method, description));
        }
        completions
    }
}

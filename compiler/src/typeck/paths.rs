//! What a name or a path refers to.

use super::checker::{Checked, Checker, Failure};
use super::declarations::{GlobalState, TypeSyntax};
use super::events::Event;
use super::items::{BUILT_IN_MODULE, Entry, HOST_MODULE, Item, Namespace};
use super::scope::Resolution;
use super::suggestions;
use super::tree::{Expr, ExprKind};
use super::types::Type;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::syntax::ast::{Name, Path, Segment};

/// What the segments before the last one of a path refer to.
#[derive(Clone, Copy)]
pub enum Prefix<'a> {
    /// The path has one segment.
    Empty,
    Module(usize),
    /// The type arguments that are not written are unknown.
    Type(Type<'a>),
}

impl Prefix<'_> {
    fn as_parent(self) -> Option<Item> {
        if let Self::Module(module) = self { Some(Item::Module(module)) } else { None }
    }
}

fn find_built_in_type(text: &str) -> Option<Type<'static>> {
    let mut types = Type::RESERVED.into_iter().chain(Type::SIZED);
    types.find(|&(name, _)| name == text).map(|(_, ty)| ty)
}

impl<'s, 'a> Checker<'s, 'a> {
    /// The modules whose names need no prefix here, in the order of their precedence.
    pub(super) fn list_visible_modules(&self) -> impl Iterator<Item = usize> + use<> {
        let host = (!self.is_in_library()).then_some(HOST_MODULE);
        [self.context.module].into_iter().chain(host).chain([BUILT_IN_MODULE])
    }

    pub(super) fn find_visible(&self, namespace: Namespace, text: &str) -> Option<Entry> {
        self.list_visible_modules().find_map(|module| self.modules[module].get(namespace, text))
    }

    /// The names in `namespace` that need no prefix here, unless a suggestion would be discarded.
    pub(super) fn list_visible(&self, namespace: Namespace) -> impl Iterator<Item = &str> {
        let modules = self.list_visible_modules().filter(|_| !self.is_muted());
        modules.flat_map(move |module| self.modules[module].list(namespace)).map(|(text, _)| text)
    }

    /// Looks for `name` in the module or the enum `parent`, or else among the visible names.
    pub(super) fn find_member(
        &mut self,
        parent: Option<Item>,
        namespace: Namespace,
        name @ Name { text, span }: Name<'s>,
    ) -> Checked<Option<Item>> {
        self.observe(name, Event::ItemLookup(parent, namespace));
        let entry = match parent {
            None => self.find_visible(namespace, text),
            Some(Item::Module(module)) => self.modules[module].get(namespace, text),
            Some(Item::Type(declaration)) if namespace == Namespace::Value => {
                let variant = self.variant_indexes.get(&(declaration, text));
                return Ok(variant.map(|&index| Item::Variant(declaration, index)));
            }
            Some(_) => None,
        };
        match entry {
            None if parent.is_none() && namespace == Namespace::Type && self.is_in_library() => {
                Ok(self.load_library_module(text)?.map(Item::Module))
            }
            Some(Entry { item: Item::Ambiguous, .. }) => {
                Err(Problem::new(span, format!("`{text}` is ambiguous"))
                    .help("two `use` lines with `*` import it; import one of them by name")
                    .into())
            }
            Some(entry) if parent.is_some() && !entry.is_public && !self.is_in_library() => {
                Err(Problem::new(span, format!("`{text}` is private"))
                    .related(entry.declared, "declared here")
                    .help("declare it with `pub`")
                    .into())
            }
            _ => Ok(entry.map(|entry| entry.item)),
        }
    }

    pub(super) fn require_member(
        &mut self,
        parent: Option<Item>,
        namespace: Namespace,
        name: Name<'s>,
    ) -> Checked<Item> {
        let item = self.find_member(parent, namespace, name)?;
        item.ok_or_else(|| self.describe_missing_member(parent, name).into())
    }

    #[cold]
    fn describe_missing_member(&self, parent: Option<Item>, Name { text, span }: Name) -> Problem {
        match parent {
            Some(Item::Module(module)) => {
                let module = &self.modules[module];
                let entries = Namespace::ALL.into_iter().flat_map(|it| module.list(it));
                Problem::new(span, format!("the module `{}` has no `{text}`", module.name))
                    .suggest(text, entries.map(|(text, _)| text))
            }
            Some(Item::Type(declaration)) => {
                let owner = self.types[declaration].name.text;
                Problem::new(span, format!("`{owner}` has no variant `{text}`"))
                    .suggest(text, self.list_variant_names(declaration))
            }
            Some(_) => Problem::new(span, format!("`{text}` cannot be imported through an alias")),
            None => Problem::new(span, format!("cannot find the module `{text}`"))
                .or_help(suggestions::for_type(text))
                .suggest(text, self.list_visible(Namespace::Type))
                .or_help(Some(format!("`mod {text};` loads `{text}.cy`"))),
        }
    }

    pub(super) fn list_variant_names(&self, declaration: usize) -> impl Iterator<Item = &str> {
        let keys = self.variant_indexes.keys();
        keys.filter(move |&&(owner, _)| owner == declaration).map(|&(_, text)| text)
    }

    /// Resolves all but the last segment of `path`, and returns that segment too.
    pub(super) fn resolve_prefix(&mut self, path: Path<'s>) -> Checked<(Prefix<'a>, Segment<'s>)> {
        let (&last, parents) = path.segments.split_last().expect("a path has a segment");
        let mut prefix = Prefix::Empty;
        for &segment in parents {
            prefix = self.resolve_type_segment(prefix, segment, true)?;
        }
        Ok((prefix, last))
    }

    /// Resolves a type in an annotation, which must have all its type arguments.
    pub(super) fn resolve_type_path(&mut self, path: Path<'s>) -> Checked<Type<'a>> {
        let (prefix, last) = self.resolve_prefix(path)?;
        self.require_type_segment(prefix, last, false)
    }

    pub(super) fn require_type_segment(
        &mut self,
        prefix: Prefix<'a>,
        segment: Segment<'s>,
        are_arguments_optional: bool,
    ) -> Checked<Type<'a>> {
        let Name { text, span } = segment.name;
        match self.resolve_type_segment(prefix, segment, are_arguments_optional)? {
            Prefix::Type(ty) => Ok(ty),
            _ => Err(Problem::new(span, format!("`{text}` is a module, not a type")).into()),
        }
    }

    fn resolve_type_segment(
        &mut self,
        prefix: Prefix<'a>,
        segment: Segment<'s>,
        are_arguments_optional: bool,
    ) -> Checked<Prefix<'a>> {
        let name @ Name { text, span } = segment.name;
        let (item, simple_type) = match prefix {
            Prefix::Type(ty) => {
                return Err(Problem::new(span, format!("`{ty}` has no type `{text}`")).into());
            }
            Prefix::Module(_) => {
                (Some(self.require_member(prefix.as_parent(), Namespace::Type, name)?), None)
            }
            Prefix::Empty => match (self.context.find_type(text), find_built_in_type(text)) {
                (Some(ty), _) => {
                    self.observe(name, Event::ContextType);
                    (None, Some(ty))
                }
                _ if text == "Index" && self.is_in_library() => (None, Some(Type::Int)),
                _ if text == "Pattern" && self.is_in_library() => (None, Some(Type::Str)),
                (_, Some(ty)) if self.find_visible(Namespace::Type, text).is_none() => {
                    (None, Some(ty))
                }
                _ => (self.find_member(None, Namespace::Type, name)?, None),
            },
        };
        if let Some(item) = item {
            self.observe(name, Event::Item(item));
        }
        let count = match item {
            Some(Item::Type(declaration)) => {
                self.types[declaration].context.count_type_parameters()
            }
            Some(Item::Alias(alias)) => self.aliases[alias].syntax.type_parameters.len(),
            None if simple_type.is_none() => return Err(self.describe_missing_type(name).into()),
            _ => 0,
        };
        let arguments = self.resolve_type_arguments(segment, count, are_arguments_optional)?;
        let ty = match item {
            Some(Item::Module(module)) => return Ok(Prefix::Module(module)),
            Some(Item::Type(declaration)) => {
                Some(self.make_nominal(declaration, &arguments, span)?)
            }
            Some(Item::Alias(alias)) => self.aliases[alias]
                .ty
                .map(|ty| self.substitute(ty, &arguments, span))
                .transpose()?,
            _ => simple_type,
        };
        // Only an alias that is imported under another name can be unresolved here.
        let describe_cycle =
            || Problem::new(span, format!("`{text}` is defined in terms of itself"));
        Ok(Prefix::Type(ty.ok_or_else(describe_cycle)?))
    }

    #[cold]
    fn describe_missing_type(&self, Name { text, span }: Name) -> Problem {
        let built_in = Type::RESERVED.into_iter().chain(Type::SIZED).map(|(name, _)| name);
        let is_module = self.module_indexes.contains_key(&(text, false));
        Problem::new(span, format!("cannot find the type `{text}`"))
            .or_help(is_module.then(|| format!("each file that uses it needs `mod {text};`")))
            .or_help(suggestions::for_type(text))
            .suggest(text, self.list_visible(Namespace::Type).chain(built_in))
    }

    /// Looks for an item that is named by `segment` after `prefix`. Under a type, only variants.
    pub(super) fn find_item(
        &mut self,
        prefix: Prefix<'a>,
        namespace: Namespace,
        name: Name<'s>,
    ) -> Checked<Option<Item>> {
        if let Prefix::Type(ty) = prefix {
            self.observe(name, Event::AssociatedLookup(ty));
        }
        match prefix {
            Prefix::Type(Type::Enum(nominal)) => {
                self.find_member(Some(Item::Type(nominal.declaration)), namespace, name)
            }
            Prefix::Type(_) => Ok(None),
            _ => self.find_member(prefix.as_parent(), namespace, name),
        }
    }

    /// If the path names a variant, its enum as far as it is written, and its index.
    pub(super) fn find_variant(
        &mut self,
        prefix: Prefix<'a>,
        segment: Segment<'s>,
    ) -> Checked<Option<(Type<'a>, usize)>> {
        let Some(Item::Variant(declaration, index)) =
            self.find_item(prefix, Namespace::Value, segment.name)?
        else {
            return Ok(None);
        };
        self.observe(segment.name, Event::Item(Item::Variant(declaration, index)));
        if let (Prefix::Type(ty), []) = (prefix, segment.type_arguments) {
            return Ok(Some((ty, index)));
        }
        let count = self.types[declaration].context.count_type_parameters();
        let arguments = self.resolve_type_arguments(segment, count, true)?;
        Ok(Some((self.make_nominal(declaration, &arguments, segment.name.span)?, index)))
    }

    /// The struct, or the enum and the variant, that a literal or a pattern with braces names.
    pub(super) fn resolve_struct_path(&mut self, path: Path<'s>) -> Checked<(Type<'a>, usize)> {
        let (prefix, last) = self.resolve_prefix(path)?;
        let Name { text, span } = last.name;
        if self.find_item(prefix, Namespace::Type, last.name)?.is_none()
            && let Some(variant) = self.find_variant(prefix, last)?
        {
            return Ok(variant);
        }
        if let Prefix::Type(_) = prefix {
            return Err(self.describe_missing_value(prefix, last.name));
        }
        match self.require_type_segment(prefix, last, true)? {
            Type::Struct(nominal)
                if let TypeSyntax::Host = self.types[nominal.declaration].syntax =>
            {
                Err(Problem::new(span, format!("`{text}` is a type of the host, with no fields"))
                    .into())
            }
            Type::Struct(nominal) if self.types[nominal.declaration].is_context => {
                let message =
                    format!("`{text}` is an `extern struct`, which has no literal or pattern");
                Err(Problem::new(span, message).help("the host lends one as an argument").into())
            }
            ty @ Type::Struct(_) => Ok((ty, 0)),
            _ => Err(Problem::new(span, format!("`{text}` is not a struct")).into()),
        }
    }

    pub(super) fn check_name(
        &mut self,
        name: Name<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        match self.find_local(name, span)? {
            Some(local) => Ok(local),
            None => {
                self.check_item(Prefix::Empty, Segment { name, type_arguments: &[] }, hint, span)
            }
        }
    }

    pub(super) fn check_path(
        &mut self,
        path: Path<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let (prefix, last) = self.resolve_prefix(path)?;
        self.check_item(prefix, last, hint, span)
    }

    /// Reads a variable or a constant of the current body.
    pub(super) fn find_local(&mut self, name: Name<'s>, span: Span) -> Checked<Option<Expr<'a>>> {
        self.observe(name, Event::Local);
        let Some(entry) = self.body.scope.get(name.text) else { return Ok(None) };
        Ok(Some(match entry.resolution {
            Resolution::Constant(value) => self.node(value.kind, value.ty, span),
            Resolution::Variable(variable) => self.read_variable(variable, span),
            Resolution::Invalid => return Err(Failure::Reported),
        }))
    }

    pub(super) fn read_variable(&mut self, variable: usize, span: Span) -> Expr<'a> {
        self.body.variables[variable].is_used = true;
        let local = self.body.get_local(variable);
        self.node(ExprKind::Local(local), self.body.variables[variable].local.ty, span)
    }

    /// Checks a path that is not a local, as a value.
    pub(super) fn check_item(
        &mut self,
        prefix: Prefix<'a>,
        segment: Segment<'s>,
        hint: Option<Type<'a>>,
        span: Span,
    ) -> Checked<Expr<'a>> {
        let name = segment.name;
        match self.find_item(prefix, Namespace::Value, name)? {
            Some(item @ Item::Constant(definition)) => {
                self.observe(name, Event::Item(item));
                self.resolve_type_arguments(segment, 0, true)?;
                let value = self.definitions[definition].value.ok_or(Failure::Reported)?;
                return Ok(self.node(value.kind, value.ty, span));
            }
            Some(item @ Item::Global(global)) => {
                self.observe(name, Event::Item(item));
                self.resolve_type_arguments(segment, 0, true)?;
                return self.read_global(global, name, span);
            }
            Some(_) if let Some((ty, index)) = self.find_variant(prefix, segment)? => {
                return self.check_variant_value(ty, index, hint, span);
            }
            _ => {}
        }
        if let Prefix::Type(ty) = prefix
            && let Some(value) = self.find_type_constant(ty, name.text, span)
        {
            self.observe(name, Event::TypeConstant(ty));
            return Ok(value);
        }
        match self.find_function(prefix, name)? {
            Some(declaration) => {
                self.check_function_value(declaration, prefix, segment, hint, span)
            }
            None if let Prefix::Type(ty) = prefix
                && let Some(value) = self.find_intrinsic_value(ty, name, span)? =>
            {
                Ok(value)
            }
            None => Err(self.describe_missing_value(prefix, name)),
        }
    }

    pub(super) fn read_global(&self, global: usize, name: Name, span: Span) -> Checked<Expr<'a>> {
        match self.global_states[global] {
            GlobalState::Defined(index) => {
                Ok(self.node(ExprKind::Global(index), self.globals[index].ty, span))
            }
            GlobalState::Undefined if self.body.is_in_constant => {
                Err(self.describe_non_constant(span).into())
            }
            GlobalState::Undefined => {
                let problem =
                    Problem::new(span, format!("`{}` is used before its `let`", name.text));
                let entry = self.find_visible(Namespace::Value, name.text);
                Err(problem.related(entry.map_or(span, |it| it.declared), "declared here").into())
            }
            GlobalState::Invalid => Err(Failure::Reported),
        }
    }

    #[cold]
    pub(super) fn describe_missing_value(&self, prefix: Prefix<'a>, name: Name<'s>) -> Failure {
        let Name { text, span } = name;
        Failure::Problem(match prefix {
            Prefix::Module(_) => self.describe_missing_member(prefix.as_parent(), name),
            Prefix::Type(Type::Enum(nominal)) => {
                self.describe_missing_member(Some(Item::Type(nominal.declaration)), name)
            }
            Prefix::Type(ty) => Problem::new(span, format!("`{ty}` has no constant `{text}`"))
                .suggest(text, self.list_type_constants(ty).into_iter().map(|(text, _)| text)),
            Prefix::Empty => {
                let locals = self.body.scope.names().chain(["true", "false", "none"]);
                Problem::new(span, format!("cannot find `{text}`"))
                    .label("not declared")
                    .or_help(suggestions::for_value(text))
                    .or_help(self.suggest_qualified_variant(text))
                    .suggest(text, locals.chain(self.list_visible(Namespace::Value)))
            }
        })
    }

    /// Advice for a variant that is written without its enum.
    pub(super) fn suggest_qualified_variant(&self, text: &str) -> Option<String> {
        let owners = self.variant_indexes.keys().filter(|&&(_, variant)| variant == text);
        let owner = self.types[owners.map(|&(owner, _)| owner).min()?].name.text;
        Some(format!("write `{owner}::{text}`"))
    }
}

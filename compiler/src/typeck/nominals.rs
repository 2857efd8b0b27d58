//! Structs and enums: their declarations, and their specialisations.

use super::annotations::require_within_limits;
use super::checker::{Checked, Checker, Failure};
use super::declarations::{Context, TypeDeclaration, TypeSyntax};
use super::events::Event;
use super::items::{BUILT_IN_MODULE, Entry, Item, Namespace};
use super::tree::{Enum, Struct, StructKind, Variant};
use super::types::{Metrics, Nominal, Type};
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{self, Name, Payload};

const fn name_built_in(text: &str) -> Name<'_> {
    Name { text, span: Span { start: 0, end: 0 } }
}

const fn define_variant(
    text: &'static str,
    fields: &'static [(Name<'static>, Type<'static>)],
) -> Variant<'static> {
    Variant { name: name_built_in(text), fields, discriminant: 0 }
}

const FIRST_PARAMETER: &[(Name, Type)] = &[(name_built_in(""), Type::Parameter(0))];
const SECOND_PARAMETER: &[(Name, Type)] = &[(name_built_in(""), Type::Parameter(1))];
const TYPE_PARAMETERS: &[Name] = &[name_built_in("T"), name_built_in("E")];

/// The name, the number of type parameters and the variants, by declaration index.
const BUILT_IN_ENUMS: &[(&str, usize, [Variant; 2])] = &[
    ("Option", 1, [define_variant("None", &[]), define_variant("Some", FIRST_PARAMETER)]),
    ("Result", 2, [define_variant("Ok", FIRST_PARAMETER), define_variant("Err", SECOND_PARAMETER)]),
];

fn has_fields(variant: &ast::Variant) -> bool {
    !matches!(variant.payload, Payload::Unit | Payload::Tuple([]) | Payload::Struct([]))
}

impl<'s, 'a> Checker<'s, 'a> {
    pub(super) fn declare_built_in_enums(&mut self) {
        for (declaration, (text, parameter_count, variants)) in BUILT_IN_ENUMS.iter().enumerate() {
            let parameters = &TYPE_PARAMETERS[..*parameter_count];
            self.add_type(name_built_in(text), parameters, TypeSyntax::BuiltIn);
            self.types[declaration].variants = Some(variants);
            let mut declare = |namespace, text, item| {
                let entry =
                    Entry { item, is_public: true, is_glob: false, declared: Span::default() };
                _ = self.modules[BUILT_IN_MODULE].insert(namespace, text, entry);
            };
            declare(Namespace::Type, text, Item::Type(declaration));
            for (index, variant) in variants.iter().enumerate() {
                declare(Namespace::Value, variant.name.text, Item::Variant(declaration, index));
                self.variant_indexes.insert((declaration, variant.name.text), index);
            }
        }
    }

    /// Adds a declaration to the current module's, and returns its index.
    pub(super) fn add_type(
        &mut self,
        name: Name<'s>,
        type_parameters: &'s [Name<'s>],
        syntax: TypeSyntax<'s>,
    ) -> usize {
        let declaration = self.types.len();
        let mut is_unit_only = false;
        if let TypeSyntax::Enum(ast::Enum { variants, .. }) = syntax {
            is_unit_only = !variants.iter().any(has_fields);
            let keys = variants.iter().map(|variant| (declaration, variant.name.text));
            self.variant_indexes.extend(keys.zip(0..));
        }
        self.types.push(TypeDeclaration {
            name: self.copy_to_arena(name),
            context: Context::new(self.context.module, type_parameters),
            syntax,
            is_unit_only,
            is_context: false,
            variants: None,
            discriminants: &[],
            definition: None,
        });
        declaration
    }

    /// The variants of a declaration, in terms of its type parameters.
    pub(super) fn get_declared_variants(
        &mut self,
        declaration: usize,
    ) -> Checked<&'a [Variant<'a>]> {
        let TypeDeclaration { name, context, syntax, variants, .. } = self.types[declaration];
        if let Some(variants) = variants {
            return Ok(variants);
        }
        if let Some(problem) = self.type_problems.get(&declaration) {
            return Err(problem.clone().into());
        }
        let outcome = self.with_context(context, |this| {
            this.require_type_parameters()?;
            let parameters =
                Vec::from_iter((0..context.count_type_parameters()).map(Type::Parameter));
            this.context.self_type =
                Some(this.make_nominal(declaration, &parameters, name.span)?);
            let fields = match syntax {
                TypeSyntax::Enum(syntax) => return this.resolve_variants(declaration, syntax),
                TypeSyntax::Struct(syntax) => {
                    this.resolve_fields((declaration, 0), syntax.fields)?
                }
                TypeSyntax::Host | TypeSyntax::BuiltIn => &[],
            };
            Ok(&this.arena.alloc([Variant { name, fields, discriminant: 0 }])[..])
        });
        match &outcome {
            Ok(variants) => self.types[declaration].variants = Some(variants),
            Err(Failure::Problem(problem)) => {
                _ = self.type_problems.insert(declaration, problem.clone())
            }
            Err(Failure::Fatal(_) | Failure::Reported) => {}
        }
        outcome
    }

    fn resolve_variants(
        &mut self,
        declaration: usize,
        ast::Enum { name, variants, .. }: &ast::Enum<'s>,
    ) -> Checked<&'a [Variant<'a>]> {
        if variants.is_empty() {
            return Err(Problem::new(name.span, format!("`{}` has no variants", name.text)).into());
        }
        self.require_distinct(variants.iter().map(|it| it.name), "rename one of the variants")?;
        let variants = self.each(variants.iter().enumerate(), |this, (index, variant)| {
            let fields = match variant.payload {
                Payload::Unit => &[],
                Payload::Struct(fields) => this.resolve_fields((declaration, index), fields)?,
                Payload::Tuple(types) => {
                    let spans = types.iter().map(|ty| ty.span);
                    this.require_at_most(spans, limits::FIELDS, "fields in a variant")?;
                    let resolve = |this: &mut Self, &ty: &ast::Type<'s>| {
                        Ok((Name { text: "", span: ty.span }, this.resolve(ty)?))
                    };
                    this.each(types, resolve)?
                }
            };
            Ok(Variant { name: this.copy_to_arena(variant.name), fields, discriminant: 0 })
        })?;
        Ok(variants)
    }

    fn resolve_fields(
        &mut self,
        (declaration, variant): (usize, usize),
        fields: &[(Name<'s>, ast::Type<'s>)],
    ) -> Checked<&'a [(Name<'a>, Type<'a>)]> {
        let names = fields.iter().map(|&(name, _)| name);
        self.require_at_most(
            names.clone().map(|it| it.span),
            limits::FIELDS,
            "fields in a struct",
        )?;
        self.require_distinct(names, "rename one of the fields")?;
        let mut resolved = self.new_list(fields.len());
        for &(name, ty) in fields {
            let ty =
                self.resolve(ty).and_then(|resolved| match self.types[declaration].is_context {
                    true if !resolved.is_number() => {
                        let message =
                            format!("a field of an `extern struct` is a number, not `{resolved}`");
                        Err(Problem::new(ty.span, message).into())
                    }
                    _ => Ok(resolved),
                });
            if let Some(ty) = self.recover(ty)? {
                self.field_indexes.insert((declaration, variant, name.text), resolved.len());
                resolved.push((self.copy_to_arena(name), ty));
            }
        }
        Ok(resolved.into_bump_slice())
    }

    /// The struct or enum of a declaration, with these type arguments.
    pub(super) fn make_nominal(
        &mut self,
        declaration: usize,
        arguments: &[Type<'a>],
        span: Span,
    ) -> Checked<Type<'a>> {
        if let Some(&ty) = self.nominals.interned.get(&declaration).and_then(|it| it.get(arguments))
        {
            return Ok(ty);
        }
        let metrics = Metrics::combine(arguments.iter().copied());
        require_within_limits(metrics, span)?;
        let TypeDeclaration { name, syntax, is_unit_only, .. } = self.types[declaration];
        let is_struct = matches!(syntax, TypeSyntax::Struct(_) | TypeSyntax::Host);
        let variant_count = match syntax {
            TypeSyntax::Enum(syntax) => syntax.variants.len(),
            TypeSyntax::BuiltIn => 2,
            TypeSyntax::Struct(_) | TypeSyntax::Host => 1,
        };
        let (span, nominals) = (self.get_script_span(span), &mut self.nominals);
        let enum_count = nominals.complete.len() - nominals.struct_count;
        let index = if is_struct { nominals.struct_count } else { enum_count };
        let arguments = &*self.arena.alloc_slice_copy(arguments);
        let nominal = Nominal {
            index,
            text: name.text,
            arguments,
            declaration,
            is_unit_only,
            variant_count,
            metrics,
        };
        let nominal = self.arena.alloc(nominal);
        let ty = if is_struct { Type::Struct(nominal) } else { Type::Enum(nominal) };
        nominals.interned.entry(declaration).or_default().insert(arguments, ty);
        if !metrics.is_partial {
            nominals.complete.push((ty, span));
            nominals.struct_count += usize::from(is_struct);
        }
        Ok(ty)
    }

    /// The variants of the struct or enum `ty`.
    pub(super) fn get_variants(&mut self, ty: Type<'a>, span: Span) -> Checked<&'a [Variant<'a>]> {
        let nominal = ty.as_nominal().expect("only a struct or an enum has variants");
        let declared = self.get_declared_variants(nominal.declaration)?;
        if nominal.arguments.is_empty() {
            return Ok(declared);
        }
        if let Some(&variants) = self.nominals.variants.get(&ty) {
            return Ok(variants);
        }
        let size = match self.types[nominal.declaration].syntax {
            TypeSyntax::Struct(ast::Struct { span, .. })
            | TypeSyntax::Enum(ast::Enum { span, .. }) => (span.end - span.start) as usize,
            TypeSyntax::Host | TypeSyntax::BuiltIn => 0,
        };
        self.charge_specialisation(size, span)?;
        let variants = &*self.each(declared, |this, &variant| {
            let fields = this.each(variant.fields, |this, &(name, ty)| {
                Ok((name, this.substitute(ty, nominal.arguments, span)?))
            })?;
            Ok(Variant { fields, ..variant })
        })?;
        self.nominals.variants.insert(ty, variants);
        Ok(variants)
    }

    /// The index of the field `name` in a variant of `ty`.
    pub(super) fn find_field(
        &mut self,
        ty: Type<'a>,
        variant: usize,
        name: Name<'s>,
    ) -> Checked<usize> {
        let declaration = ty.as_nominal().expect("only a struct or an enum has fields").declaration;
        let Variant { name: owner, fields, .. } = self.get_declared_variants(declaration)?[variant];
        self.observe(name, Event::FieldLookup(fields));
        if let Some(&index) = self.field_indexes.get(&(declaration, variant, name.text)) {
            self.observe(name, Event::Field(fields[index].0.span));
            return Ok(index);
        }
        let Name { text, span } = name;
        let method = self.find_associated_function(ty, text);
        Err(Problem::new(span, format!("`{}` has no field `{text}`", owner.text))
            .or_help(method.map(|_| format!("`{text}` is a method; write `.{text}()`")))
            .suggest(text, fields.iter().map(|(field, _)| field.text))
            .into())
    }

    /// Every struct and enum of the program. Their fields may mention further specialisations.
    pub(super) fn collect_nominals(&mut self) -> Checked<(Vec<Struct<'a>>, Vec<Enum<'a>>)> {
        let (mut structs, mut enums) = (Vec::new(), Vec::new());
        while let Some(&(ty, span)) = self.nominals.complete.get(structs.len() + enums.len()) {
            let variants = self.get_variants(ty, span)?;
            let declaration =
                &self.types[ty.as_nominal().expect("a struct or an enum").declaration];
            let fields = variants[0].fields;
            match declaration.syntax {
                TypeSyntax::Struct(_) => {
                    let kind = if declaration.is_context {
                        StructKind::Context
                    } else {
                        StructKind::Script
                    };
                    structs.push(Struct { ty, kind, fields })
                }
                TypeSyntax::Host => structs.push(Struct { ty, kind: StructKind::Host, fields }),
                TypeSyntax::Enum(_) | TypeSyntax::BuiltIn => {
                    let variants = variants.iter().enumerate().map(|(index, &variant)| Variant {
                        discriminant: declaration.get_discriminant(index),
                        ..variant
                    });
                    enums.push(Enum { ty, variants: self.arena.alloc_slice_fill_iter(variants) });
                }
            }
        }
        Ok((structs, enums))
    }
}

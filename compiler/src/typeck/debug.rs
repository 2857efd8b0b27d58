//! `{x:?}`, and holes whose width or precision is a variable.
//!
//! Each compound type gets a generated *printer*, `fn(text: str, value: T, ..) -> str`, which
//! appends `value` to `text` as Rust's derived `Debug` would.

use foldhash::HashSet;

use super::checker::{Checked, Checker};
use super::methods::Method;
use super::printers::{PrinterKey, Style};
use super::tree::{Arm, Expr, ExprKind, Function, FunctionKind, LoopHeader, PatternKind};
use super::tree::{Signature, Variant};
use super::types::Type;
use crate::source::Span;
use crate::syntax::ast::{CompareOp, FormatSpec, Name, Notation};

type Piece<'a> = (Expr<'a>, FormatSpec);

/// What a printer needs besides the value. Each part that is present is a parameter.
#[derive(Clone, Copy)]
struct Options<'a> {
    width: Option<Expr<'a>>,
    precision: Option<Expr<'a>>,
    /// For `{x:#?}`: a line break and the indentation of the value.
    line_start: Option<Expr<'a>>,
    /// For a type that may have a cycle: the objects that are being printed.
    ancestors: Option<Expr<'a>>,
}

impl<'a> Options<'a> {
    fn to_array(self) -> [Option<Expr<'a>>; 4] {
        [self.width, self.precision, self.line_start, self.ancestors]
    }
}

/// The printer that is being generated.
#[derive(Clone, Copy)]
struct Printer<'a> {
    text: Expr<'a>,
    style: Style,
    options: Options<'a>,
    /// The options for the parts of the value, which are indented further.
    inner_options: Options<'a>,
    span: Span,
}

/// What precedes a part of a value.
#[derive(Clone, Copy)]
enum Label<'a> {
    None,
    Field(&'a str),
    Key(Expr<'a>),
}

fn mentions_nominal(ty: Type) -> bool {
    ty.as_nominal().is_some_and(|nominal| !nominal.is_unit_only) || ty.parts().any(mentions_nominal)
}

impl<'a> Checker<'_, 'a> {
    /// The piece of a format string for a hole.
    pub(super) fn expand_hole(
        &mut self,
        value: Expr<'a>,
        spec: FormatSpec,
        [width, precision]: [Option<Expr<'a>>; 2],
    ) -> Checked<Piece<'a>> {
        let (style, span) = (Style { spec, is_for_trap: self.is_in_library() }, value.span);
        let mut options = Options { width, precision, line_start: None, ancestors: None };
        if spec.notation != Some(Notation::Debug) {
            return Ok(self.build_padded_piece(value, spec, options));
        }
        if let Some(piece) = self.build_debug_piece(value, style, options) {
            return Ok(piece);
        }
        options.line_start = spec.prefix.then(|| self.text_literal("\n", span));
        if self.may_have_cycle(value.ty, span)? {
            let ty = Type::Array(&Type::Bytes);
            options.ancestors = Some(self.node(ExprKind::Array(&[]), ty, span));
        }
        let text = self.call_printer(self.text_literal("", span), value, style, options)?;
        Ok((text, FormatSpec::default()))
    }

    fn build_padded_piece(
        &self,
        value: Expr<'a>,
        spec: FormatSpec,
        options: Options<'a>,
    ) -> Piece<'a> {
        let (span, variables) = (value.span, [options.width, options.precision]);
        if variables.iter().all(Option::is_none) {
            return (value, spec);
        }
        let hole = self.node(ExprKind::Join(self.arena.alloc([(value, spec)])), Type::Str, span);
        let [width, precision] =
            variables.map(|it| it.unwrap_or_else(|| self.node(ExprKind::Unit, Type::Unit, span)));
        let text = self.build_method(Method::Format, &[hole, width, precision], Type::Str, span);
        (text, FormatSpec::default())
    }

    /// The piece for a value that the VM can format by itself.
    fn build_debug_piece(
        &self,
        value: Expr<'a>,
        style: Style,
        options: Options<'a>,
    ) -> Option<Piece<'a>> {
        let spec = FormatSpec { prefix: false, ..style.spec };
        let exact = FormatSpec { precision: None, notation: None, ..spec };
        let exact_options = Options { precision: None, ..options };
        let word = FormatSpec { plus: false, zeros: false, ..exact };
        Some(match value.ty {
            Type::Str | Type::Char if !style.is_for_trap => {
                (value, FormatSpec { notation: spec.notation, ..FormatSpec::default() })
            }
            Type::Bool => self.build_padded_piece(value, word, exact_options),
            Type::Unit | Type::Never => {
                let text = self.build_block(&[value], self.text_literal("()", value.span));
                self.build_padded_piece(text, word, exact_options)
            }
            ty if ty.is_integer() => self.build_padded_piece(value, exact, exact_options),
            ty if ty.is_float() => self.build_padded_piece(value, spec, options),
            _ => return None,
        })
    }

    /// Whether a type that contains a struct or an enum occurs twice in `root`, as in any cycle.
    fn may_have_cycle(&mut self, root: Type<'a>, span: Span) -> Checked<bool> {
        if let Some(&answer) = self.printers.may_have_cycle.get(&root) {
            return Ok(answer);
        }
        let (mut visited, mut stack, mut answer) = (HashSet::default(), vec![root], false);
        while !answer && let Some(ty) = stack.pop() {
            if !visited.insert(ty) {
                answer = mentions_nominal(ty);
            } else if ty.as_nominal().is_some() {
                let fields = self.get_variants(ty, span)?.iter().flat_map(|variant| variant.fields);
                stack.extend(fields.map(|&(_, ty)| ty));
            } else if !matches!(ty, Type::Function(_)) {
                stack.extend(ty.parts());
            }
        }
        self.printers.may_have_cycle.insert(root, answer);
        Ok(answer)
    }

    /// `text` with `value` appended.
    fn call_printer(
        &mut self,
        text: Expr<'a>,
        value: Expr<'a>,
        style: Style,
        options: Options<'a>,
    ) -> Checked<Expr<'a>> {
        let span = value.span;
        match value.ty {
            Type::Str => return self.call_library("debug", "append_quoted", &[text, value], span),
            Type::Char => {
                return self.call_library("debug", "append_quoted_char", &[text, value], span);
            }
            _ => {}
        }
        let option_types = options.to_array().map(|option| Some(option?.ty));
        let key = PrinterKey { ty: value.ty, style, option_types };
        let index = match self.printers.indexes.get(&key) {
            Some(&index) => index,
            None => {
                let index = self.reserve_function(span)?;
                self.printers.indexes.insert(key, index);
                self.printers.pending.push((key, self.get_script_span(span)));
                index
            }
        };
        let mut arguments = self.new_list(6);
        arguments.extend([text, value].into_iter().chain(options.to_array().into_iter().flatten()));
        Ok(self.node(ExprKind::Call(index, arguments.into_bump_slice()), Type::Str, span))
    }

    /// Defines one of the printers that have been called, and returns whether there was one. No
    /// other body may be open.
    pub(super) fn define_next_printer(&mut self) -> Checked<bool> {
        let Some((key, span)) = self.printers.pending.pop() else { return Ok(false) };
        let (text, value) =
            (self.add_temporary(Type::Str, span).1, self.add_temporary(key.ty, span).1);
        let [width, precision, line_start, ancestors] =
            key.option_types.map(|ty| Some(self.add_temporary(ty?, span).1));
        let options = Options { width, precision, line_start, ancestors };
        let mut statements = Vec::new();
        let line_start = line_start.map(|outer| {
            let indented = self.build_concatenation(&[outer, self.text_literal("    ", span)]);
            self.store_temporary(indented, &mut statements)
        });
        let inner_options = Options { line_start, ..options };
        let printer = Printer { text, style: key.style, options, inner_options, span };
        statements.push(self.print_guarding_cycles(printer, value)?);
        let body = self.finish_body(self.build_block(&statements, text));

        let mut parameters = self.new_list(6);
        parameters
            .extend([Type::Str, key.ty].into_iter().chain(key.option_types.into_iter().flatten()));
        let (name, parameters) = (Name { text: "debug", span }, parameters.into_bump_slice());
        let signature = self.arena.alloc(Signature { name, parameters, result: Type::Str });
        self.instances.functions[self.printers.indexes[&key]] = Some(Function {
            signature,
            kind: FunctionKind::Library,
            is_closure: false,
            captures: &[],
            body,
        });
        Ok(true)
    }

    fn print_guarding_cycles(
        &mut self,
        printer: Printer<'a>,
        value: Expr<'a>,
    ) -> Checked<Expr<'a>> {
        let (span, contents) = (printer.span, self.print_contents(printer, value)?);
        let (Some(ancestors), Type::Struct(_) | Type::Array(_) | Type::Map(_)) =
            (printer.options.ancestors, value.ty)
        else {
            return Ok(contents);
        };
        let object = self.build_method(Method::Reinterpret, &[value], Type::Bytes, span);
        let is_new = self.call_library("debug", "enter_object", &[ancestors, object], span)?;
        let leave = self.build_method(Method::Pop, &[ancestors], Type::Bytes, span);
        let arms = self.arena.alloc([(is_new, self.build_statements(&[contents, leave], span))]);
        let ellipsis = self.print_literal(printer, "...");
        Ok(self.node(ExprKind::If(arms, Some(ellipsis)), Type::Unit, span))
    }

    fn print_contents(&mut self, printer: Printer<'a>, value: Expr<'a>) -> Checked<Expr<'a>> {
        let (ty, span) = (value.ty, printer.span);
        match ty {
            Type::Bytes | Type::Array(_) | Type::Map(_) => self.print_collection(printer, value),
            Type::Tuple(_) => {
                let read = |(index, ty)| {
                    (Label::None, self.node(ExprKind::TupleField(value, index), ty, span))
                };
                let parts = Vec::from_iter(ty.parts().enumerate().map(read));
                let close = if parts.len() == 1 { ",)" } else { ")" };
                self.print_parts(printer, ["(", close], &parts)
            }
            Type::Struct(_) => {
                let variant = self.get_variants(ty, span)?[0];
                let read = |(index, &(_, ty))| self.node(ExprKind::Field(value, index), ty, span);
                let fields = Vec::from_iter(variant.fields.iter().enumerate().map(read));
                self.print_variant(printer, variant, &fields)
            }
            Type::Enum(_) => {
                let variants = self.get_variants(ty, span)?;
                let arms = self.each(variants.iter().enumerate(), |this, (index, &variant)| {
                    let bindings =
                        variant.fields.iter().map(|&(_, ty)| this.bind_temporary(ty, span));
                    let (patterns, fields): (Vec<_>, Vec<_>) = bindings.unzip();
                    let kind = PatternKind::Variant(index, this.arena.alloc_slice_copy(&patterns));
                    let body = this.print_variant(printer, variant, &fields)?;
                    Ok(Arm { pattern: this.build_pattern(kind, ty, span), guard: None, body })
                })?;
                Ok(self.node(ExprKind::Match(value, arms), Type::Unit, span))
            }
            _ => Ok(self.print_literal(printer, &ty.to_string())),
        }
    }

    fn print_variant(
        &mut self,
        printer: Printer<'a>,
        variant: Variant<'a>,
        fields: &[Expr<'a>],
    ) -> Checked<Expr<'a>> {
        let name = variant.name.text;
        let (open, close) = match variant.fields {
            [] => return Ok(self.print_literal(printer, name)),
            [(Name { text: "", .. }, _), ..] => (format!("{name}("), ")"),
            _ => (format!("{name} {{ "), " }"),
        };
        let labels = variant.fields.iter().map(|(name, _)| match name.text {
            "" => Label::None,
            text => Label::Field(text),
        });
        self.print_parts(
            printer,
            [&open, close],
            &Vec::from_iter(labels.zip(fields.iter().copied())),
        )
    }

    /// Prints one or more `parts` between two delimiters, which are given as on one line.
    fn print_parts(
        &mut self,
        printer: Printer<'a>,
        [open, close]: [&str; 2],
        parts: &[(Label<'a>, Expr<'a>)],
    ) -> Checked<Expr<'a>> {
        let is_multiline = printer.options.line_start.is_some();
        let mut statements = Vec::new();
        for (index, &(label, part)) in parts.iter().enumerate() {
            let separator = if index == 0 { open } else { ", " };
            statements.push(self.print_part(printer, separator, label, part)?);
        }
        statements.push(
            self.print_closing(
                printer,
                if is_multiline { &close[close.len() - 1..] } else { close },
            ),
        );
        Ok(self.build_statements(&statements, printer.span))
    }

    fn print_collection(
        &mut self,
        printer: Printer<'a>,
        collection: Expr<'a>,
    ) -> Checked<Expr<'a>> {
        let (span, mut statements) = (printer.span, Vec::new());
        let (local, index) = self.add_temporary(Type::Int, span);
        let mut read_from = |this: &mut Self, method, element| {
            let array = this.build_method(
                method,
                &[collection],
                Type::Array(this.arena.alloc(element)),
                span,
            );
            let array = this.store_temporary(array, &mut statements);
            this.node(ExprKind::Index(array, index), element, span)
        };
        let (delimiters, label, part) = match collection.ty {
            Type::Map(map) => {
                let key = read_from(self, Method::Keys, map.key);
                (["{", "}"], Label::Key(key), read_from(self, Method::Values, map.value))
            }
            ty => {
                let element = ty.element().expect("an array has elements");
                (
                    ["[", "]"],
                    Label::None,
                    self.node(ExprKind::Index(collection, index), element, span),
                )
            }
        };
        let zero = self.build_integer(0, Type::Int, span);
        let length = self.build_method(Method::Len, &[collection], Type::Int, span);
        let comma = self.print_separator(printer, ", ");
        let body = [
            self.build_if(self.build_compare(index, CompareOp::Ne, zero), comma),
            self.print_part(printer, "", label, part)?,
        ];
        let header = LoopHeader::Range {
            local,
            start: zero,
            end: length,
            inclusive: false,
            reversed: false,
            step: None,
        };
        let each_part =
            ExprKind::Loop(self.arena.alloc(header), self.build_statements(&body, span));
        statements.extend([
            self.print_literal(printer, delimiters[0]),
            self.node(each_part, Type::Unit, span),
        ]);

        let mut closing = self.print_closing(printer, delimiters[1]);
        if printer.options.line_start.is_some() {
            let is_empty = self.build_compare(length, CompareOp::Eq, zero);
            let arms = self.arena.alloc([(is_empty, self.print_literal(printer, delimiters[1]))]);
            closing = self.node(ExprKind::If(arms, Some(closing)), Type::Unit, span);
        }
        statements.push(closing);
        Ok(self.build_statements(&statements, span))
    }

    fn print_part(
        &mut self,
        printer: Printer<'a>,
        separator: &str,
        label: Label<'a>,
        part: Expr<'a>,
    ) -> Checked<Expr<'a>> {
        let mut statements = Vec::new();
        let mut prefix = separator.to_owned();
        if let Some(line_start) = printer.inner_options.line_start {
            statements.push(self.print_separator(printer, &std::mem::take(&mut prefix)));
            statements.push(self.print_piece(printer, (line_start, FormatSpec::default())));
        }
        match label {
            Label::None => {}
            Label::Field(name) => prefix += &format!("{name}: "),
            Label::Key(key) => {
                statements.push(self.print_value(printer, key)?);
                prefix += ": ";
            }
        }
        statements.extend([self.print_literal(printer, &prefix), self.print_value(printer, part)?]);
        Ok(self.build_statements(&statements, printer.span))
    }

    /// Leaves out the trailing space of `separator` at the end of a line.
    fn print_separator(&mut self, printer: Printer<'a>, separator: &str) -> Expr<'a> {
        let is_multiline = printer.options.line_start.is_some();
        self.print_literal(printer, if is_multiline { separator.trim_end() } else { separator })
    }

    fn print_closing(&mut self, printer: Printer<'a>, delimiter: &str) -> Expr<'a> {
        let Some(line_start) = printer.options.line_start else {
            return self.print_literal(printer, delimiter);
        };
        let [comma, delimiter] = [",", delimiter].map(|text| self.text_literal(text, printer.span));
        self.print_piece(
            printer,
            (self.build_concatenation(&[comma, line_start, delimiter]), FormatSpec::default()),
        )
    }

    fn print_value(&mut self, printer: Printer<'a>, value: Expr<'a>) -> Checked<Expr<'a>> {
        let Printer { text, style, inner_options, .. } = printer;
        if let Some(piece) = self.build_debug_piece(value, style, inner_options) {
            return Ok(self.print_piece(printer, piece));
        }
        let longer = self.call_printer(text, value, style, inner_options)?;
        Ok(self.build_assign(text, longer))
    }

    fn print_literal(&mut self, printer: Printer<'a>, literal: &str) -> Expr<'a> {
        if literal.is_empty() {
            return self.build_statements(&[], printer.span);
        }
        self.print_piece(printer, (self.text_literal(literal, printer.span), FormatSpec::default()))
    }

    fn print_piece(&mut self, printer: Printer<'a>, piece: Piece<'a>) -> Expr<'a> {
        let pieces = self.arena.alloc([(printer.text, FormatSpec::default()), piece]);
        self.build_assign(printer.text, self.node(ExprKind::Join(pieces), Type::Str, printer.span))
    }

    fn build_concatenation(&self, strings: &[Expr<'a>]) -> Expr<'a> {
        let pieces = strings.iter().map(|&string| (string, FormatSpec::default()));
        self.node(
            ExprKind::Join(self.arena.alloc_slice_fill_iter(pieces)),
            Type::Str,
            strings[0].span,
        )
    }
}

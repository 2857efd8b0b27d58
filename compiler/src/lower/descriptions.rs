//! The symbols and the types section, by which a host checks, lists and saves a script's values.

use std::iter::repeat_n;

use foldhash::HashMap;
use hakmem_core::bytecode::{
    self, MAX_IMPORT_SIGNATURE, Symbol, TypeKind, TypeRecord, checksum, encode_type_index,
};

use super::layout::{Counts, Layout};
use crate::diagnostic::Problem;
use crate::encode::ImageWriter;
use crate::syntax::ast::Name;
use crate::typeck::tree::{Global, Program, Signature, StructKind};
use crate::typeck::types::Type;

/// The most compound types that a global may reach and still be saved. Each global's are hashed.
const MAX_SAVED_TYPES: usize = 1024;

/// What has a record.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'a> {
    Type(Type<'a>),
    /// The fields of a variant, by the indexes of its enum and of itself.
    Variant(usize, usize),
}

/// Numbers types in the order of their first mention, and writes their records.
#[derive(Default)]
struct TypeTable<'a> {
    codes: HashMap<Node<'a>, char>,
    nodes: Vec<Node<'a>>,
    /// Those of the first `nodes`.
    records: Vec<String>,
    /// Whether a record is of an array, a map or a struct, or mentions an array.
    has_objects: bool,
    /// Whether a record is of a function or an extern type.
    has_unsaved_values: bool,
}

impl<'a> TypeTable<'a> {
    fn intern(&mut self, node: Node<'a>) -> char {
        if let Node::Type(ty) = node
            && ty.for_host() != bytecode::Type::Opaque
        {
            self.has_objects |= matches!(ty, Type::Array(_) | Type::Bytes);
            return char::from(ty.for_host() as u8);
        }
        *self.codes.entry(node).or_insert_with(|| {
            let code = encode_type_index(self.nodes.len() as u32);
            self.nodes.extend(code.map(|_| node));
            code.unwrap_or(char::from(bytecode::Type::Opaque as u8))
        })
    }

    /// Writes the record of the next node that has none, and returns whether there was one.
    fn write_next_record(&mut self, program: &Program<'a>, layout: &Layout) -> bool {
        let Some(&node) = self.nodes.get(self.records.len()) else { return false };
        let (kind, name, members, counts) = match node {
            Node::Type(ty) => {
                let (kind, members) = list_members(ty, program);
                let is_declared = !matches!(kind, TypeKind::Option | TypeKind::Result);
                let name = ty.as_nominal().filter(|_| is_declared).map_or("", |it| it.text);
                (kind, name, members, layout.count_slots(ty))
            }
            Node::Variant(owner, index) => {
                let fields = program.enums[owner].variants[index].fields;
                (TypeKind::Tuple, "", list_fields(fields), layout.count_fields(fields))
            }
        };
        self.has_objects |= matches!(kind, TypeKind::Array | TypeKind::Map | TypeKind::Struct);
        self.has_unsaved_values |=
            matches!(kind, TypeKind::Function | TypeKind::Host | TypeKind::Context);
        let mut body = name.to_owned();
        for (name, member) in members {
            body.extend([',', self.intern(member)].into_iter().chain(name.chars()));
        }
        let slot_counts = counts.into();
        self.records.push(TypeRecord { kind, slot_counts, body: &body }.encode().collect());
        true
    }
}

type Members<'a> = Vec<(&'a str, Node<'a>)>;

fn list_fields<'a>(fields: &[(Name<'a>, Type<'a>)]) -> Members<'a> {
    fields.iter().map(|&(name, ty)| (name.text, Node::Type(ty))).collect()
}

/// The kind and the members of a type that has no letter.
fn list_members<'a>(ty: Type<'a>, program: &Program<'a>) -> (TypeKind, Members<'a>) {
    let kind = match ty {
        Type::Array(_) => TypeKind::Array,
        Type::Map(_) => TypeKind::Map,
        Type::Tuple(_) => TypeKind::Tuple,
        Type::Function(_) => TypeKind::Function,
        _ if ty.as_option().is_some() => TypeKind::Option,
        _ if ty.as_result().is_some() => TypeKind::Result,
        Type::Struct(nominal) => {
            let declared = &program.structs[nominal.index];
            let kind = match declared.kind {
                StructKind::Script => TypeKind::Struct,
                StructKind::Host => TypeKind::Host,
                StructKind::Context => TypeKind::Context,
            };
            return (kind, list_fields(declared.fields));
        }
        Type::Enum(nominal) => {
            let variants = program.enums[nominal.index].variants.iter().enumerate();
            let members = variants.map(|(index, variant)| match variant.fields {
                [] => (variant.name.text, Node::Type(Type::Unit)),
                _ => (variant.name.text, Node::Variant(nominal.index, index)),
            });
            return (TypeKind::Enum, members.collect());
        }
        _ => TypeKind::Unknown,
    };
    (kind, ty.parts().map(|part| ("", Node::Type(part))).collect())
}

/// What a snapshot needs to know of a compound type.
#[derive(Clone)]
struct StateKey {
    has_objects: bool,
    /// A hash of the records that the type would have alone in an image, or [`Symbol::UNSAVED`].
    fingerprint: String,
}

impl StateKey {
    fn compute<'a>(ty: Type<'a>, program: &Program<'a>, layout: &Layout) -> Self {
        let mut table = TypeTable::default();
        table.intern(Node::Type(ty));
        while table.nodes.len() <= MAX_SAVED_TYPES && table.write_next_record(program, layout) {}
        if table.has_unsaved_values || table.nodes.len() > MAX_SAVED_TYPES {
            return Self { has_objects: true, fingerprint: Symbol::UNSAVED.to_owned() };
        }
        let hash = checksum(table.records.join("\n").as_bytes());
        Self { has_objects: table.has_objects, fingerprint: format!("{hash:08x}") }
    }
}

/// A letter for each of `counts` slots.
fn spell_slots([scalars, refs]: Counts) -> impl Iterator<Item = char> {
    repeat_n('i', scalars as usize).chain(repeat_n('?', refs as usize))
}

/// The signature of a function that the host cannot call, since no call matches a prefix that has
/// no compound type. A JIT reads how many scalars it takes.
pub fn describe_internal(parameters: &[Type], layout: &Layout) -> String {
    spell_slots([layout.count_list(parameters)[0], 0])
        .chain([' ', Symbol::INTERNAL.into()])
        .collect()
}

/// Builds the signatures of an image's symbols.
pub struct Descriptions<'a> {
    program: &'a Program<'a>,
    table: TypeTable<'a>,
    state_keys: HashMap<Type<'a>, StateKey>,
}

impl<'a> Descriptions<'a> {
    /// Adds the imports and the globals of `program` to `image`, which has none.
    pub fn new(
        program: &'a Program<'a>,
        layout: &Layout,
        image: &mut ImageWriter,
    ) -> Result<Self, Problem> {
        let mut this =
            Self { program, table: TypeTable::default(), state_keys: HashMap::default() };
        for import in &program.externs {
            let signature = this.describe_signature(import, layout, true)?;
            let symbol = image.add_described_symbol(import.name.text, &signature);
            image.add_import(symbol);
        }
        for (global, &offsets) in program.globals.iter().zip(&layout.globals.offsets) {
            this.export_global(global, offsets, layout, image);
        }
        Ok(this)
    }

    /// The signature of a function that the host can call.
    pub fn describe_export(
        &mut self,
        signature: &Signature<'a>,
        layout: &Layout,
    ) -> Result<String, Problem> {
        self.describe_signature(signature, layout, false)
    }

    fn describe_signature(
        &mut self,
        signature: &Signature<'a>,
        layout: &Layout,
        is_import: bool,
    ) -> Result<String, Problem> {
        let (mut prefix, mut codes) = (String::new(), String::new());
        for &ty in signature.parameters.iter().filter(|ty| ty.has_value()) {
            let code = self.table.intern(Node::Type(ty));
            if ty
                .struct_index()
                .is_some_and(|it| self.program.structs[it].kind == StructKind::Context)
            {
                // Loading reserves an object for each `bytes` that can be lent.
                prefix.push(char::from(bytecode::Type::Bytes as u8));
            } else if !code.is_ascii() {
                prefix.extend(spell_slots(layout.count_slots(ty)));
            }
            codes.push(code);
        }
        let result = self.table.intern(Node::Type(signature.result));
        if is_import && !result.is_ascii() {
            // The result is written over the parameters, so the window must hold either.
            let (scalars, refs) = Symbol::parse(&format!(":{prefix}{codes}v")).parameter_slots();
            let [result_scalars, result_refs] = layout.count_slots(signature.result);
            prefix.extend(spell_slots([
                result_scalars.saturating_sub(scalars),
                result_refs.saturating_sub(refs),
            ]));
        }
        let separator = if prefix.is_empty() { "" } else { " " };
        let (text, name) = (format!("{prefix}{separator}{codes}{result}"), signature.name);
        let max_len = if is_import {
            MAX_IMPORT_SIGNATURE
        } else {
            Symbol::MAX_LEN.saturating_sub(1 + name.text.len())
        };
        if text.len() > max_len {
            let message =
                format!("the parameters and the result of `{}` take too many slots", name.text);
            return Err(Problem::new(name.span, message).help("pass the values in a struct"));
        }
        Ok(text)
    }

    /// Adds the records of `global`, whose first slots are `offsets`.
    fn export_global(
        &mut self,
        global: &Global<'a>,
        offsets: Counts,
        layout: &Layout,
        image: &mut ImageWriter,
    ) {
        let (code, counts) =
            (self.table.intern(Node::Type(global.ty)), layout.count_slots(global.ty));
        let mut signature = code.to_string();
        if !code.is_ascii() {
            let compute = || StateKey::compute(global.ty, self.program, layout);
            let key = self.state_keys.entry(global.ty).or_insert_with(compute);
            if global.mutable || key.has_objects {
                signature = format!("{} {code}", key.fingerprint);
            }
        }
        // A global with slots in both banks has a second record, with no name.
        let mut name = global.name.text;
        for bank in (0..2).filter(|&bank| counts[bank] != 0) {
            let symbol = image.add_described_symbol(std::mem::take(&mut name), &signature);
            image.export_global(symbol, offsets[bank], global.mutable);
        }
    }

    /// Adds the record of every type that a signature has mentioned.
    pub fn finish(mut self, layout: &Layout, image: &mut ImageWriter) {
        while self.table.write_next_record(self.program, layout) {}
        self.table.records.iter().for_each(|record| image.add_type(record));
    }
}

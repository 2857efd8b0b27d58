//! Turns what was recorded into symbols, which outlive the checked tree.

use foldhash::HashMap;

use crate::lower::contexts::compute_field_offset;
use crate::lower::layout::{EnumLayout, Layout, get_storage_type};
use crate::lower::recorder::{RecordedLocal, Recorder};
use crate::symbols::{
    Field, Representation, Shape, Storage, Symbols, TypeId, TypeInfo, Variable, Variant,
};
use crate::syntax::ast::Name;
use crate::typeck::tree::{Program, StructKind};
use crate::typeck::types::Type;

/// `watched_slots` has the slot of each watch.
pub fn export_symbols<'a>(
    recorder: Recorder<'a>,
    program: &Program<'a>,
    layout: &Layout,
    watched_slots: &[u32],
) -> Symbols {
    let mut types = TypeTable::default();
    let locals = Vec::from_iter(recorder.locals.into_iter().map(|local| {
        let RecordedLocal { name, ty, storage, watches, scope } = local;
        let slots = watches.map(|it| it.iter().map(|&it| watched_slots[it as usize]).collect());
        (Variable { name, ty: types.intern(ty), slots, storage }, scope)
    }));
    let globals = program.globals.iter().zip(&layout.globals.offsets);
    let globals = Vec::from_iter(globals.map(|(global, first)| {
        let counts = layout.count_slots(global.ty);
        Variable {
            name: global.name.text.to_owned(),
            ty: types.intern(global.ty),
            slots: [0, 1].map(|bank| (first[bank]..first[bank] + counts[bank]).collect()),
            storage: Storage::Slots,
        }
    }));
    let types = types.describe_all(program, layout);
    Symbols { types, globals, locals, stop_points: recorder.stop_points }
}

#[derive(Default)]
struct TypeTable<'a> {
    types: Vec<Type<'a>>,
    ids: HashMap<Type<'a>, TypeId>,
}

impl<'a> TypeTable<'a> {
    fn intern(&mut self, ty: Type<'a>) -> TypeId {
        *self.ids.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() - 1
        })
    }

    /// Describes the interned types, and all that they contain.
    fn describe_all(mut self, program: &Program<'a>, layout: &Layout) -> Vec<TypeInfo> {
        let mut descriptions = Vec::new();
        while let Some(&ty) = self.types.get(descriptions.len()) {
            descriptions.push(TypeInfo {
                name: ty.to_string(),
                counts: layout.count_slots(ty),
                is_flat: layout.is_flat(ty),
                shape: self.describe_shape(ty, program, layout),
            });
        }
        descriptions
    }

    fn describe_fields(&mut self, fields: &[(Name, Type<'a>)]) -> Vec<Field> {
        let describe =
            |&(name, ty): &(Name, _)| Field { name: name.text.into(), ty: self.intern(ty) };
        fields.iter().map(describe).collect()
    }

    fn describe_shape(&mut self, ty: Type<'a>, program: &Program<'a>, layout: &Layout) -> Shape {
        match ty {
            _ if let Some(integer) = ty.as_integer() => {
                Shape::Integer { bits: integer.bits, is_signed: integer.is_signed }
            }
            Type::F32 => Shape::Float { bits: 32 },
            Type::Float => Shape::Float { bits: 64 },
            Type::Bool => Shape::Bool,
            Type::Char => Shape::Char,
            Type::Str => Shape::Str,
            Type::Bytes => self.describe_shape(Type::Array(&Type::U8), program, layout),
            Type::Array(&element) => Shape::Array {
                element: self.intern(element),
                element_size: get_storage_type(element).packed_size(),
            },
            Type::Map(map) => {
                Shape::Map { key: self.intern(map.key), value: self.intern(map.value) }
            }
            Type::Function(_) => Shape::Function,
            Type::Struct(nominal) => {
                let declared = &program.structs[nominal.index];
                let fields = self.describe_fields(declared.fields);
                let offsets = declared.fields.iter().enumerate().map(|(index, (_, ty))| {
                    let start = compute_field_offset(declared.fields, index) as u32;
                    start..start + ty.packed_size().unwrap_or_default() as u32
                });
                match declared.kind {
                    StructKind::Script => Shape::Struct(fields),
                    StructKind::Host => Shape::Host,
                    StructKind::Context => {
                        Shape::Context(fields.into_iter().zip(offsets).collect())
                    }
                }
            }
            Type::Enum(nominal) => {
                let representation = match layout.enums[nominal.index] {
                    EnumLayout::Tag | EnumLayout::Flat(_) => Representation::Tagged,
                    EnumLayout::Nullable => Representation::Nullable,
                    EnumLayout::Boxed { null_variant } => Representation::Boxed { null_variant },
                };
                let variants =
                    program.enums[nominal.index].variants.iter().map(|variant| Variant {
                        name: variant.name.text.into(),
                        fields: self.describe_fields(variant.fields),
                    });
                Shape::Enum(representation, variants.collect())
            }
            // `()` is a tuple with no parts.
            _ => Shape::Tuple(
                ty.parts().map(|ty| Field { name: String::new(), ty: self.intern(ty) }).collect(),
            ),
        }
    }
}

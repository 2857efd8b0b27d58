//! Interprets slots and objects by their types, and shows them as `{:?}` would.

use crowny_compiler::debug_info::{
    DebugInfo, Field, Representation, Shape, Storage, TypeId, Variable, Variant,
};
use hakmem_core::bytecode::{Function, Section};
use hakmem_core::vm::debugger::protocol::DETACHED;

use super::client::Result;
use super::link::Link;
use super::memory::{Memory, Object};

/// A summary takes no further member once it has this many bytes. That bounds the reads it needs.
const SUMMARY_SIZE: usize = 60;
/// The most bytes of a string that are shown.
const MAX_TEXT_SIZE: u32 = 1024;
const SLOT_SIZE: usize = size_of::<u64>();

/// The contents of a value's slots.
#[derive(Clone, Default)]
pub struct Value {
    ty: TypeId,
    scalars: Vec<u64>,
    refs: Vec<Object>,
}

/// One level of a value.
#[derive(Clone)]
pub enum Node {
    Leaf(String),
    /// The fields of a tuple or of a tuple variant have empty names.
    Record {
        label: String,
        fields: Vec<(String, Value)>,
    },
    Array {
        object: Object,
        length: u32,
        element: TypeId,
        element_size: Option<usize>,
    },
    Map {
        object: Object,
        length: u32,
        key: TypeId,
        value: TypeId,
    },
}

impl Node {
    pub fn count_members(&self) -> u32 {
        match self {
            Self::Leaf(_) => 0,
            Self::Record { fields, .. } => fields.len() as u32,
            Self::Array { length, .. } | Self::Map { length, .. } => *length,
        }
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::Array { .. } | Self::Map { .. })
    }
}

pub struct Reader<'r, 'a> {
    pub info: DebugInfo<'a>,
    pub link: &'r mut Link<'a>,
    pub memory: &'r mut Memory,
}

impl Reader<'_, '_> {
    /// `variable`, in the frame that starts at `offsets`.
    pub fn read_variable(&mut self, variable: &Variable, offsets: [u32; 2]) -> Result<Node> {
        let [scalars, refs] = [0, 1]
            .map(|bank| variable.slots[bank].iter().map(move |it| it.wrapping_add(offsets[bank])));
        let value = self.read_slots(variable.ty, Object::STACK, scalars, refs)?;
        match &variable.storage {
            Storage::Slots => self.decode(value),
            Storage::Cell => self.unbox(value.ty, value.refs[0]).and_then(|it| self.decode(it)),
            Storage::Function(name) => Ok(Node::Leaf(format!("fn {name}"))),
        }
    }

    /// The name, the type and the value of member `index`, which `node` must have.
    pub fn read_member(&mut self, node: &Node, index: u32) -> Result<(String, TypeId, Node)> {
        let (name, value) = match *node {
            Node::Leaf(_) => unreachable!("a leaf has no members"),
            Node::Record { ref fields, .. } => {
                let (name, value) = fields[index as usize].clone();
                (if name.is_empty() { index.to_string() } else { name }, value)
            }
            Node::Array { object, element, element_size, .. } => {
                let size = element_size.unwrap_or(SLOT_SIZE);
                (index.to_string(), self.read_element(element, object, index, size)?)
            }
            Node::Map { object, key, value, .. } => {
                let index = index.wrapping_mul(2);
                let key = self.read_element(key, object, index, SLOT_SIZE)?;
                let key = self.decode(key)?;
                (self.summarise(&key)?, self.read_element(value, object, index + 1, SLOT_SIZE)?)
            }
        };
        let ty = value.ty;
        Ok((name, ty, self.decode(value)?))
    }

    /// `node` on one line, with `..` for what does not fit.
    pub fn summarise(&mut self, node: &Node) -> Result<String> {
        let mut text = String::new();
        self.append_summary(node, &mut text)?;
        Ok(text)
    }

    fn append_summary(&mut self, node: &Node, text: &mut String) -> Result<()> {
        let (label, open, close, shows_names) = match node {
            Node::Leaf(leaf) => (&**leaf, "", "", false),
            Node::Array { .. } => ("", "[", "]", false),
            Node::Map { .. } => ("", "{", "}", true),
            Node::Record { label, fields } => match &fields[..] {
                [] if !label.is_empty() => (&**label, "", "", false),
                [(name, _), ..] if !name.is_empty() => (&**label, " { ", " }", true),
                [_] if label.is_empty() => ("", "(", ",)", false),
                _ => (&**label, "(", ")", false),
            },
        };
        text.extend([label, open]);
        for index in 0..node.count_members() {
            text.push_str(if index == 0 { "" } else { ", " });
            if text.len() >= SUMMARY_SIZE {
                text.push_str("..");
                break;
            }
            let (name, _, member) = self.read_member(node, index)?;
            if shows_names {
                text.extend([&name, ": "]);
            }
            self.append_summary(&member, text)?;
        }
        text.push_str(close);
        Ok(())
    }

    fn read_slots(
        &mut self,
        ty: TypeId,
        object: Object,
        scalars: impl Iterator<Item = u32>,
        refs: impl Iterator<Item = u32>,
    ) -> Result<Value> {
        let scalars = scalars.map(|it| self.memory.read_scalar(self.link, object, it, SLOT_SIZE));
        let scalars = scalars.collect::<Result<_>>()?;
        Ok(Value { ty, scalars, refs: refs.map(|it| self.memory.get_child(object, it)).collect() })
    }

    /// The value of type `ty` whose slots are the fields of `object`.
    fn unbox(&mut self, ty: TypeId, object: Object) -> Result<Value> {
        let [scalar_count, ref_count] = self.info.symbols.types[ty].counts;
        self.read_slots(ty, object, 0..scalar_count, 0..ref_count)
    }

    fn read_element(
        &mut self,
        ty: TypeId,
        object: Object,
        index: u32,
        size: usize,
    ) -> Result<Value> {
        let described = &self.info.symbols.types[ty];
        if !described.is_flat && described.counts == [1, 0] {
            let scalar = self.memory.read_scalar(self.link, object, index, size)?;
            return Ok(Value { ty, scalars: vec![scalar], refs: Vec::new() });
        }
        let element = self.memory.get_child(object, index);
        match described.is_flat {
            true => self.unbox(ty, element),
            false => Ok(Value { ty, scalars: Vec::new(), refs: vec![element] }),
        }
    }

    /// Splits the slots of `whole` among `fields`.
    fn build_record(&self, label: &str, fields: &[Field], whole: Value) -> Node {
        let (mut scalars, mut refs) = (whole.scalars.into_iter(), whole.refs.into_iter());
        let fields = fields.iter().map(|&Field { ref name, ty }| {
            let [scalar_count, ref_count] = self.info.symbols.types[ty].counts;
            let scalars = scalars.by_ref().take(scalar_count as usize).collect();
            let refs = refs.by_ref().take(ref_count as usize).collect();
            (name.clone(), Value { ty, scalars, refs })
        });
        Node::Record { label: label.to_owned(), fields: fields.collect() }
    }

    /// Reads `fields` from `object`, after its first `skipped` scalars.
    fn read_record(
        &mut self,
        label: &str,
        fields: &[Field],
        object: Object,
        skipped: u32,
    ) -> Result<Node> {
        let types = &self.info.symbols.types;
        let [scalar_count, ref_count] =
            [0, 1].map(|bank| fields.iter().map(|it| types[it.ty].counts[bank]).sum::<u32>());
        let whole = self.read_slots(0, object, skipped..skipped + scalar_count, 0..ref_count)?;
        Ok(self.build_record(label, fields, whole))
    }

    fn read_bytes(&mut self, object: Object, indexes: std::ops::Range<u32>) -> Result<Vec<u8>> {
        indexes.map(|it| Ok(self.memory.read_scalar(self.link, object, it, 1)? as u8)).collect()
    }

    fn decode(&mut self, value: Value) -> Result<Node> {
        let described = &self.info.symbols.types[value.ty];
        let scalar = value.scalars.first().copied().unwrap_or_default();
        Ok(Node::Leaf(match described.shape {
            // The bits above a narrow value are unspecified.
            Shape::Integer { bits, is_signed } => match scalar << (64 - bits) {
                shifted if is_signed => (shifted.cast_signed() >> (64 - bits)).to_string(),
                shifted => (shifted >> (64 - bits)).to_string(),
            },
            Shape::Float { bits: 32 } => format!("{:?}", f32::from_bits(scalar as u32)),
            Shape::Float { .. } => format!("{:?}", f64::from_bits(scalar)),
            Shape::Bool => (scalar != 0).to_string(),
            Shape::Char => format!("{:?}", char::from_u32(scalar as u32).unwrap_or('\u{fffd}')),
            Shape::Function => {
                let image = self.info.image;
                let function = image.record::<Function>(Section::Functions, scalar as u32);
                format!("fn {}", function.map_or("?", |it| image.symbol(it.symbol).name))
            }
            Shape::Host => described.name.clone(),
            Shape::Tuple(ref fields) => return Ok(self.build_record("", fields, value)),
            Shape::Enum(representation, ref variants) => {
                return self.decode_enum(representation, variants, value);
            }
            _ => return self.decode_object(value.ty, value.refs[0]),
        }))
    }

    fn decode_object(&mut self, ty: TypeId, object: Object) -> Result<Node> {
        let types = &self.info.symbols.types;
        let length = match self.memory.read_length(self.link, object)? {
            None => return Ok(Node::Leaf("none".into())),
            Some(DETACHED) => return Ok(Node::Leaf("(returned to the host)".into())),
            Some(length) => length,
        };
        // As a struct literal names it.
        let label = types[ty].name.split('<').next().unwrap_or_default();
        Ok(match types[ty].shape {
            Shape::Array { element, element_size } => {
                Node::Array { object, length, element, element_size }
            }
            Shape::Map { key, value } => Node::Map { object, length, key, value },
            Shape::Struct(ref fields) => self.read_record(label, fields, object, 0)?,
            Shape::Context(ref fields) => {
                let fields = fields.iter().map(|(field, offsets)| {
                    let mut bytes = self.read_bytes(object, offsets.clone())?;
                    bytes.resize(SLOT_SIZE, 0);
                    let scalars = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
                    let value =
                        Value { ty: field.ty, scalars: scalars.collect(), refs: Vec::new() };
                    Ok((field.name.clone(), value))
                });
                Node::Record { label: label.to_owned(), fields: fields.collect::<Result<_>>()? }
            }
            _ => {
                let bytes = self.read_bytes(object, 0..length.min(MAX_TEXT_SIZE))?;
                // The limit may fall inside a character.
                let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                Node::Leaf(format!("{text:?}{}", if length > MAX_TEXT_SIZE { ".." } else { "" }))
            }
        })
    }

    fn decode_enum(
        &mut self,
        representation: Representation,
        variants: &[Variant],
        mut value: Value,
    ) -> Result<Node> {
        let get_variant =
            |tag: usize| variants.get(tag).ok_or_else(|| format!("there is no variant {tag}"));
        let tag = match representation {
            Representation::Tagged => value.scalars.remove(0) as u32 as usize,
            // `None` is variant 0, and `Some` is variant 1.
            Representation::Nullable => {
                self.memory.read_length(self.link, value.refs[0])?.is_some().into()
            }
            Representation::Boxed { null_variant } => {
                let object = value.refs[0];
                match (self.memory.read_length(self.link, object)?, null_variant) {
                    (None, Some(tag)) => tag,
                    _ => {
                        let tag = self.memory.read_scalar(self.link, object, 0, SLOT_SIZE)?;
                        let Variant { name, fields } = get_variant(tag as u32 as usize)?;
                        return self.read_record(name, fields, object, 1);
                    }
                }
            }
        };
        let Variant { name, fields } = get_variant(tag)?;
        Ok(self.build_record(name, fields, value))
    }
}

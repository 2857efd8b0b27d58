//! One view of a type, whether an image or the host describes it.

use crate::bytecode::{Image, Type, TypeKind, TypeRecord};
use crate::vm::api::shape::{Member, Shape};
use crate::vm::example::example;
use core::fmt;

/// The most types that are printed for one type. The types of a forged image may form a cycle.
const MAX_PRINTED_TYPES: u32 = 64;

/// A type in an image. It prints as a script would write it.
///
#[doc = example!("struct Pid { gain: f32, errors: [f32] } let pid = Pid { gain: 0.5, errors: [] };")]
/// let pid = vm.image().list_globals().next().unwrap().ty();
/// assert_eq!((pid.kind(), pid.name()), (TypeKind::Struct, "Pid"));
/// let fields: Vec<_> = pid.members().map(|field| field.to_string()).collect();
/// assert_eq!(fields, ["gain: f32", "errors: [f32]"]);
/// ```
#[derive(Clone, Copy)]
pub struct TypeInfo<'a>(Source<'a>);

#[derive(Clone, Copy)]
enum Source<'a> {
    Letter(Type),
    Record(Image<'a>, TypeRecord<'a>),
    Host(&'static Shape),
}

/// A field, a variant or another part of a type: see [`TypeKind`].
#[derive(Clone, Copy, Debug)]
pub struct MemberInfo<'a> {
    /// The name of a field or a variant, and otherwise empty.
    pub name: &'a str,
    /// The type.
    pub ty: TypeInfo<'a>,
}

/// The members that remain of a type.
#[derive(Clone)]
enum Members<'a> {
    Element(Option<Type>),
    /// For each member, a comma, its code and its name.
    Record(Image<'a>, &'a str),
    Host(&'static [Member], Option<fn() -> &'static Shape>),
}

/// Splits `text` before its first comma.
fn split_name(text: &str) -> (&str, &str) {
    let comma = text.bytes().position(|byte| byte == b',');
    comma.and_then(|index| text.split_at_checked(index)).unwrap_or((text, ""))
}

/// The element type of an array that has `letter`.
fn get_element(letter: Type) -> Option<Type> {
    match letter as u8 {
        b'y' => Some(Type::U8),
        code => code.is_ascii_uppercase().then(|| Type::from_letter(code.to_ascii_lowercase())),
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = MemberInfo<'a>;

    fn next(&mut self) -> Option<MemberInfo<'a>> {
        let (name, ty) = match self {
            Self::Element(element) => ("", TypeInfo(Source::Letter(element.take()?))),
            Self::Record(image, text) => {
                let mut characters = text.get(1..)?.chars();
                let (code, name) = (characters.next()?, characters.as_str());
                let (name, rest) = split_name(name);
                *text = rest;
                (name, TypeInfo::from_code(*image, code))
            }
            Self::Host(members, result) => match members.split_off_first() {
                Some(member) => (member.name, TypeInfo::from_shape((member.get_shape)())),
                None => ("", TypeInfo::from_shape(result.take()?())),
            },
        };
        Some(MemberInfo { name, ty })
    }
}

impl<'a> TypeInfo<'a> {
    pub(in crate::vm) fn from_code(image: Image<'a>, code: char) -> Self {
        Self(match TypeRecord::find(image, code) {
            Some(record) => Source::Record(image, record),
            None if code.is_ascii() => Source::Letter(Type::from_letter(code as u8)),
            None => Source::Letter(Type::Opaque),
        })
    }

    pub(in crate::vm) fn from_shape(shape: &'static Shape) -> Self {
        Self(match shape.code.is_ascii_alphabetic() {
            true => Source::Letter(Type::from_letter(shape.code)),
            false => Source::Host(shape),
        })
    }

    /// What sort of type it is.
    pub fn kind(self) -> TypeKind {
        match self.0 {
            Source::Letter(letter) if get_element(letter).is_some() => TypeKind::Array,
            Source::Letter(letter) => TypeKind::from_code(letter as u8),
            Source::Record(_, record) => record.kind,
            Source::Host(shape) => TypeKind::from_code(shape.code),
        }
    }

    /// The declared name of a struct, an enum or an extern type, and otherwise empty.
    pub fn name(self) -> &'a str {
        match self.0 {
            Source::Letter(_) => "",
            Source::Record(_, record) => split_name(record.body).0,
            Source::Host(shape) => shape.name,
        }
    }

    /// The parts of the type, which its [kind](TypeKind) defines.
    pub fn members(self) -> impl Iterator<Item = MemberInfo<'a>> + Clone + use<'a> {
        match self.0 {
            Source::Letter(letter) => Members::Element(get_element(letter)),
            Source::Record(image, record) => Members::Record(image, split_name(record.body).1),
            Source::Host(shape) => Members::Host(shape.members, shape.result),
        }
    }

    /// How many scalar slots and reference slots a value takes.
    pub(in crate::vm) fn count_slots(self) -> (u32, u32) {
        match self.0 {
            Source::Letter(letter) => (letter.is_scalar().into(), letter.is_ref().into()),
            Source::Record(_, record) => record.slot_counts,
            Source::Host(shape) => (shape.slot_counts.0.into(), shape.slot_counts.1.into()),
        }
    }

    /// The type's letter, if its source gives it one.
    pub(in crate::vm) fn as_letter(self) -> Option<Type> {
        if let Source::Letter(letter) = self.0 { Some(letter) } else { None }
    }

    /// The address of its description. Two types that have the same one are equal.
    pub(super) fn get_address(self) -> usize {
        match self.0 {
            Source::Letter(_) => 0,
            Source::Record(_, record) => record.body.as_ptr().addr(),
            Source::Host(shape) => core::ptr::from_ref(shape).addr(),
        }
    }
}

/// Prints types until it has printed [`MAX_PRINTED_TYPES`].
pub(super) struct Printer<'f> {
    out: &'f mut dyn fmt::Write,
    remaining_count: u32,
}

impl<'f> Printer<'f> {
    pub(super) fn new(out: &'f mut dyn fmt::Write) -> Self {
        Self { out, remaining_count: MAX_PRINTED_TYPES }
    }

    pub(super) fn write_type(&mut self, ty: TypeInfo<'_>) -> fmt::Result {
        let Some(remaining_count) = self.remaining_count.checked_sub(1) else {
            return self.out.write_str("..");
        };
        self.remaining_count = remaining_count;
        if let Some(letter) = ty.as_letter() {
            return self.out.write_str(letter.name());
        }
        let mut members = ty.members();
        let first = ty.members().next();
        let punctuation = match ty.kind() {
            TypeKind::Array if first.is_some_and(|it| it.ty.kind() == TypeKind::U8) => {
                return self.out.write_str("bytes");
            }
            TypeKind::Array => ["[", "", "]"],
            TypeKind::Map => ["{", ": ", "}"],
            TypeKind::Tuple if first.is_some_and(|it| !it.name.is_empty()) => ["{ ", ", ", " }"],
            TypeKind::Tuple if ty.members().nth(1).is_none() => ["(", "", ",)"],
            TypeKind::Tuple => ["(", ", ", ")"],
            TypeKind::Option => ["Option<", "", ">"],
            TypeKind::Result => ["Result<", ", ", ">"],
            TypeKind::Function => {
                self.out.write_str("fn")?;
                return self.write_signature(&mut members.map(|member| member.ty));
            }
            _ => return self.out.write_str(ty.name()),
        };
        self.write_list(punctuation, &mut members)
    }

    pub(super) fn write_member(&mut self, member: MemberInfo<'_>) -> fmt::Result {
        if !member.name.is_empty() {
            self.out.write_str(member.name)?;
            self.out.write_str(": ")?;
        }
        self.write_type(member.ty)
    }

    /// Prints `(A, B) -> R`, where `R` is the last of `types`.
    pub(super) fn write_signature(
        &mut self,
        types: &mut dyn Iterator<Item = TypeInfo<'_>>,
    ) -> fmt::Result {
        let mut last = types.next();
        let mut parameters =
            types.filter_map(|ty| Some(MemberInfo { name: "", ty: last.replace(ty)? }));
        self.write_list(["(", ", ", ")"], &mut parameters)?;
        match last.filter(|result| result.kind() != TypeKind::Unit) {
            Some(result) => self.out.write_str(" -> ").and_then(|()| self.write_type(result)),
            None => Ok(()),
        }
    }

    fn write_list(
        &mut self,
        [open, separator, close]: [&str; 3],
        members: &mut dyn Iterator<Item = MemberInfo<'_>>,
    ) -> fmt::Result {
        self.out.write_str(open)?;
        for (index, member) in members.enumerate() {
            self.out.write_str(if index == 0 { "" } else { separator })?;
            self.write_member(member)?;
        }
        self.out.write_str(close)
    }
}

impl fmt::Display for TypeInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer::new(f).write_type(*self)
    }
}

impl fmt::Debug for TypeInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for MemberInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer::new(f).write_member(*self)
    }
}

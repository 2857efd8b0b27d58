//! Formatting a result of any type, as a script's `{:?}` does.
//!
//! A forged image may describe its types wrongly, so every slot and object is checked.

use crate::bytecode::TypeKind;
use crate::vm::api::types::{FunctionInfo, MemberInfo, TypeInfo};
use crate::vm::api::vm::Vm;
use crate::vm::object::{Cell, Kind, Map, Ref, SequenceRef, Slot, Str, flag};
use crate::vm::{Error, TrapKind};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Debug, Formatter, Write};
use core::slice;

/// How deeply values may nest. Each level takes native stack.
const MAX_DEPTH: u32 = 512;

impl<A, T> Vm<'_, A, T> {
    /// As [`resume_dynamic`](Self::resume_dynamic), and returns the result as `{:?}` prints it.
    ///
    /// It traps if the text exceeds the memory budget, or the value nests over 512 levels deep, as
    /// a cycle does.
    ///
    /// ```
    /// # use hakmem_core::vm::{Image, Vm};
    /// let bytes = crowny_compiler::compile("fn split() -> ([int], str?) { ([1, 2], None) }")?;
    /// let mut vm = Vm::builder(Image::new(&bytes)?, &std::alloc::System).load()?;
    /// vm.run()?;
    /// vm.start_dynamic("split", &[])?;
    /// assert_eq!(vm.resume_formatted()?, "([1, 2], None)");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn resume_formatted(&mut self) -> Result<String, Error> {
        let index = self.instance.suspended.ok_or(Error::Idle)?;
        self.run()?;
        if index == 0 {
            return Ok("()".into());
        }
        let machine = &self.instance.machine;
        // SAFETY: only the index of a function is ever suspended.
        let function = unsafe { machine.module.function(index as usize) };
        let (image, cursor) = (machine.module.image(), *machine.stack.cursor());
        let ty = FunctionInfo::new(image, image.symbol(function.symbol)).result();
        // SAFETY: the call has just finished, so the cursor keeps its frame and its return slot.
        // Nothing collects while the slots are borrowed.
        let (scalars, refs) = unsafe {
            let scalars = match is_flat(ty) {
                true => slice::from_raw_parts(cursor.scalars(), function.scalars as usize),
                false => slice::from_raw_parts(cursor.return_slot(), 1),
            };
            (scalars, slice::from_raw_parts(cursor.refs(), function.refs as usize))
        };
        let failure = core::cell::Cell::new(TrapKind::WrongKind);
        let mut text =
            BoundedText { text: String::new(), max_len: machine.heap.limit(), failure: &failure };
        let value = View { ty, scalars, refs, depth: 0, failure: &failure };
        write!(text, "{value:?}").map_err(|_| failure.get())?;
        Ok(text.text)
    }
}

/// Why formatting has failed, which `fmt::Error` cannot hold.
type Failure<'v> = &'v core::cell::Cell<TrapKind>;

struct BoundedText<'v> {
    text: String,
    max_len: usize,
    failure: Failure<'v>,
}

impl Write for BoundedText<'_> {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        if part.len() > self.max_len - self.text.len() || self.text.try_reserve(part.len()).is_err()
        {
            self.failure.set(TrapKind::OutOfMemory);
            return Err(fmt::Error);
        }
        self.text.write_str(part)
    }
}

/// Whether a value of type `ty` is a run of slots, which an array or a map must box.
fn is_flat(ty: TypeInfo<'_>) -> bool {
    let is_reference = ty.count_slots() == (0, 1);
    match ty.kind() {
        TypeKind::Unit | TypeKind::Tuple | TypeKind::Function | TypeKind::Result => true,
        TypeKind::Option => !is_reference,
        TypeKind::Enum => !is_reference && ty.members().any(|it| it.ty.kind() != TypeKind::Unit),
        _ => false,
    }
}

/// A value in the first slots of `scalars` and `refs`.
#[derive(Clone, Copy)]
struct View<'v> {
    ty: TypeInfo<'v>,
    scalars: &'v [i64],
    refs: &'v [Slot],
    depth: u32,
    failure: Failure<'v>,
}

impl<'v> View<'v> {
    fn get_scalar(self) -> Result<i64, fmt::Error> {
        self.scalars.first().copied().ok_or(fmt::Error)
    }

    fn get_slot(self) -> Result<Slot, fmt::Error> {
        self.refs.first().copied().ok_or(fmt::Error)
    }

    fn get_member(self, index: usize) -> Result<MemberInfo<'v>, fmt::Error> {
        self.ty.members().nth(index).ok_or(fmt::Error)
    }

    /// A part of this value, which starts at the same slots.
    fn descend(self, ty: TypeInfo<'v>) -> Self {
        Self { ty, depth: self.depth + 1, ..self }
    }

    /// The view from after the given numbers of slots.
    fn skip(self, (scalar_count, ref_count): (u32, u32)) -> Self {
        let scalars = self.scalars.get(scalar_count as usize..).unwrap_or_default();
        Self { scalars, refs: self.refs.get(ref_count as usize..).unwrap_or_default(), ..self }
    }

    /// Calls `write` with a view of the fields of the struct in the first reference slot.
    fn open_struct(self, write: impl FnOnce(View<'_>) -> fmt::Result) -> fmt::Result {
        let slot = self.get_slot()?;
        let scalars = (0..).map_while(|index| Ref::scalar_field(slot, index).ok());
        let refs = (0..).map_while(|index| Ref::ref_field(slot, index).ok());
        // SAFETY: each pointer is to a field of a live struct.
        let (scalars, refs) = unsafe {
            (Vec::from_iter(scalars.map(|it| (*it).0)), Vec::from_iter(refs.map(|it| *it)))
        };
        write(View { scalars: &scalars, refs: &refs, ..self })
    }

    /// An element of an array or a map, in whichever of `scalar` and `slot` its type `ty` uses.
    fn format_element(self, ty: TypeInfo<'v>, (scalar, slot): (i64, Slot)) -> impl Debug {
        fmt::from_fn(move |f| {
            let element = View { scalars: &[scalar], refs: &[slot], ..self.descend(ty) };
            match is_flat(ty) && ty.count_slots() != (0, 0) {
                true => element.open_struct(|fields| fields.fmt(f)),
                false => element.fmt(f),
            }
        })
    }

    /// Writes the members of the type, after `name`.
    fn write_fields(mut self, name: &str, f: &mut Formatter<'_>) -> fmt::Result {
        let mut members = self.ty.members();
        let has_names = members.clone().any(|member| !member.name.is_empty());
        let fields = core::iter::from_fn(|| {
            let MemberInfo { name, ty } = members.next()?;
            let field = self.descend(ty);
            self = self.skip(ty.count_slots());
            Some((name, field))
        });
        if has_names {
            let out = &mut f.debug_struct(name);
            fields.fold(out, |out, (name, field)| out.field(name, &field)).finish()
        } else {
            let out = &mut f.debug_tuple(name);
            fields.fold(out, |out, (_, field)| out.field(&field)).finish()
        }
    }

    /// Writes the variant whose tag is the first scalar.
    fn write_variant(self, f: &mut Formatter<'_>) -> fmt::Result {
        let (tag, fields) = (self.get_scalar()? as u32 as usize, self.skip((1, 0)));
        let (name, payload) = match (self.ty.kind(), tag) {
            (TypeKind::Option, 0) => return f.write_str("None"),
            (TypeKind::Option, _) => ("Some", self.get_member(0)?),
            (TypeKind::Result, _) => (if tag == 0 { "Ok" } else { "Err" }, self.get_member(tag)?),
            _ => {
                let variant = self.get_member(tag)?;
                return View { ty: variant.ty, ..fields }.write_fields(variant.name, f);
            }
        };
        f.debug_tuple(name).field(&fields.descend(payload.ty)).finish()
    }

    fn write_array(self, f: &mut Formatter<'_>) -> fmt::Result {
        let array =
            SequenceRef::among(self.get_slot()?, Kind::Frozen, Kind::Refs).or(Err(fmt::Error))?;
        let (kind, ty) = (array.object().kind().to_mutable(), self.get_member(0)?.ty);
        // SAFETY: `index` is below the length, and the kind gives the type of an element. A
        // constant's may be unaligned.
        let elements = (0..array.len()).map(|index| unsafe {
            let address = array.data().add(index * kind.element_size());
            match kind {
                Kind::Bytes => (address.read().into(), None),
                Kind::Packed16 => (address.cast::<u16>().read_unaligned().into(), None),
                Kind::Packed32 => (address.cast::<u32>().read_unaligned().into(), None),
                Kind::Scalars => (address.cast::<i64>().read_unaligned(), None),
                _ => (0, address.cast::<Slot>().read()),
            }
        });
        f.debug_list().entries(elements.map(|it| self.format_element(ty, it))).finish()
    }

    fn write_map(self, f: &mut Formatter<'_>) -> fmt::Result {
        let map = Map::any(self.get_slot()?).or(Err(fmt::Error))?;
        let (key_type, value_type) = (self.get_member(0)?.ty, self.get_member(1)?.ty);
        // SAFETY: each entry is live, and the flags give the bank of its cells.
        let entries = map.entries().map(|entry| unsafe {
            let read_cell = |cell: Cell, flag| match map.object().has_flag(flag) {
                true => (0, cell.object),
                false => (cell.scalar, None),
            };
            let key = self.format_element(key_type, read_cell((*entry).key, flag::STR_KEYS));
            (key, self.format_element(value_type, read_cell((*entry).value, flag::REF_VALUES)))
        });
        f.debug_map().entries(entries).finish()
    }
}

impl Debug for View<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use TypeKind as K;
        if self.depth > MAX_DEPTH {
            self.failure.set(TrapKind::CallDepth);
            return Err(fmt::Error);
        }
        let is_reference = self.ty.count_slots() == (0, 1);
        match self.ty.kind() {
            K::Unit => ().fmt(f),
            K::Bool => (self.get_scalar()? != 0).fmt(f),
            K::Char => char::from_u32(self.get_scalar()? as u32).ok_or(fmt::Error)?.fmt(f),
            K::I8 => (self.get_scalar()? as i8).fmt(f),
            K::I16 => (self.get_scalar()? as i16).fmt(f),
            K::I32 => (self.get_scalar()? as i32).fmt(f),
            K::Int => self.get_scalar()?.fmt(f),
            K::U8 | K::U16 | K::U32 => (self.get_scalar()? as u32).fmt(f),
            K::U64 => self.get_scalar()?.cast_unsigned().fmt(f),
            K::F32 => f32::from_bits(self.get_scalar()? as u32).fmt(f),
            K::Float => f64::from_bits(self.get_scalar()?.cast_unsigned()).fmt(f),
            K::Str => Str::new(self.get_slot()?).or(Err(fmt::Error))?.as_str().fmt(f),
            K::Array => self.write_array(f),
            K::Map => self.write_map(f),
            K::Tuple => self.write_fields("", f),
            K::Struct => self.open_struct(|fields| fields.write_fields(self.ty.name(), f)),
            K::Option if is_reference => {
                let payload = self.descend(self.get_member(0)?.ty);
                self.get_slot()?.map(|_| payload).fmt(f)
            }
            K::Enum if is_reference && self.get_slot()?.is_none() => {
                let variant = self.ty.members().find(|it| it.ty.kind() == K::Unit);
                f.write_str(variant.ok_or(fmt::Error)?.name)
            }
            K::Enum if is_reference => self.open_struct(|fields| fields.write_variant(f)),
            K::Enum | K::Option | K::Result => self.write_variant(f),
            _ => write!(f, "{}", self.ty),
        }
    }
}

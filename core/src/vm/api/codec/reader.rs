//! Reading a value. A forged image may have put any object in any slot, so each is checked.
//! Nothing here allocates in the VM, so no collection runs.

use super::position::{MAX_DEPTH, Position};
use super::writer::{MapKey, get_map_flags};
use crate::vm::TrapKind;
use crate::vm::api::shape::{Layout, ScriptType, Storage};
use crate::vm::machine::Machine;
use crate::vm::object::{Kind, Map, Ref, SequenceRef, Slot, Str, flag};

/// How a decoded value refers to the script's objects.
#[derive(Clone, Copy)]
pub enum Borrow {
    /// Not at all, or only to strings, which never change.
    None,
    /// Through shared references.
    Shared,
    /// Through a mutable reference.
    Exclusive,
}

/// A type that can be read from a script, also as a part of another.
///
/// # Safety
/// `decode` must read exactly the slots of `LAYOUT`, and borrow no more than `BORROW` says.
#[diagnostic::on_unimplemented(message = "a script cannot give a `{Self}`")]
pub unsafe trait Decode<'v>: ScriptType + Sized {
    /// How it refers to the script's objects.
    const BORROW: Borrow = Borrow::None;

    /// # Safety
    /// `from` must have the slots of `LAYOUT` left. For `'v`, the script must not run, and nothing
    /// else may use an object that is borrowed exclusively.
    unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind>;
}

/// Reads members in order, each from the next slots of its banks.
///
/// Every `unsafe` method requires that the slots which it reads are left, and what
/// [`Decode::decode`] requires of borrows.
pub struct Reader<'m, 'a> {
    pub(in crate::vm::api) machine: &'m mut Machine<'a>,
    position: Position,
    remaining_depth: u32,
    /// How many more bytes may be copied. An object that is referred to many times is copied as
    /// often, so the copies are held to the memory budget too.
    remaining_size: usize,
}

/// The entry of a map, or the element of an array, that a reader takes its next value from.
#[derive(Clone, Copy)]
struct Element(Position);

#[expect(clippy::missing_safety_doc, reason = "the type states the contract")]
impl<'m, 'a> Reader<'m, 'a> {
    /// # Safety
    /// The slots at `position` must be initialised, with live objects.
    #[inline(always)]
    pub(in crate::vm::api) unsafe fn new(machine: &'m mut Machine<'a>, position: Position) -> Self {
        let remaining_size = machine.heap.limit();
        Self { machine, position, remaining_depth: MAX_DEPTH, remaining_size }
    }

    /// Charges the script for a copy of `size` bytes.
    #[inline]
    pub(in crate::vm::api) fn charge_copy(&mut self, size: usize) -> Result<(), TrapKind> {
        self.remaining_size = self.remaining_size.checked_sub(size).ok_or(TrapKind::OutOfMemory)?;
        self.machine.consume_read_fuel(size / 8)
    }

    /// Runs `read` at `position`, which is inside an object.
    #[inline(always)]
    fn descend<T>(
        &mut self,
        position: Position,
        read: impl FnOnce(&mut Self) -> Result<T, TrapKind>,
    ) -> Result<T, TrapKind> {
        self.remaining_depth = self.remaining_depth.checked_sub(1).ok_or(TrapKind::CallDepth)?;
        let outer = core::mem::replace(&mut self.position, position);
        let value = read(self)?;
        (self.position, self.remaining_depth) = (outer, self.remaining_depth + 1);
        Ok(value)
    }

    /// Reads the next scalar slot. The high half of a narrow value is unspecified.
    #[inline(always)]
    pub unsafe fn read_scalar(&mut self) -> i64 {
        // SAFETY: the caller guarantees the slot.
        unsafe { (*self.position.take(Layout::scalar(8)).scalars).0 }
    }

    #[inline(always)]
    pub(in crate::vm::api) unsafe fn read_slot(&mut self) -> Slot {
        // SAFETY: the caller guarantees the slot.
        unsafe { *self.position.take(Layout::OBJECT).refs }
    }

    /// Skips the next reference slot if it is `none`, and returns whether it is.
    #[inline(always)]
    pub unsafe fn skip_none(&mut self) -> bool {
        // SAFETY: the caller guarantees the slot.
        let is_none = unsafe { (*self.position.refs).is_none() };
        self.position.take(if is_none { Layout::OBJECT } else { Layout::UNIT });
        is_none
    }

    pub(in crate::vm::api) unsafe fn read_str<'v>(&mut self) -> Result<&'v str, TrapKind> {
        // SAFETY: the caller guarantees the slot, and that the string stays live for `'v`.
        let text = unsafe { &*core::ptr::from_ref(Str::new(self.read_slot())?.as_str()) };
        self.machine.consume_read_fuel(text.len() / 8)?;
        Ok(text)
    }

    /// Reads a field of a struct or of a variant, which owns its data.
    #[inline(always)]
    pub unsafe fn read_field<'v, T: Decode<'v>>(&mut self) -> Result<T, TrapKind> {
        const { assert!(matches!(T::BORROW, Borrow::None), "only a string is borrowed in a field") };
        // SAFETY: the same contract.
        unsafe { T::decode(self) }
    }

    /// Reads a flat enum that has `layout`. `read_fields` is given the tag.
    #[inline(always)]
    pub unsafe fn read_variant<T>(
        &mut self,
        layout: Layout,
        read_fields: impl FnOnce(&mut Self, u32) -> Result<T, TrapKind>,
    ) -> Result<T, TrapKind> {
        let mut end = self.position;
        end.take(layout);
        // SAFETY: the caller guarantees the slots of `layout`, the first of which is the tag.
        let tag = unsafe { self.read_scalar() } as u32;
        let value = read_fields(self, tag)?;
        self.position = end;
        Ok(value)
    }

    /// The tag of the recursive enum in the next reference slot, which is not consumed.
    #[inline]
    pub unsafe fn peek_tag(&mut self) -> Result<u32, TrapKind> {
        // SAFETY: the caller guarantees the slot, and `scalar_field` checks the field.
        Ok(unsafe { (*Ref::scalar_field(*self.position.refs, 0)?).0 } as u32)
    }

    /// Reads a struct object, whose `fields` are left to `read_fields`.
    #[inline(always)]
    pub unsafe fn read_struct<T>(
        &mut self,
        fields: Layout,
        read_fields: impl FnOnce(&mut Self) -> Result<T, TrapKind>,
    ) -> Result<T, TrapKind> {
        // SAFETY: the same contract.
        let object = unsafe { self.read_slot() }.ok_or(TrapKind::None)?;
        if u32::from(object.scalar_field_count()) < fields.scalars
            || u32::from(object.ref_field_count()) < fields.refs
        {
            return Err(TrapKind::WrongKind);
        }
        self.charge_copy(size_of::<i64>() * (1 + fields.scalars + fields.refs) as usize)?;
        self.descend(Position::of_fields(object), read_fields)
    }

    /// Reads a value that takes one slot, in a struct object if it is flat.
    #[inline(always)]
    unsafe fn read_element<'v, T: Decode<'v>>(&mut self, element: Element) -> Result<T, TrapKind> {
        // SAFETY: the caller guarantees the slot, and `read_struct` checks the fields.
        self.descend(element.0, |from| unsafe {
            match T::LAYOUT {
                Layout { scalars: 0, refs: 0, .. } => from.read_field(),
                layout if layout.is_flat() => from.read_struct(layout, |from| from.read_field()),
                _ => from.read_field(),
            }
        })
    }

    /// Reads an array, and returns its elements, which are decoded on demand.
    pub(in crate::vm::api) unsafe fn read_array<'v, T: Decode<'v>>(
        &mut self,
    ) -> Result<impl ExactSizeIterator<Item = Result<T, TrapKind>>, TrapKind> {
        let kind = match T::LAYOUT.storage {
            Storage::Scalar(size) => Kind::from_element_size(size.into()),
            _ => Kind::Refs,
        };
        // SAFETY: the same contract.
        let array = SequenceRef::among(unsafe { self.read_slot() }, kind.to_frozen(), kind)?;
        self.charge_copy(array.len().saturating_mul(size_of::<T>().max(1)))?;
        // SAFETY: `index` is below the length, and the kind gives the size of an element. A
        // constant's may be unaligned.
        Ok((0..array.len()).map(move |index| unsafe {
            let address = array.data().add(index * kind.element_size());
            let mut bits = match kind {
                Kind::Bytes => address.read().into(),
                Kind::Packed16 => address.cast::<u16>().read_unaligned().into(),
                Kind::Packed32 => address.cast::<u32>().read_unaligned().into(),
                Kind::Scalars => address.cast::<i64>().read_unaligned(),
                _ => 0,
            };
            self.read_element(Element(Position::new(&raw mut bits, address.cast())))
        }))
    }

    /// Reads a map, and returns its entries in the order of their insertion.
    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    pub(in crate::vm::api) unsafe fn read_map<'v, K: Decode<'v> + MapKey, V: Decode<'v>>(
        &mut self,
    ) -> Result<impl Iterator<Item = Result<(K, V), TrapKind>>, TrapKind> {
        let (mask, flags) =
            (flag::STR_KEYS | flag::REF_VALUES, get_map_flags(K::LAYOUT, V::LAYOUT));
        // SAFETY: the same contract.
        let map = Map::new(unsafe { self.read_slot() }, mask, flags)?;
        self.machine.consume_read_fuel(map.used())?;
        self.charge_copy(map.len().saturating_mul(size_of::<(K, V)>()))?;
        // SAFETY: the entry is live, and the flags say that its cells are in the banks of the types.
        Ok(map.entries().map(move |entry| unsafe {
            let [key, value] = [&raw mut (*entry).key, &raw mut (*entry).value]
                .map(|cell| Element(Position::new(cell.cast(), cell.cast())));
            Ok((self.read_element(key)?, self.read_element(value)?))
        }))
    }
}

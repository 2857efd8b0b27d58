//! Writing a value. Each object is stored in its slot before its contents are created, so every
//! allocation finds all earlier objects reachable.

use super::position::{MAX_DEPTH, Position};
use crate::vm::TrapKind;
use crate::vm::api::shape::{Layout, ScriptType, Storage};
use crate::vm::machine::Machine;
use crate::vm::object::{Cell, Key, Kind, PackedArray, Slot, Str, flag};

type Outcome = Result<(), TrapKind>;

/// A type that can be moved into a script, also as a part of another.
///
/// # Safety
/// `encode` must write exactly the slots of `LAYOUT`.
#[diagnostic::on_unimplemented(message = "a script cannot receive a `{Self}`")]
pub unsafe trait Encode: ScriptType + Sized {
    /// Whether `encode` creates an object, even as an argument of a call that lends.
    const ALLOCATES: bool = Self::LAYOUT.refs != 0;

    /// # Safety
    /// `to` must have the slots of `LAYOUT` left.
    unsafe fn encode(self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind>;
}

/// A type that can be copied into a script.
///
/// # Safety
/// `encode_ref` must write exactly the slots of `LAYOUT`.
#[diagnostic::on_unimplemented(message = "a `{Self}` cannot be copied into a script")]
pub unsafe trait EncodeRef: ScriptType {
    /// As [`Encode::ALLOCATES`].
    const COPY_ALLOCATES: bool = Self::LAYOUT.refs != 0;

    /// # Safety
    /// `to` must have the slots of `LAYOUT` left.
    unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind>;
}

// SAFETY: `encode_ref` writes the same layout.
unsafe impl<T: EncodeRef + ?Sized> Encode for &T {
    const ALLOCATES: bool = T::COPY_ALLOCATES;

    #[inline]
    unsafe fn encode(self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
        // SAFETY: the same contract.
        unsafe { T::encode_ref(self, to) }
    }
}

// SAFETY: `T` has the same layout.
unsafe impl<T: EncodeRef + ?Sized> EncodeRef for &T {
    #[inline]
    unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
        // SAFETY: the same contract.
        unsafe { T::encode_ref(self, to) }
    }
}

/// Writes members in order, each to the next slots of its banks.
///
/// Every `unsafe` method requires that the slots which it writes are left.
pub struct Writer<'m, 'a> {
    pub(in crate::vm::api) machine: &'m mut Machine<'a>,
    position: Position,
    remaining_depth: u32,
    /// Whether a context is lent, not copied.
    lending: bool,
}

#[expect(clippy::missing_safety_doc, reason = "the type states the contract")]
impl<'m, 'a> Writer<'m, 'a> {
    /// # Safety
    /// The collector must trace the reference slots at `position`, which must not move. With
    /// `lending`, loans must be detached before the value that is written is out of scope.
    #[inline(always)]
    pub(in crate::vm::api) unsafe fn new(
        machine: &'m mut Machine<'a>,
        position: Position,
        lending: bool,
    ) -> Self {
        Self { machine, position, remaining_depth: MAX_DEPTH, lending }
    }

    /// A writer for the contents of an object. They may belong to a temporary, so none is lent.
    #[inline(always)]
    fn descend(&mut self, position: Position) -> Result<Writer<'_, 'a>, TrapKind> {
        let remaining_depth = self.remaining_depth.checked_sub(1).ok_or(TrapKind::CallDepth)?;
        Ok(Writer { machine: self.machine, position, remaining_depth, lending: false })
    }

    /// Writes the next scalar slot.
    #[inline(always)]
    pub unsafe fn write_scalar(&mut self, bits: i64) -> Outcome {
        // SAFETY: the caller guarantees the slot.
        unsafe { (*self.position.take(Layout::scalar(8)).scalars).0 = bits };
        Ok(())
    }

    #[inline]
    pub(in crate::vm::api) unsafe fn write_slot(&mut self, slot: Slot) -> Outcome {
        // SAFETY: the caller guarantees the slot.
        unsafe { *self.position.take(Layout::OBJECT).refs = slot };
        self.machine.heap.record_store(slot);
        self.machine.heap.unpin();
        Ok(())
    }

    /// Writes `none`.
    #[inline]
    pub unsafe fn write_none(&mut self) -> Outcome {
        // SAFETY: the same contract.
        unsafe { self.write_slot(None) }
    }

    pub(in crate::vm::api) unsafe fn write_str(&mut self, text: &str) -> Outcome {
        let string = self.machine.new_str(text)?;
        // SAFETY: the same contract.
        unsafe { self.write_slot(Some(string.object())) }
    }

    /// Lends `bytes` as an array of `kind`, or writes a copy of them.
    ///
    /// # Safety
    /// `kind` must be `Frozen`, or `Bytes` for a mutable reference. `bytes` must come from the
    /// reference that is being written.
    #[inline]
    pub(in crate::vm::api) unsafe fn write_bytes(
        &mut self,
        kind: Kind,
        bytes: *mut [u8],
    ) -> Outcome {
        // SAFETY: `lending` promises a detach. A loan skips the barrier, which would count it as
        // stored by the script.
        unsafe {
            if self.lending {
                *self.position.take(Layout::OBJECT).refs = self.machine.lend_slice(kind, bytes)?;
                return Ok(());
            }
            let copy = self.machine.copy_array(Kind::Bytes, bytes.cast(), bytes.len())?;
            self.write_slot(Some(copy))
        }
    }

    /// Writes a member of another value.
    #[inline(always)]
    pub unsafe fn write_member<T: EncodeRef + ?Sized>(&mut self, member: &T) -> Outcome {
        self.lending = false;
        // SAFETY: the same contract.
        unsafe { member.encode_ref(self) }
    }

    /// Writes the variant `tag` of a flat enum that has `layout`. The slots that `write_fields`
    /// leaves are 0 and `none`.
    #[inline(always)]
    pub unsafe fn write_variant(
        &mut self,
        layout: Layout,
        tag: u32,
        write_fields: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let mut end = self.position;
        // SAFETY: the caller guarantees the slots of `layout`, the first of which is the tag.
        unsafe {
            for _ in 0..layout.scalars {
                (*end.take(Layout::scalar(8)).scalars).0 = 0;
            }
            for _ in 0..layout.refs {
                *end.take(Layout::OBJECT).refs = None;
            }
            self.write_scalar(tag.into())?;
        }
        self.lending = false;
        write_fields(self)?;
        self.position = end;
        Ok(())
    }

    /// Writes a new struct object, whose `fields` are left to `write_fields`.
    #[inline(always)]
    pub unsafe fn write_struct(
        &mut self,
        fields: Layout,
        write_fields: impl FnOnce(&mut Writer<'_, 'a>) -> Outcome,
    ) -> Outcome {
        let object = self.machine.new_blank_struct(fields.scalars as u8, fields.refs as u8)?;
        // SAFETY: the same contract.
        unsafe { self.write_slot(Some(object)) }?;
        write_fields(&mut self.descend(Position::of_fields(object))?)
    }

    /// Writes `value` as one slot, in a struct object if it is flat.
    #[inline(always)]
    unsafe fn write_element<T: Encode>(&mut self, value: T) -> Outcome {
        // SAFETY: the same contract, and the struct has the slots of `T`.
        unsafe {
            match T::LAYOUT {
                Layout { scalars: 0, refs: 0, .. } if T::SHAPE.is_unit() => self.write_none(),
                layout if layout.is_flat() => self.write_struct(layout, |to| value.encode(to)),
                _ => value.encode(self),
            }
        }
    }

    /// The bits of the scalar `value`.
    #[inline(always)]
    unsafe fn encode_scalar<T: Encode>(&mut self, value: T) -> Result<i64, TrapKind> {
        let mut bits = 0;
        let position = Position::new(&raw mut bits, core::ptr::null_mut());
        // SAFETY: the caller guarantees that `T` takes one scalar slot.
        unsafe { value.encode(&mut self.descend(position)?) }?;
        Ok(bits)
    }

    pub(in crate::vm::api) unsafe fn write_array<T: EncodeRef>(
        &mut self,
        elements: &[T],
    ) -> Outcome {
        let kind = match T::LAYOUT.storage {
            Storage::Scalar(size) => Kind::from_element_size(size.into()),
            _ if cfg!(feature = "structs") => Kind::Refs,
            _ => return Err(TrapKind::WrongKind),
        };
        // SAFETY: the array has capacity for `elements`, and each is of its kind. It is filled with
        // `none` first, because a collection frees the buffer of an empty array.
        unsafe {
            let array = self.machine.new_array(kind, elements.len())?;
            self.write_slot(Some(array.object()))?;
            if let Storage::Scalar(_) = T::LAYOUT.storage {
                let array = PackedArray::new(Some(array.object()))?;
                for element in elements {
                    array.push_within_capacity(self.encode_scalar(element)? as u64);
                }
                return Ok(());
            }
            let slots = array.data().cast::<Slot>();
            slots.write_bytes(0, elements.len());
            array.set_len(elements.len());
            let mut writer = self.descend(Position::new(core::ptr::null_mut(), slots))?;
            elements.iter().try_for_each(|element| writer.write_element(element))
        }
    }

    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    pub(in crate::vm::api) unsafe fn write_map<K: Encode + MapKey, V: Encode>(
        &mut self,
        entries: impl Iterator<Item = (K, V)>,
    ) -> Outcome {
        let flags = get_map_flags(K::LAYOUT, V::LAYOUT);
        let map = self.machine.new_map(flags)?;
        // SAFETY: the keys and the cells have the types that `flags` give the map. A cell stays
        // where it is until the next insertion, and a key is pinned until it is inserted.
        unsafe {
            self.write_slot(Some(map.object()))?;
            for (key, value) in entries {
                let key = if flags & flag::STR_KEYS == 0 {
                    Key::Int(self.encode_scalar(key)?)
                } else {
                    let mut slot: Slot = None;
                    key.encode(
                        &mut self.descend(Position::new(core::ptr::null_mut(), &mut slot))?,
                    )?;
                    let string = Str::new(slot)?;
                    self.machine.heap.pin(string.object());
                    Key::Str(string)
                };
                let cell: *mut Cell = self.machine.find_or_insert(map, key)?;
                let position = Position::new(&raw mut (*cell).scalar, &raw mut (*cell).object);
                self.descend(position)?.write_element(value)?;
            }
        }
        self.machine.heap.unpin();
        Ok(())
    }
}

/// A type that the keys of a script's map can have.
///
/// # Safety
/// It must be a scalar, or a string that is encoded with one allocation.
#[diagnostic::on_unimplemented(
    message = "a script's map cannot have keys of type `{Self}`",
    note = "a key is an integer, a `char`, a string, or an enum whose variants have no fields"
)]
pub unsafe trait MapKey {}

// SAFETY: a reference is encoded as its target is.
unsafe impl<T: MapKey + ?Sized> MapKey for &T {}

/// The flags of a map whose keys and values have these layouts.
pub(super) const fn get_map_flags(key: Layout, value: Layout) -> u8 {
    let key_flag = if matches!(key.storage, Storage::Scalar(_)) { 0 } else { flag::STR_KEYS };
    key_flag | if matches!(value.storage, Storage::Scalar(_)) { 0 } else { flag::REF_VALUES }
}

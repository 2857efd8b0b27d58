//! Routines on arrays and bytes.

use super::integers::to_byte;
use super::operands::{Operation, Outcome};
use crate::bytecode::ArrayKind;
use crate::vm::object::{
    ArrayMut, Kind, Map, PackedArray, Ref, Sequence, SequenceRef, SubstringCache, UntypedArray,
    with_scalar_array,
};
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind;

impl Operation<'_> {
    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn build_array(&mut self) -> Outcome {
        let kind = match self.stack.cursor().unsigned(B) {
            kind if kind == ArrayKind::Bytes as usize => Kind::Bytes,
            kind if kind == ArrayKind::Scalars as usize => Kind::Scalars,
            kind if kind == ArrayKind::Packed16 as usize => Kind::Packed16,
            kind if kind == ArrayKind::Packed32 as usize => Kind::Packed32,
            _ => Kind::Refs,
        };
        let capacity = self.stack.cursor().unsigned(C);
        self.require_fuel(capacity * kind.element_size() / 8)?;
        // SAFETY: `kind` is an array's.
        let array = unsafe { self.new_array(kind, capacity) }?;
        self.put_object(array.object())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn fill(&mut self) -> Outcome {
        let (slot, value) = (self.stack.cursor().object(A), self.int(C));
        if PackedArray::new(slot)?.kind() != Kind::Scalars {
            ArrayMut::bytes(slot)?;
            to_byte(value)?;
        }
        self.fill_packed(value as u64)
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn fill_refs(&mut self) -> Outcome {
        let value = self.stack.cursor().object(C);
        self.fill_with(ArrayMut::refs(self.stack.cursor().object(A))?, value)?;
        self.heap.record_store(value);
        Ok(())
    }

    #[inline]
    fn fill_with<T: Copy>(&mut self, array: ArrayMut<T>, value: T) -> Outcome {
        let count = self.reserve_for_fill(array.untyped())?;
        array.extend_within_capacity((0..count).map(|_| value));
        Ok(())
    }

    fn reserve_for_fill(&mut self, array: UntypedArray) -> Result<usize, TrapKind> {
        let count = u64::try_from(self.int(B)).map_err(|_| TrapKind::Range)?;
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        self.reserve(array, count)?;
        self.fuel.charge_bytes(count * array.sequence().object().kind().element_size());
        Ok(count)
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn push_scalar(&mut self) -> Outcome {
        ArrayMut::scalars(self.stack.cursor().object(A))?;
        self.push_packed(self.int(B) as u64)
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn push_byte(&mut self) -> Outcome {
        ArrayMut::bytes(self.stack.cursor().object(A))?;
        self.push_packed(to_byte(self.int(B))?.into())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn push_ref(&mut self) -> Outcome {
        let value = self.stack.cursor().object(B);
        self.push(ArrayMut::refs(self.stack.cursor().object(A))?, value)?;
        self.heap.record_store(value);
        Ok(())
    }

    #[inline]
    pub(super) fn pop_scalar(&mut self) -> Outcome {
        let last = PackedArray::new(self.stack.cursor().object(B))?.pop()?;
        self.put(last as i64)
    }

    /// Appends the low bits of `bits` to the array of numbers in slot `a`.
    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn push_packed(&mut self, bits: u64) -> Outcome {
        let array = PackedArray::new(self.stack.cursor().object(A))?;
        if array.len() >= array.untyped().sequence().capacity() {
            self.reserve(array.untyped(), 1)?;
        }
        array.push_within_capacity(bits);
        Ok(())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn fill_packed(&mut self, bits: u64) -> Outcome {
        let array = PackedArray::new(self.stack.cursor().object(A))?;
        if !cfg!(compact) {
            return with_scalar_array!(self.stack.cursor().object(A), |array| self
                .fill_with(array, bits as _));
        }
        for _ in 0..self.reserve_for_fill(array.untyped())? {
            array.push_within_capacity(bits);
        }
        Ok(())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn swap_packed(&mut self) -> Outcome {
        let (first, second) = (self.int(B) as u32 as usize, self.int(C) as u32 as usize);
        PackedArray::new(self.stack.cursor().object(A))?.swap(first, second).ok_or(TrapKind::Index)
    }

    #[inline]
    pub(super) fn pop_ref(&mut self) -> Outcome {
        self.stack.cursor().set_object(A, ArrayMut::refs(self.stack.cursor().object(B))?.pop()?);
        Ok(())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn clear(&mut self) -> Outcome {
        let slot = self.stack.cursor().object(A);
        match slot.map(Ref::kind) {
            Some(Kind::Map) if cfg!(feature = "maps") => self.clear_map(Map::any(slot)?),
            _ => UntypedArray::new(slot)?.truncate(0),
        }
    }

    #[inline(always)]
    pub(super) fn slice(&mut self) -> Outcome {
        let [start, end] = self.stack.cursor().pair(C);
        if SubstringCache::IS_ENABLED
            && let Ok(text) = self.string(B)
            && let Some(lookup) = self.substrings.find(text, start, end)
        {
            let substring = match lookup {
                Ok(cached) => {
                    // As much as allocating it, so that fuel does not depend on the cache.
                    self.fuel.charge_bytes(size_of::<Sequence>() + cached.as_str().len());
                    cached
                }
                Err(vacancy) => {
                    let range = start as usize..end as usize;
                    let new = self.new_str(text.as_str().get(range).ok_or(TrapKind::Utf8)?)?;
                    self.substrings.insert(vacancy, new);
                    new
                }
            };
            return self.put_object(substring.object());
        }
        self.copy_range()
    }

    #[cfg_attr(not(compact), inline(never))]
    fn copy_range(&mut self) -> Outcome {
        let source = SequenceRef::among(self.stack.cursor().object(B), Kind::Str, Kind::Refs)?;
        let [start, end] = self.stack.cursor().pair(C).map(|bound| bound as u64);
        if start > end || end > source.len() as u64 {
            return Err(TrapKind::Index);
        }
        let (start, end) = (start as usize, end as usize);
        self.require_fuel((end - start) * source.object().kind().element_size() / 8)?;
        let copy = match source.object().kind() {
            Kind::Str => {
                let string = self.string(B)?;
                self.new_str(string.as_str().get(start..end).ok_or(TrapKind::Utf8)?)?.object()
            }
            kind => {
                let from = source.data().wrapping_add(start * kind.element_size());
                // SAFETY: the range is inside the source, which its slot keeps alive.
                unsafe { self.copy_array(kind.to_mutable(), from, end - start) }?
            }
        };
        self.put_object(copy)
    }
}

//! Numbers and strings as members. Inside a compound type, a number has exactly its Rust type.

use super::crossing::{CompoundElement, ErrorValue};
use crate::bytecode::Type;
use crate::vm::TrapKind;
use crate::vm::api::codec::{Borrow, Decode, Encode, EncodeRef, MapKey, Reader, Writer};
use crate::vm::api::shape::{Layout, ScriptType, Shape};
use crate::vm::api::values::Text;
#[cfg(feature = "f32")]
use crate::vm::api::values::{canonicalise_nan, canonicalise_nan32};
use crate::vm::object::{Kind, SequenceRef};
#[cfg(feature = "alloc")]
use alloc::string::String;

/// Implements [`Encode`] by copying.
macro_rules! encode_by_copy {
    ($(impl[$($generics:tt)*] $rust:ty;)*) => {$(
        // SAFETY: `encode_ref` writes the same layout.
        unsafe impl<$($generics)*> Encode for $rust {
            #[inline(always)]
            unsafe fn encode(self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
                // SAFETY: the same contract.
                unsafe { to.write_member(&self) }
            }
        }
    )*};
}
pub(in crate::vm::api) use encode_by_copy;

/// Implements the traits for a type that has a letter, given how to write it and how to read it.
macro_rules! primitives {
    ($(impl[$($generics:tt)*] $rust:ty as $script:ident {
        |$value:pat_param, $to:ident| $write:expr $(, |$from:ident| $read:expr)?
    })*) => {$(
        // SAFETY: both constants are those of one letter.
        unsafe impl<$($generics)*> ScriptType for $rust {
            const LAYOUT: Layout = Layout::from_letter(Type::$script);
            const SHAPE: &'static Shape = &Shape::from_letter(Type::$script);
        }

        // SAFETY: each body writes the slot of its letter.
        unsafe impl<$($generics)*> EncodeRef for $rust {
            #[inline(always)]
            #[allow(unused_unsafe, reason = "`()` uses no slot")]
            unsafe fn encode_ref(&self, $to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
                let $value = self;
                // SAFETY: the caller guarantees the slot.
                unsafe { $write }
            }
        }

        primitives!(@ [$($generics)*] $rust $(, |$from| $read)?);
    )*};
    (@ [$($generics:tt)*] $rust:ty) => {};
    (@ [$($generics:tt)*] $rust:ty, |$from:ident| $read:expr) => {
        encode_by_copy! { impl[$($generics)*] $rust; }

        // SAFETY: each body reads the slot of its letter, and borrows nothing.
        unsafe impl<'v, $($generics)*> Decode<'v> for $rust {
            #[inline(always)]
            #[allow(unused_unsafe, reason = "`()` uses no slot")]
            unsafe fn decode($from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
                // SAFETY: the caller guarantees the slot.
                unsafe { $read }
            }
        }
    };
}

macro_rules! integers {
    ($($int:ty as $script:ident),*) => {$(
        primitives! { impl[] $int as $script {
            |&value, to| to.write_scalar(value as i64), |from| Ok(from.read_scalar() as Self)
        } }
        integers!(@ $int);
    )*};
    (@ $int:ty) => {
        impl ErrorValue for $int {}
        // SAFETY: it is a scalar.
        unsafe impl MapKey for $int {}
    };
}
integers!(
    i8 as I8, i16 as I16, i32 as I32, i64 as Int, u8 as U8, u16 as U16, u32 as U32, u64 as U64
);
integers!(@ isize);
integers!(@ usize);
integers!(@ char);

fn convert<T: TryInto<U>, U>(value: T) -> Result<U, TrapKind> {
    value.try_into().map_err(|_| TrapKind::Range)
}

primitives! {
    impl[] () as Unit { |(), _to| Ok(()), |_from| Ok(()) }
    impl[] bool as Bool { |&value, to| to.write_scalar(value.into()), |from| Ok(from.read_scalar() != 0) }
    impl[] char as Char {
        |&value, to| to.write_scalar(u32::from(value).into()), |from| convert(from.read_scalar() as u32)
    }
    impl[] isize as Int { |&value, to| to.write_scalar(convert(value)?), |from| convert(from.read_scalar()) }
    impl[] usize as Int { |&value, to| to.write_scalar(convert(value)?), |from| convert(from.read_scalar()) }
    impl[] str as Str { |text, to| to.write_str(text) }
    impl[T: AsRef<str>] Text<T> as Str { |Text(text), to| to.write_str(text.as_ref()) }
    impl[const N: usize] heapless::String<N> as Str {
        |text, to| to.write_str(text), |from| convert(from.read_str()?)
    }
}
encode_by_copy! { impl[T: AsRef<str>] Text<T>; }

#[cfg(feature = "f32")]
primitives! {
    impl[] f32 as F32 {
        |value, to| to.write_scalar(value.to_bits().into()),
        |from| Ok(canonicalise_nan32(f32::from_bits(from.read_scalar() as u32)))
    }
    impl[] f64 as Float {
        |value, to| to.write_scalar(value.to_bits() as i64),
        |from| Ok(canonicalise_nan(f64::from_bits(from.read_scalar() as u64)))
    }
}

#[cfg(feature = "alloc")]
primitives! {
    impl[] String as Str {
        |text, to| to.write_str(text),
        |from| from.read_str().and_then(|text| from.charge_copy(text.len()).map(|()| text.into()))
    }
}

// SAFETY: it reads one reference slot, and borrows only a string.
unsafe impl<'v> Decode<'v> for &'v str {
    #[inline]
    unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
        // SAFETY: the same contract.
        unsafe { from.read_str() }
    }
}

// SAFETY: it reads one reference slot, and borrows the bytes.
unsafe impl<'v> Decode<'v> for &'v [u8] {
    const BORROW: Borrow = Borrow::Shared;

    unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
        // SAFETY: the caller guarantees the slot and the borrow, and both kinds hold bytes.
        unsafe {
            let array = SequenceRef::among(from.read_slot(), Kind::Frozen, Kind::Bytes)?;
            from.machine.consume_read_fuel(array.len() / 8)?;
            Ok(core::slice::from_raw_parts(array.data(), array.len()))
        }
    }
}

impl CompoundElement for () {}
impl CompoundElement for bool {}
impl CompoundElement for char {}
impl ErrorValue for () {}
impl<T> ErrorValue for Text<T> {}

// SAFETY: a string is one allocation.
unsafe impl MapKey for str {}
// SAFETY: a string is one allocation.
#[cfg(feature = "alloc")]
unsafe impl MapKey for String {}

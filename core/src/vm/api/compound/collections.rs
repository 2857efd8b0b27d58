//! Arrays and maps of any element.

use super::crossing::{Compound, CompoundElement};
use super::primitives::encode_by_copy;
use crate::bytecode::{Type, TypeKind};
use crate::vm::TrapKind;
use crate::vm::api::codec::{Decode, Encode, EncodeRef, Reader, Writer};
use crate::vm::api::host::Reborrow;
use crate::vm::api::shape::{Layout, Member, ScriptType, Shape};
use crate::vm::api::slots::Slots;
use crate::vm::api::values::{FromScript, Load};
#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};

/// Implements the traits for a type that dereferences to `[T]`, given how to collect its elements.
macro_rules! arrays {
    ($(impl[$($generics:tt)*] $rust:ty $(, |$elements:ident| $collect:expr)?;)*) => {$(
        impl<T: CompoundElement, $($generics)*> Compound for $rust {}

        // SAFETY: `SHAPE` is built from `LAYOUT`.
        unsafe impl<T: ScriptType, $($generics)*> ScriptType for $rust {
            const LAYOUT: Layout = Layout::OBJECT;
            const SHAPE: &'static Shape =
                &Shape::new(TypeKind::Array, "", Self::LAYOUT, &[Member::new::<T>("")]);
        }

        // SAFETY: it writes one reference slot.
        unsafe impl<T: EncodeRef, $($generics)*> EncodeRef for $rust {
            unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
                // SAFETY: the same contract.
                unsafe { to.write_array::<T>(self) }
            }
        }

        arrays!(@ [$($generics)*] $rust $(, |$elements| $collect)?);
    )*};
    (@ [] $rust:ty) => {};
    (@ [$($generics:tt)*] $rust:ty, |$elements:ident| $collect:expr) => {
        encode_by_copy! { impl[T: EncodeRef, $($generics)*] $rust; }

        // SAFETY: it reads one reference slot, and `read_array` refuses a borrow.
        unsafe impl<'v, T: Decode<'v>, $($generics)*> Decode<'v> for $rust {
            unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
                // SAFETY: the same contract.
                let $elements = unsafe { from.read_array::<T>() }?;
                $collect
            }
        }

        impl<T: CompoundElement + for<'v> Decode<'v>, $($generics)*> Reborrow for $rust {
            type Borrowed<'v> = Self;
        }
    };
}

/// Collects at most `N` elements.
fn collect_inline<T, const N: usize>(
    elements: impl Iterator<Item = Result<T, TrapKind>>,
) -> Result<heapless::Vec<T, N>, TrapKind> {
    let mut vector = heapless::Vec::new();
    for element in elements {
        vector.push(element?).map_err(|_| TrapKind::Range)?;
    }
    Ok(vector)
}

arrays! {
    impl[] [T];
    impl[const N: usize] heapless::Vec<T, N>, |elements| collect_inline(elements);
    impl[const N: usize] [T; N], |elements| {
        collect_inline::<T, N>(elements)?.into_array().map_err(|_| TrapKind::Range)
    };
}

#[cfg(feature = "alloc")]
arrays! {
    impl[] Vec<T>, |elements| {
        let mut vector = Vec::new();
        vector.try_reserve_exact(elements.len()).map_err(|_| TrapKind::OutOfMemory)?;
        for element in elements {
            vector.push(element?);
        }
        Ok(vector)
    };
}

/// Lets an inline collection that has a letter be a result, a global and a parameter.
macro_rules! inline_collections {
    ($($rust:ty as $script:ident),*) => {$(
        impl<const N: usize> FromScript<'_> for $rust {}

        impl<const N: usize> Load<'_> for $rust {
            const TYPE: Type = Type::$script;

            unsafe fn load(from: &mut Slots<'_, '_>) -> Result<Self, TrapKind> {
                // SAFETY: the caller guarantees the slot, and the value borrows nothing.
                unsafe { Self::decode(&mut from.open_reader(Layout::OBJECT)) }
            }
        }

        impl<const N: usize> Reborrow for $rust {
            type Borrowed<'v> = Self;
        }
    )*};
}

macro_rules! inline_numbers {
    ($($number:ty as $script:ident),*) => {
        inline_collections!($([$number; N] as $script, heapless::Vec<$number, N> as $script),*);
    };
}
inline_collections!(heapless::String<N> as Str);
inline_numbers!(u8 as Bytes, i8 as I8s, u16 as U16s, i16 as I16s, u32 as U32s, i32 as I32s);
inline_numbers!(i64 as Ints, u64 as U64s);
#[cfg(feature = "f32")]
inline_numbers!(f32 as F32s, f64 as Floats);

/// The arrays that have a letter are elements of arrays that have none.
macro_rules! nested_arrays {
    ($($element:ty),*) => {$(
        impl CompoundElement for &[$element] {}
        impl<const N: usize> CompoundElement for [$element; N] {}
        impl<const N: usize> CompoundElement for heapless::Vec<$element, N> {}
        #[cfg(feature = "alloc")]
        impl CompoundElement for Vec<$element> {}
    )*};
}
nested_arrays!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, &str);
#[cfg(feature = "alloc")]
nested_arrays!(String);

/// Implements the traits for a map from `K` to `V`, whose keys need `$bound` to be collected.
#[cfg(feature = "alloc")]
macro_rules! map {
    ($rust:ty, [$($generics:tt)*], $($bound:tt)*) => {
        impl<K, V, $($generics)*> Compound for $rust {}

        // SAFETY: `SHAPE` is built from `LAYOUT`.
        unsafe impl<K: ScriptType, V: ScriptType, $($generics)*> ScriptType for $rust {
            const LAYOUT: Layout = Layout::OBJECT;
            const SHAPE: &'static Shape = &Shape::new(
                TypeKind::Map,
                "",
                Self::LAYOUT,
                &[Member::new::<K>(""), Member::new::<V>("")],
            );
        }

        // SAFETY: it writes one reference slot.
        unsafe impl<K: EncodeRef + crate::vm::api::codec::MapKey, V: EncodeRef, $($generics)*> EncodeRef for $rust {
            unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
                // SAFETY: the same contract.
                unsafe { to.write_map(self.iter()) }
            }
        }
        encode_by_copy! { impl[K: EncodeRef + crate::vm::api::codec::MapKey, V: EncodeRef, $($generics)*] $rust; }

        // SAFETY: it reads one reference slot, and `read_map` refuses a borrow.
        unsafe impl<'v, K, V: Decode<'v>, $($generics)*> Decode<'v> for $rust
        where
            K: Decode<'v> + crate::vm::api::codec::MapKey + $($bound)*,
        {
            unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
                // SAFETY: the same contract.
                unsafe { from.read_map() }?.collect()
            }
        }

        impl<K, V: for<'v> Decode<'v>, $($generics)*> Reborrow for $rust
        where
            K: for<'v> Decode<'v> + crate::vm::api::codec::MapKey + $($bound)*,
        {
            type Borrowed<'v> = Self;
        }
    };
}

#[cfg(feature = "alloc")]
map!(alloc::collections::BTreeMap<K, V>, [], Ord);
#[cfg(feature = "std")]
map!(std::collections::HashMap<K, V, S>, [S: core::hash::BuildHasher + Default], Eq + core::hash::Hash);

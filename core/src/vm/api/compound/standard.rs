//! Tuples, `Option`, `Result` and `Box`.

use super::crossing::{Compound, ErrorValue};
use crate::bytecode::TypeKind;
use crate::vm::TrapKind;
use crate::vm::api::codec::{Borrow, Decode, Encode, EncodeRef, Reader, Writer};
use crate::vm::api::host::Reborrow;
use crate::vm::api::shape::{Layout, Member, ScriptType, Shape, Storage};
use crate::vm::api::values::for_each_arity;

/// How a value borrows, if its members borrow in these ways.
const fn combine_borrows(mut members: &[Borrow]) -> Borrow {
    let mut combined = Borrow::None;
    while let [member, rest @ ..] = members {
        assert!(!matches!(member, Borrow::Exclusive), "a `&mut` cannot be inside another value");
        if let Borrow::Shared = member {
            combined = Borrow::Shared;
        }
        members = rest;
    }
    combined
}

macro_rules! tuple {
    () => {};
    ($($type:ident $value:ident)+) => {
        impl<$($type),+> Compound for ($($type,)+) {}

        // SAFETY: `SHAPE` is built from `LAYOUT`.
        unsafe impl<$($type: ScriptType),+> ScriptType for ($($type,)+) {
            const LAYOUT: Layout = Layout::flatten(&[$($type::LAYOUT),+]);
            const SHAPE: &'static Shape =
                &Shape::new(TypeKind::Tuple, "", Self::LAYOUT, &[$(Member::new::<$type>("")),+]);
        }

        // SAFETY: it writes each member of the layout.
        unsafe impl<$($type: Encode),+> Encode for ($($type,)+) {
            #[inline]
            unsafe fn encode(self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
                let ($($value,)+) = self;
                // SAFETY: the caller guarantees the slots of every member.
                $(unsafe { $value.encode(to) }?;)+
                Ok(())
            }
        }

        // SAFETY: it writes each member of the layout.
        unsafe impl<$($type: EncodeRef),+> EncodeRef for ($($type,)+) {
            #[inline]
            unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
                let ($($value,)+) = self;
                // SAFETY: the caller guarantees the slots of every member.
                $(unsafe { to.write_member($value) }?;)+
                Ok(())
            }
        }

        // SAFETY: it reads each member of the layout.
        unsafe impl<'v, $($type: Decode<'v>),+> Decode<'v> for ($($type,)+) {
            const BORROW: Borrow = combine_borrows(&[$($type::BORROW),+]);

            #[inline]
            unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
                // SAFETY: the caller guarantees the slots of every member.
                Ok(($(unsafe { $type::decode(from) }?,)+))
            }
        }

        impl<$($type: Reborrow),+> Reborrow for ($($type,)+)
        where
            $(for<'v> $type::Borrowed<'v>: Decode<'v>),+
        {
            type Borrowed<'v> = ($($type::Borrowed<'v>,)+);
        }
    };
}
for_each_arity!(tuple);

/// Whether `Option<T>` is the slot of `T`, with `none` for `None`.
const fn is_nullable<T: ScriptType>() -> bool {
    matches!(T::LAYOUT.storage, Storage::Object)
}

impl<T> Compound for Option<T> {}

// SAFETY: `SHAPE` is built from `LAYOUT`.
unsafe impl<T: ScriptType> ScriptType for Option<T> {
    const LAYOUT: Layout =
        if is_nullable::<T>() { Layout::NULLABLE } else { Layout::overlap(&[T::LAYOUT]) };
    const SHAPE: &'static Shape =
        &Shape::new(TypeKind::Option, "", Self::LAYOUT, &[Member::new::<T>("")]);
}

// SAFETY: each arm writes the layout of its case.
unsafe impl<T: Encode> Encode for Option<T> {
    #[inline]
    unsafe fn encode(self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
        // SAFETY: the layout has room for the tag, if there is one, and for `T`.
        unsafe {
            match self {
                None if is_nullable::<T>() => to.write_none(),
                Some(value) if is_nullable::<T>() => value.encode(to),
                None => to.write_variant(Self::LAYOUT, 0, |_| Ok(())),
                Some(value) => to.write_variant(Self::LAYOUT, 1, |to| value.encode(to)),
            }
        }
    }
}

// SAFETY: `Option<&T>` has the same layout.
unsafe impl<T: EncodeRef> EncodeRef for Option<T> {
    #[inline]
    unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
        // SAFETY: the same contract.
        unsafe { self.as_ref().encode(to) }
    }
}

// SAFETY: each branch reads the layout of its case.
unsafe impl<'v, T: Decode<'v>> Decode<'v> for Option<T> {
    const BORROW: Borrow = combine_borrows(&[T::BORROW]);

    #[inline]
    unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
        // SAFETY: the layout has room for the tag, if there is one, and for `T`.
        unsafe {
            if is_nullable::<T>() {
                return (!from.skip_none()).then(|| T::decode(from)).transpose();
            }
            from.read_variant(Self::LAYOUT, |from, tag| {
                (tag != 0).then(|| T::decode(from)).transpose()
            })
        }
    }
}

impl<T: Reborrow> Reborrow for Option<T>
where
    for<'v> T::Borrowed<'v>: Decode<'v>,
{
    type Borrowed<'v> = Option<T::Borrowed<'v>>;
}

impl<T, E: ErrorValue> Compound for Result<T, E> {}

// SAFETY: `SHAPE` is built from `LAYOUT`.
unsafe impl<T: ScriptType, E: ScriptType> ScriptType for Result<T, E> {
    const LAYOUT: Layout = Layout::overlap(&[T::LAYOUT, E::LAYOUT]);
    const SHAPE: &'static Shape = &Shape::new(
        TypeKind::Result,
        "",
        Self::LAYOUT,
        &[Member::new::<T>(""), Member::new::<E>("")],
    );
}

// SAFETY: `write_variant` writes the whole layout.
unsafe impl<T: Encode, E: Encode> Encode for Result<T, E> {
    #[inline]
    unsafe fn encode(self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
        // SAFETY: the layout has room for either variant.
        unsafe {
            to.write_variant(Self::LAYOUT, self.is_err().into(), |to| match self {
                Ok(value) => value.encode(to),
                Err(error) => error.encode(to),
            })
        }
    }
}

// SAFETY: `Result<&T, &E>` has the same layout.
unsafe impl<T: EncodeRef, E: EncodeRef> EncodeRef for Result<T, E> {
    #[inline]
    unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
        // SAFETY: the same contract.
        unsafe { self.as_ref().encode(to) }
    }
}

// SAFETY: `read_variant` advances past the whole layout.
unsafe impl<'v, T: Decode<'v>, E: Decode<'v>> Decode<'v> for Result<T, E> {
    const BORROW: Borrow = combine_borrows(&[T::BORROW, E::BORROW]);

    #[inline]
    unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
        // SAFETY: the layout has room for either variant.
        unsafe {
            from.read_variant(Self::LAYOUT, |from, tag| match tag {
                0 => T::decode(from).map(Ok),
                _ => E::decode(from).map(Err),
            })
        }
    }
}

impl<T: Reborrow, E: Reborrow> Reborrow for Result<T, E>
where
    for<'v> Result<T::Borrowed<'v>, E::Borrowed<'v>>: crate::vm::api::values::Load<'v>,
{
    type Borrowed<'v> = Result<T::Borrowed<'v>, E::Borrowed<'v>>;
}

/// A box is invisible to the script.
#[cfg(feature = "alloc")]
mod boxed {
    use super::*;
    use crate::vm::api::compound::primitives::encode_by_copy;
    use alloc::boxed::Box;

    // SAFETY: both constants are those of `T`.
    unsafe impl<T: ScriptType> ScriptType for Box<T> {
        const LAYOUT: Layout = T::LAYOUT;
        const SHAPE: &'static Shape = T::SHAPE;
    }

    // SAFETY: `T` has the same layout.
    unsafe impl<T: EncodeRef> EncodeRef for Box<T> {
        unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
            // SAFETY: the same contract.
            unsafe { to.write_member::<T>(self) }
        }
    }
    encode_by_copy! { impl[T: EncodeRef] Box<T>; }

    // SAFETY: `T` has the same layout, and `read_field` refuses a borrow.
    unsafe impl<'v, T: Decode<'v>> Decode<'v> for Box<T> {
        unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
            // SAFETY: the same contract.
            unsafe { from.read_field().map(Self::new) }
        }
    }
}

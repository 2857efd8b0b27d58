//! Which [`Encode`] and [`Decode`] types cross by themselves, and not through a letter.

use crate::bytecode::Type;
use crate::vm::TrapKind;
use crate::vm::api::codec::{Borrow, Decode, Encode};
use crate::vm::api::shape::{Layout, ScriptType, Shape};
use crate::vm::api::slots::Slots;
use crate::vm::api::values::{FromScript, IntoScript, Load, Store};

/// A type that has no letter.
pub trait Compound {}

/// A type whose arrays have no letter.
pub trait CompoundElement {}

/// A type that the `Err` of a `Result` passes to the script. A string error traps instead.
pub trait ErrorValue {}

impl<T: Compound> CompoundElement for T {}
impl<T: Compound> ErrorValue for T {}
impl<T: Compound + ?Sized> Compound for &T {}
impl<T: Compound + ?Sized> Compound for &mut T {}

#[diagnostic::do_not_recommend]
impl<T: Compound + Encode> IntoScript for T {}

impl<T: Compound + Encode> Store for T {
    const TYPE: Type = Type::Opaque;
    const LAYOUT: Layout = <T as ScriptType>::LAYOUT;
    const SHAPE: &'static Shape = <T as ScriptType>::SHAPE;
    const ALLOCATES: bool = <T as Encode>::ALLOCATES;

    #[inline]
    unsafe fn store(self, to: &mut Slots<'_, '_>) -> Result<(), TrapKind> {
        // SAFETY: the caller guarantees the slots of the layout.
        unsafe { self.encode(&mut to.open_writer(<T as ScriptType>::LAYOUT)) }
    }
}

/// Implements [`FromScript`] for a compound [`Decode`] type.
macro_rules! load_compound {
    ($(impl[$($generics:tt)*] $rust:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'v, $($generics)*> FromScript<'v> for $rust {}

        impl<'v, $($generics)*> Load<'v> for $rust {
            const TYPE: Type = Type::Opaque;
            const LAYOUT: Layout = <Self as ScriptType>::LAYOUT;
            const SHAPE: &'static Shape = <Self as ScriptType>::SHAPE;
            const EXCLUSIVE: bool = matches!(<Self as Decode<'v>>::BORROW, Borrow::Exclusive);

            #[inline]
            unsafe fn load(from: &mut Slots<'_, '_>) -> Result<Self, TrapKind> {
                // SAFETY: the caller guarantees the slots of the layout, and the borrow.
                unsafe { Self::decode(&mut from.open_reader(<Self as ScriptType>::LAYOUT)) }
            }
        }
    )*};
}

load_compound! {
    impl[T: Compound + Decode<'v>] T;
    impl[T: Decode<'v>] Result<T, &'v str>;
}
#[cfg(feature = "alloc")]
load_compound! { impl[T: Decode<'v>] Result<T, alloc::string::String>; }

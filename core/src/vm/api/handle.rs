//! Script values and closures that the host keeps.

use super::caller::{AsCaller, NestedCall};
use super::codec::{Decode, Encode, EncodeRef, Position, Reader, Writer};
use super::compound::{Compound, encode_by_copy};
use super::host::Reborrow;
use super::host_type::HostType;
use super::shape::{Layout, ScriptType, Shape};
use super::signature::ExactTypes;
use crate::bytecode::Section;
use crate::vm::example::example;
use crate::vm::gc::HeldValue;
use crate::vm::{Error, TrapKind};
use alloc::sync::Arc;
use core::fmt;
use core::marker::PhantomData;

/// A value of the script's type `T`, which the host keeps without copying its objects.
///
/// It crosses wherever a `T` does. The objects stay alive until its last clone is dropped, on any
/// thread. Using it with another VM is a trap of [`TrapKind::ForeignHandle`].
///
#[doc = example!("fn open() -> [int] { [] } fn add(log: [int], n: int) { log.push(n); }")]
/// let log: Handle<Vec<i64>> = vm.call("open", ())?;
/// vm.call::<()>("add", (&log, 7))?;
/// assert_eq!(log.get(&mut vm)?, [7]);
/// # Ok::<(), Error>(())
/// ```
pub struct Handle<T> {
    /// It has the slots of `T::LAYOUT`.
    value: Arc<HeldValue>,
    marker: PhantomData<fn(T) -> T>,
}

impl<T> Handle<T> {
    /// Copies the value as it is now.
    pub fn get<'v>(&self, vm: &'v mut impl AsCaller) -> Result<T, Error>
    where
        T: Decode<'v>,
    {
        // SAFETY: the value has the layout of `T`.
        unsafe { self.read_as(vm) }
    }

    /// Borrows the host's value that the script's object owns.
    pub fn borrow_mut<'v>(&self, vm: &'v mut impl AsCaller) -> Result<&'v mut T, Error>
    where
        T: HostType,
        &'v mut T: Decode<'v>,
    {
        // SAFETY: a reference has the layout of its target.
        unsafe { self.read_as(vm) }
    }

    /// # Safety
    /// `V` must have the layout of `T`.
    unsafe fn read_as<'v, V: Decode<'v>>(&self, vm: &'v mut impl AsCaller) -> Result<V, Error> {
        let mut caller = vm.as_caller();
        let instance = caller.get_instance();
        if !instance.machine.heap.host_roots.held.contains(&self.value) {
            return Err(TrapKind::ForeignHandle.into());
        }
        let HeldValue { scalars, refs, .. } = &*self.value;
        let position = Position::new(scalars.as_ptr().cast_mut(), refs.as_ptr().cast_mut());
        // SAFETY: the objects are live in this VM, which stays borrowed for `'v`. A reader writes no
        // slot.
        Ok(instance
            .run_unmetered(|machine| unsafe { V::decode(&mut Reader::new(machine, position)) })?)
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), marker: PhantomData }
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").finish_non_exhaustive()
    }
}

impl<T> Compound for Handle<T> {}

impl<T: ScriptType> Reborrow for Handle<T> {
    type Borrowed<'v> = Self;
}

// SAFETY: both constants are those of `T`.
unsafe impl<T: ScriptType> ScriptType for Handle<T> {
    const LAYOUT: Layout = T::LAYOUT;
    const SHAPE: &'static Shape = T::SHAPE;
}

// SAFETY: the value has the slots of the layout.
unsafe impl<T: ScriptType> EncodeRef for Handle<T> {
    const COPY_ALLOCATES: bool = false;

    unsafe fn encode_ref(&self, to: &mut Writer<'_, '_>) -> Result<(), TrapKind> {
        if !to.machine.heap.host_roots.held.contains(&self.value) {
            return Err(TrapKind::ForeignHandle);
        }
        // SAFETY: the caller guarantees the slots, and the objects are live in this VM.
        unsafe {
            self.value.scalars.iter().try_for_each(|&bits| to.write_scalar(bits))?;
            self.value.refs.iter().try_for_each(|&slot| to.write_slot(slot))
        }
    }
}
encode_by_copy! { impl[T: ScriptType] Handle<T>; }

// SAFETY: it reads the slots of the layout, and borrows nothing.
unsafe impl<T: ScriptType> Decode<'_> for Handle<T> {
    unsafe fn decode(from: &mut Reader<'_, '_>) -> Result<Self, TrapKind> {
        let Layout { scalars, refs, .. } = T::LAYOUT;
        from.charge_copy(size_of::<HeldValue>() + size_of::<i64>() * (scalars + refs) as usize)?;
        // SAFETY: the caller guarantees the slots, whose objects are live.
        let value = unsafe {
            let scalars = (0..scalars).map(|_| from.read_scalar()).collect();
            let refs = (0..refs).map(|_| from.read_slot()).collect();
            from.machine.heap.host_roots.held.insert(scalars, refs)
        };
        // A lent array must not be lent again while the handle refers to it.
        value.refs.iter().for_each(|&slot| from.machine.heap.record_store(slot));
        Ok(Self { value, marker: PhantomData })
    }
}

/// The script's function type with the parameters in the tuple `P`, and the result `R`.
pub struct FunctionType<P, R>(PhantomData<fn(P) -> R>);

// SAFETY: a function's shape has this layout.
unsafe impl<P: ScriptType, R: ScriptType> ScriptType for FunctionType<P, R> {
    const LAYOUT: Layout = Layout::FUNCTION;
    const SHAPE: &'static Shape = &Shape::function(P::SHAPE.get_tuple_members(), || R::SHAPE);
}

/// A closure or a function of the script, with the parameters in the tuple `P` and the result `R`.
///
#[doc = example!("fn make_counter() -> fn(int) -> int { let mut total = 0; |n| { total += n; total } }")]
/// let add: Callback<(i64,), i64> = vm.call("make_counter", ())?;
/// assert_eq!(add.call(&mut vm, (2,)), Ok(2));
/// assert_eq!(add.call(&mut vm, (3,)), Ok(5));
/// # Ok::<(), Error>(())
/// ```
pub type Callback<P, R = ()> = Handle<FunctionType<P, R>>;

impl<P: Encode, R> Callback<P, R> {
    /// Calls it, as [`Caller::call`](super::Caller::call) does: it traps if it runs out of fuel.
    pub fn call<'v>(&self, vm: &'v mut impl AsCaller, arguments: P) -> Result<R, Error>
    where
        R: Decode<'v>,
    {
        let mut caller = vm.as_caller();
        let instance = caller.get_instance();
        let (HeldValue { scalars, refs, .. }, machine) = (&*self.value, &instance.machine);
        let ([index], [environment], true) =
            (&**scalars, &**refs, machine.heap.host_roots.held.contains(&self.value))
        else {
            return Err(TrapKind::ForeignHandle.into());
        };
        // The high half is a signature number, which the type check has made redundant.
        let index = Some(*index as u32).filter(|&index| index != 0);
        let function = index
            .and_then(|index| machine.module.image().record(Section::Functions, index))
            .filter(|&function| P::LAYOUT.fits(function) && R::LAYOUT.fits_result(function))
            .ok_or(TrapKind::IndirectCall)?;
        // SAFETY: the function is the image's, and its frame holds the arguments and the result. The
        // VM stays borrowed for `'v`, so the result needs no root.
        unsafe {
            let mut call = NestedCall::begin(instance, function)?;
            let mut slots = call.open_arguments(ExactTypes::NONE);
            arguments.encode(&mut slots.open_writer(P::LAYOUT))?;
            // A function that captures nothing may have no slot for an environment.
            if P::LAYOUT.refs < function.refs {
                *slots.object() = *environment;
            }
            call.run()?;
            Ok(R::decode(
                &mut call.open_result(R::LAYOUT, ExactTypes::NONE).open_reader(R::LAYOUT),
            )?)
        }
    }
}

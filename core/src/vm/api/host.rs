//! Rust functions that scripts call.

use super::shape::{Member, Shape};
use super::signature::{ExactTypes, HostSignature};
use super::slots::Slots;
use super::values::{IntoScript, Load, Store, for_each_arity};
use crate::bytecode::Type;
use crate::vm::example::example;
use crate::vm::machine::{Exit, Host, Machine};
use crate::vm::object::{Kind, Ref, Slot};
use crate::vm::stack::Field;
use crate::vm::trap::Message;
use crate::vm::{Error, TrapKind};
#[cfg(feature = "alloc")]
use alloc::{boxed::Box, string::String, string::ToString, vec::Vec};
use core::marker::PhantomData;
use core::task::{Poll, Waker};

/// A function or closure that [`Builder::bind`](super::Builder::bind) accepts: any `FnMut` that is
/// `Send`, takes up to twelve [`HostParameter`]s and returns a [`HostResult`]. Before those it may
/// take a `&mut T`, which is the VM's [state](super::Builder::state), or a `&mut Caller<T>`.
///
/// `Signature` only tells the implementations apart, and is always inferred.
///
#[doc = example!(builder: "extern fn clamp(level: int, most: int) -> int; let level = clamp(70, 9);")]
/// fn clamp(level: i64, most: u8) -> i64 { level.min(most.into()) }
///
/// let mut vm = builder.bind("clamp", clamp).load()?;
/// vm.run()?;
/// assert_eq!(vm.global("level"), Ok(9));
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a script cannot call this function",
    note = "give each parameter a type that is a `HostParameter`, such as `i64`, `bool`, `&str` or `&[u8]`",
    note = "the first may be `&mut {T}`, the state that `Builder::state` was given before",
    note = "the result must be a `HostResult`: a type that is `IntoScript`, perhaps in a `Poll` or a `Result`",
    note = "an error is a `&'static str`, a `String` or a `Box<dyn Error>`"
)]
pub trait HostFunction<Signature, T = ()>: Invoke<Signature, T> {}

#[diagnostic::do_not_recommend]
impl<F: Invoke<Signature, T>, Signature, T> HostFunction<Signature, T> for F {}

/// Seals [`HostFunction`].
pub trait Invoke<Signature, T>: Send {
    const SHAPE: &'static Shape;
    const SIGNATURE: &HostSignature;

    /// How many reference slots the parameters take, if it borrows one mutably, and otherwise 0.
    const CHECKED_REF_COUNT: usize;

    type Result: HostResult;

    /// # Safety
    /// `window` must hold the arguments of `SIGNATURE`, no mutable object twice among the
    /// `CHECKED_REF_COUNT`, and be of a running machine whose state is a `T`.
    unsafe fn invoke(&mut self, window: &mut Slots<'_, '_>) -> Result<Self::Result, TrapKind>;
}

/// A parameter of a host function: a [`FromScript`](super::FromScript) type, or `&Waker`.
///
/// The script passes nothing for a `&Waker`. It is that of the task which awaits
/// [`Vm::finish`](super::Vm::finish), and does nothing otherwise.
///
#[doc = example!(builder: "extern fn fill(out: bytes, byte: int); let out = bytes(2); fill(out, 7);")]
/// let mut vm = builder.bind("fill", |out: &mut [u8], byte: u8| out.fill(byte)).load()?;
/// vm.run()?;
/// assert_eq!(vm.global("out"), Ok(&[7_u8, 7][..]));
/// # Ok::<(), Error>(())
/// ```
pub trait HostParameter: Reborrow {}

impl<P: Reborrow> HostParameter for P {}

/// Seals [`HostParameter`].
pub trait Reborrow {
    /// The same type, borrowing only for `'v`.
    type Borrowed<'v>: Load<'v>;
}

macro_rules! parameters {
    ($($owned:ty),*; $($borrowed:ty),*; $($exclusive:ty),*) => {
        $(impl Reborrow for $owned { type Borrowed<'v> = Self; })*
        $(impl Reborrow for &$borrowed { type Borrowed<'v> = &'v $borrowed; })*
        $(impl Reborrow for &mut $exclusive { type Borrowed<'v> = &'v mut $exclusive; })*
    };
}

macro_rules! number_parameters {
    ($($number:ty),*) => {
        parameters!($($number),*; $([$number]),*; $([$number]),*);
        #[cfg(feature = "alloc")]
        parameters!($(Vec<$number>),*;;);
    };
}
parameters!((), bool, char, isize, usize; str, Waker;);
number_parameters!(i8, i16, i32, i64, u8, u16, u32, u64);
#[cfg(feature = "f32")]
number_parameters!(f32, f64);
#[cfg(feature = "alloc")]
parameters!(String, Vec<String>;;);

impl<'v> Load<'v> for &'v Waker {
    const TYPE: Type = Type::Unit;

    unsafe fn load(from: &mut Slots<'_, '_>) -> Result<Self, TrapKind> {
        // SAFETY: the waker is the static one, or belongs to a poll that outlasts this host call.
        Ok(unsafe { &*from.machine.hosts.waker() })
    }
}

/// What a host function returns.
///
/// - Any [`IntoScript`] value is the result.
/// - The `Err` of a `Result` traps with [`TrapKind::Host`]. It is a `&'static str` or, with the
///   `alloc` feature, a `String` or a `Box<dyn Error>`, into which `?` turns any other error. It may
///   also be the [`Error`] of a nested call. Any other `Result` is a value for the script.
/// - `Poll::Pending` suspends the call with [`Error::Waiting`]. When
///   it is resumed, the function is called again with the same arguments.
///
#[doc = example!(builder: "extern fn read(channel: int) -> int; read(9);")]
/// let read = |channel: u8| if channel < 4 { Ok(512) } else { Err("no such channel") };
/// let error = builder.bind("read", read).load()?.run().unwrap_err();
/// assert!(matches!(error, Error::Trap(trap) if trap.kind() == TrapKind::Host));
/// # Ok::<(), Error>(())
/// ```
pub trait HostResult: IntoPoll {}

impl<R: IntoPoll> HostResult for R {}

/// Seals [`HostResult`].
pub trait IntoPoll {
    type Value: IntoScript;

    fn into_poll(self) -> Poll<Result<Self::Value, Message>>;
}

impl<T: IntoScript> IntoPoll for T {
    type Value = T;

    #[inline(always)]
    fn into_poll(self) -> Poll<Result<T, Message>> {
        Poll::Ready(Ok(self))
    }
}

macro_rules! errors {
    ($($error:ty => $describe:expr,)*) => {$(
        impl<T: IntoScript> IntoPoll for Result<T, $error> {
            type Value = T;

            #[inline(always)]
            fn into_poll(self) -> Poll<Result<T, Message>> {
                Poll::Ready(self.map_err($describe))
            }
        }
    )*};
}
errors!(&'static str => Into::into,);
#[cfg(not(feature = "alloc"))]
errors! {
    Error => |error| if let Error::Trap(trap) = error { trap.kind().as_str() } else { "a nested call was refused" },
}
#[cfg(feature = "alloc")]
errors! {
    Error => |error| error.to_string().into(),
    String => Into::into,
    Box<dyn core::error::Error> => |error| error.to_string().into(),
    Box<dyn core::error::Error + Send + Sync> => |error| error.to_string().into(),
}

impl<R: HostResult> IntoPoll for Poll<R> {
    type Value = R::Value;

    #[inline(always)]
    fn into_poll(self) -> Poll<Result<R::Value, Message>> {
        let Poll::Ready(result) = self else { return Poll::Pending };
        result.into_poll()
    }
}

/// A compound argument may contain an object that another borrows mutably. It is copied first,
/// because reading the object would invalidate that borrow.
enum Argument<P> {
    Loaded(P),
    Deferred(*mut Slot),
}

impl<'v, P: Load<'v>> Argument<P> {
    /// # Safety
    /// As for [`Load::load`].
    #[inline(always)]
    unsafe fn load(window: &mut Slots<'_, '_>, is_compound: bool) -> Result<Self, TrapKind> {
        // SAFETY: the same contract.
        unsafe {
            if is_compound && P::EXCLUSIVE && P::LAYOUT.refs == 1 {
                let slot = window.peek_object();
                window.object();
                return Ok(Self::Deferred(slot));
            }
            P::load(window).map(Self::Loaded)
        }
    }

    /// # Safety
    /// As for [`Load::load`], with the `window` that this came from.
    #[inline(always)]
    unsafe fn finish(self, window: &mut Slots<'_, '_>) -> Result<P, TrapKind> {
        match self {
            Self::Loaded(value) => Ok(value),
            // SAFETY: a mutable borrow takes only this slot.
            Self::Deferred(slot) => unsafe {
                P::load(&mut Slots::new(
                    window.machine,
                    core::ptr::null_mut(),
                    slot,
                    ExactTypes::NONE,
                ))
            },
        }
    }
}

/// The signature of a function that takes the state first.
pub struct WithState<Signature>(PhantomData<Signature>);

macro_rules! host_function {
    ($($type:ident $value:ident)*) => {
        host_function!(@ fn($($type),*) -> R, [], $($type $value)*);
        host_function!(@ WithState<fn($($type),*) -> R>, [T], $($type $value)*);
    };
    (@ $signature:ty, [$($state:ident)?], $($type:ident $value:ident)*) => {
        // The first bound infers the parameter types; the last keeps the function from holding on
        // to what it borrows.
        impl<F, T, R, $($type),*> Invoke<$signature, T> for F
        where
            F: Send + FnMut($(&mut $state,)? $($type),*) -> R,
            R: HostResult,
            $($type: HostParameter,)*
            F: for<'v> FnMut($(&mut $state,)? $($type::Borrowed<'v>),*) -> R,
        {
            const SHAPE: &'static Shape = &Shape::function(
                &[$(Member::from_fn("", || <$type::Borrowed<'_>>::SHAPE)),*],
                || <R::Value as Store>::SHAPE,
            );
            const SIGNATURE: &HostSignature = &HostSignature::new(&[$(<$type::Borrowed<'_>>::TYPE),*], R::Value::TYPE)
                .with_shape(<Self as Invoke<$signature, T>>::SHAPE);
            const CHECKED_REF_COUNT: usize = match false $(|| <$type::Borrowed<'_>>::EXCLUSIVE)* {
                true => 0 $(+ <$type::Borrowed<'_>>::LAYOUT.refs as usize)*,
                false => 0,
            };
            type Result = R;

            #[inline(always)]
            unsafe fn invoke(&mut self, _window: &mut Slots<'_, '_>) -> Result<R, TrapKind> {
                /// Picks the last of the two `FnMut` bounds.
                #[inline(always)]
                fn borrowing<$($state,)? R, $($type),*>(
                    function: impl FnMut($(&mut $state,)? $($type),*) -> R,
                ) -> impl FnMut($(&mut $state,)? $($type),*) -> R {
                    function
                }
                let _is_compound = const { <Self as Invoke<$signature, T>>::SIGNATURE.is_compound() };
                // SAFETY: the function cannot reach the machine, nor keep a borrow, and the caller
                // has ruled out aliases.
                $(let $value = unsafe { Argument::<$type::Borrowed<'_>>::load(_window, _is_compound) }?;)*
                // SAFETY: as above.
                $(let $value = unsafe { $value.finish(_window) }?;)*
                let mut function = borrowing::<$($state,)? R, $($type::Borrowed<'_>),*>(self);
                // SAFETY: the caller knows the state's type, and the VM that owns it is borrowed
                // mutably for as long as the script runs.
                Ok(function($(unsafe { &mut *_window.machine.hosts.state::<$state>() },)? $($value),*))
            }
        }
    };
}
for_each_arity!(host_function);

/// A host function that has been matched to an import.
pub(super) struct Bound<F, Signature, T> {
    pub(super) function: F,
    pub(super) exact_types: ExactTypes,
    /// Selects the implementation of [`HostFunction`].
    pub(super) marker: PhantomData<fn(T) -> Signature>,
}

impl<F: HostFunction<Signature, T>, Signature, T> Host for Bound<F, Signature, T> {
    unsafe fn call(&mut self, machine: &mut Machine<'_>) -> Result<(), Exit> {
        // The call cannot be repeated, so an excess must be released before its result needs room.
        if <F::Result as IntoPoll>::Value::LAYOUT.refs != 0 && machine.has_excess_stack() {
            return Err(TrapKind::OutOfMemory.into());
        }
        let cursor = *machine.stack.cursor();
        let (scalars, refs) = (cursor.scalar_slot(Field::A), cursor.ref_slot(Field::B));
        // SAFETY: binding matched `SIGNATURE` to the import, and the verifier checked that the
        // windows hold the import's parameters and its result. A builder's state changes its type
        // only from `()`, which needs no memory.
        unsafe {
            let mut objects = core::slice::from_raw_parts(refs, F::CHECKED_REF_COUNT);
            while let [first, rest @ ..] = objects {
                if rest.contains(first) && first.is_some_and(can_be_borrowed_mutably) {
                    return Err(TrapKind::Aliased.into());
                }
                objects = rest;
            }
            let result =
                self.function.invoke(&mut Slots::new(machine, scalars, refs, self.exact_types))?;
            let exact_types = self.exact_types.skip(F::SIGNATURE.count_parameters());
            store_result(result, Slots::new(machine, scalars, refs, exact_types))
        }
    }
}

#[inline(always)]
fn can_be_borrowed_mutably(object: Ref) -> bool {
    !matches!(object.kind(), Kind::Str | Kind::Struct | Kind::Map)
}

/// Stores what a host function has returned, or returns the exit that it asks for.
///
/// # Safety
/// `window` must be that of the function's call.
#[inline(always)]
pub(super) unsafe fn store_result<R: HostResult>(
    result: R,
    mut window: Slots<'_, '_>,
) -> Result<(), Exit> {
    match result.into_poll() {
        // SAFETY: the window has room for the result.
        Poll::Ready(Ok(result)) => unsafe {
            if R::Value::LAYOUT.refs != 0 {
                // What the slot holds, often the previous result, is garbage now.
                *window.peek_object() = None;
            }
            Ok(result.store(&mut window)?)
        },
        Poll::Ready(Err(message)) => {
            window.machine.hosts.set_error(message);
            Err(TrapKind::Host.into())
        }
        Poll::Pending => Err(Exit::Waiting),
    }
}

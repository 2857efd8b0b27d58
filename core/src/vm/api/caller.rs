//! Calling back into a script from a host function.
//!
//! A function that takes a [`Caller`] does not run inside an engine. The engine exits as it does for
//! a pending function, and the instance then calls the function. So no engine holds a pointer into
//! the stack while a nested call moves it.

use super::callee::Callee;
use super::host::{Bound, HostResult, IntoPoll, Invoke, store_result};
use super::instance::Instance;
use super::shape::{Layout, Member, Shape};
use super::signature::{ExactTypes, HostSignature};
use super::slots::Slots;
use super::values::{Arguments, FromScript, Store, describe_call, for_each_arity};
use super::vm::Vm;
use crate::bytecode::Function;
use crate::vm::example::example;
use crate::vm::machine::{Exit, Machine, OuterCall};
use crate::vm::stack::Field;
use crate::vm::{Error, TrapKind};
use core::marker::PhantomData;
use core::ptr::NonNull;
use core::task::Poll;

/// How deeply calls through a [`Caller`] may nest. Each level takes native stack.
const MAX_NESTED_CALLS: u8 = if cfg!(target_os = "none") { 4 } else { 16 };

/// The VM that has called a host function, through which that function calls back.
///
/// The function takes `&mut Caller<T>` first, where `T` is the VM's [state](super::Builder::state).
/// As it may be entered again, it must be `Fn` and `Clone`, and its other parameters owned.
///
/// A nested call shares the fuel, memory and call depth of the outer one. It cannot be suspended:
/// running out of fuel, or a host function that waits, ends it in a trap. At most 16 nest, or 4 on
/// bare metal.
///
#[doc = example!(builder: "extern fn sum_scores(count: int) -> int; fn score(n: int) -> int { n * n } let total = sum_scores(4);")]
/// fn sum_scores(caller: &mut Caller, count: i64) -> Result<i64, Error> {
///     (0..count).map(|n| caller.call::<i64>("score", (n,))).sum()
/// }
///
/// let mut vm = builder.bind("sum_scores", sum_scores).load()?;
/// vm.run()?;
/// assert_eq!(vm.global("total"), Ok(14));
/// # Ok::<(), Error>(())
/// ```
pub struct Caller<'c, T = ()> {
    /// Borrowed for `'c`. Its host table points to a `T`, and no engine is running.
    instance: NonNull<Instance<'c>>,
    marker: PhantomData<&'c mut T>,
}

/// A [`Vm`] or a [`Caller`].
pub trait AsCaller {
    /// The VM's state.
    type State;

    /// Borrows the VM.
    fn as_caller(&mut self) -> Caller<'_, Self::State>;
}

impl<T> AsCaller for Caller<'_, T> {
    type State = T;

    #[inline]
    fn as_caller(&mut self) -> Caller<'_, T> {
        Caller { instance: self.instance.cast(), marker: PhantomData }
    }
}

impl<A, T> AsCaller for Vm<'_, A, T> {
    type State = T;

    #[inline]
    fn as_caller(&mut self) -> Caller<'_, T> {
        let instance = self.enter();
        if instance.suspended.is_none() && !instance.machine.stack.is_idle() {
            // A host function panicked.
            instance.machine.unwind();
        }
        Caller { instance: NonNull::from_mut(instance).cast(), marker: PhantomData }
    }
}

impl<'c, T> Caller<'c, T> {
    #[inline(always)]
    pub(super) fn get_instance(&mut self) -> &mut Instance<'c> {
        // SAFETY: the instance is borrowed mutably for `'c`.
        unsafe { self.instance.as_mut() }
    }

    /// The VM's [state](super::Builder::state).
    pub fn state_mut(&mut self) -> &mut T {
        // SAFETY: the host table points to the state, which only a call through `self` can reach.
        unsafe { &mut *self.get_instance().machine.hosts.state() }
    }

    /// Calls a script function. Every argument is copied.
    ///
    /// A host function that returns the error traps with it.
    #[inline]
    pub fn call<'v, R: FromScript<'v>>(
        &'v mut self,
        callee: impl Callee,
        arguments: impl Arguments,
    ) -> Result<R, Error> {
        self.call_with(callee, arguments)
    }

    fn call_with<'v, P: Arguments, R: FromScript<'v>>(
        &'v mut self,
        callee: impl Callee,
        arguments: P,
    ) -> Result<R, Error> {
        let host = const { &describe_call::<P, R>() };
        let instance = self.get_instance();
        let callee = callee.resolve(instance.machine.module.image())?;
        let (function, exact_types) = match const { describe_call::<P, R>().is_compound() } {
            true => instance.check_function::<true>(callee, host),
            false => instance.check_function::<false>(callee, host),
        }?;
        // SAFETY: `check_function` matched the types, and the frame to their slots. The VM stays
        // borrowed for `'v`, so the result needs no root.
        unsafe {
            let mut call = NestedCall::begin(instance, function)?;
            arguments.store_all(&mut call.open_arguments(exact_types))?;
            call.run()?;
            Ok(R::load(
                &mut call.open_result(R::LAYOUT, exact_types.skip(host.count_parameters())),
            )?)
        }
    }
}

/// A call through a [`Caller`]. Dropping it returns to the outer call, even on a panic.
pub(super) struct NestedCall<'s, 'a> {
    instance: &'s mut Instance<'a>,
    outer: OuterCall,
}

impl<'s, 'a> NestedCall<'s, 'a> {
    /// # Safety
    /// `instance` must be a [`Caller`]'s, and `callee` one of its functions but the top level.
    pub(super) unsafe fn begin(
        instance: &'s mut Instance<'a>,
        callee: Function,
    ) -> Result<Self, Error> {
        if instance.suspended.is_some() {
            return Err(Error::Busy);
        }
        if instance.nested_call_count >= MAX_NESTED_CALLS {
            return Err(TrapKind::CallDepth.into());
        }
        if let Some(fuel) = instance.fuel_per_call.filter(|_| instance.machine.stack.is_idle()) {
            instance.machine.fuel = fuel;
        }
        // SAFETY: the same contract, and dropping `self` ends the call.
        let outer = unsafe { instance.machine.begin_nested_call(callee) }?;
        instance.machine.fuel.charge(callee.len as usize);
        instance.nested_call_count += 1;
        Ok(Self { instance, outer })
    }

    /// # Safety
    /// The call must not have run, and its frame must hold what is stored.
    #[inline(always)]
    pub(super) unsafe fn open_arguments(&mut self, exact_types: ExactTypes) -> Slots<'_, 'a> {
        let (cursor, machine) = (*self.instance.machine.stack.cursor(), &mut self.instance.machine);
        // SAFETY: the slots of the innermost frame are roots.
        unsafe { Slots::new(machine, cursor.scalars(), cursor.refs(), exact_types) }
    }

    /// # Safety
    /// Call it once.
    pub(super) unsafe fn run(&mut self) -> Result<(), Error> {
        // SAFETY: a call is in progress, and a caller's host table points to the state.
        let exit = unsafe {
            let exit = self.instance.run_engine();
            self.instance.recover(exit)
        };
        let machine = &mut self.instance.machine;
        let kind = match exit {
            Exit::Finished => return Ok(()),
            Exit::Trap(kind) => kind,
            Exit::Waiting => {
                #[allow(clippy::useless_conversion, reason = "a message is a `Cow` with `alloc`")]
                machine.hosts.set_error("a host function cannot wait in a nested call".into());
                TrapKind::Host
            }
            Exit::Checkpoint | Exit::StackFull => TrapKind::OutOfFuel,
        };
        let trap = machine.build_trap(kind);
        #[cfg(feature = "debugger")]
        machine.notify_debugger(crate::vm::machine::Event::Trap(&trap));
        Err(Error::Trap(trap))
    }

    /// # Safety
    /// The call must have finished, and its frame must hold a result that has `layout`.
    #[inline(always)]
    pub(super) unsafe fn open_result(
        &mut self,
        layout: Layout,
        exact_types: ExactTypes,
    ) -> Slots<'_, 'a> {
        // SAFETY: the same contract.
        unsafe { Slots::open_result(&mut self.instance.machine, layout, exact_types) }
    }
}

impl Drop for NestedCall<'_, '_> {
    fn drop(&mut self) {
        self.instance.nested_call_count -= 1;
        // SAFETY: calls that were nested in this one borrowed it, and so have ended.
        unsafe { self.instance.machine.end_nested_call(&mut self.outer) };
    }
}

/// The signature of a function that takes a [`Caller`] first.
pub struct WithCaller<Signature>(PhantomData<Signature>);

/// Runs the host function at the cursor, which is an `F`, and then the script.
///
/// # Safety
/// `machine` must have the provenance of its instance, whose engine has just exited from the
/// function's [`Invoke::invoke`]. `load` must read the parameters of `F`.
#[inline(always)]
unsafe fn reenter<F: Invoke<Signature, T> + Clone, Signature, T, P, R: HostResult>(
    machine: *mut Machine<'_>,
    load: impl FnOnce(&mut Slots<'_, '_>) -> Result<P, TrapKind>,
    call: impl FnOnce(F, &mut Caller<'_, T>, P) -> R,
) -> Exit {
    // SAFETY: an instance begins with its machine. The import is bound to this type, and the
    // function is cloned because a nested call of it borrows the binding mutably.
    unsafe {
        let instance = &mut *machine.cast::<Instance<'_>>();
        let import = instance.machine.stack.cursor().unsigned(Field::C);
        let bound = instance.machine.hosts.slots().get_unchecked(import).unwrap_unchecked();
        let bound = bound.cast::<Bound<F, Signature, T>>().as_ref();
        let (function, exact_types) = (bound.function.clone(), bound.exact_types);
        let arguments = match load(&mut Slots::open_window(&mut instance.machine, exact_types)) {
            Ok(arguments) => arguments,
            Err(kind) => return kind.into(),
        };

        let withheld_fuel = instance.release_withheld_fuel();
        let mut caller =
            Caller { instance: NonNull::from_mut(instance).cast(), marker: PhantomData };
        let result = call(function, &mut caller, arguments);
        instance.withhold_fuel(withheld_fuel);

        // The call cannot be repeated, so an excess is released before its result needs room.
        instance.machine.release_excess_stack();
        let exact_types = exact_types.skip(F::SIGNATURE.count_parameters());
        if let Err(exit) =
            store_result(result, Slots::open_window(&mut instance.machine, exact_types))
        {
            return exit;
        }
        instance.machine.stack.advance();
        instance.run_engine()
    }
}

macro_rules! reentrant_function {
    ($($type:ident $value:ident)*) => {
        impl<F, T, R, $($type),*> Invoke<WithCaller<fn($($type),*) -> R>, T> for F
        where
            F: Send + Clone + Fn(&mut Caller<'_, T>, $($type),*) -> R,
            R: HostResult,
            $($type: for<'v> FromScript<'v>,)*
        {
            const SHAPE: &'static Shape = &Shape::function(
                &[$(Member::from_fn("", || $type::SHAPE)),*],
                || <<R as IntoPoll>::Value as Store>::SHAPE,
            );
            const SIGNATURE: &HostSignature = &HostSignature::new(&[$($type::TYPE),*], R::Value::TYPE)
                .with_shape(<Self as Invoke<WithCaller<fn($($type),*) -> R>, T>>::SHAPE);
            const CHECKED_REF_COUNT: usize = 0;
            type Result = Poll<R>;

            unsafe fn invoke(&mut self, window: &mut Slots<'_, '_>) -> Result<Poll<R>, TrapKind> {
                // SAFETY: the instance calls this when the engine has exited, and the window holds
                // the parameters, none of which borrows.
                window.machine.reentry = Some(|machine| unsafe {
                    reenter::<F, WithCaller<fn($($type),*) -> R>, T, _, R>(
                        machine,
                        |_window| Ok(($($type::load(_window)?,)*)),
                        |function, caller, ($($value,)*)| function(caller, $($value),*),
                    )
                });
                Ok(Poll::Pending)
            }
        }
    };
}
for_each_arity!(reentrant_function);

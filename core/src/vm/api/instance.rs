//! The life of a call: begun, advanced until it stops, and its result taken.

use super::call_cache::{CallCache, CheckedCall};
use super::callee::Callee;
use super::signature::{ExactTypes, HostSignature, build_mismatch_error};
use super::slots::Slots;
use super::types::{FunctionInfo, match_callee, match_value};
use super::values::{Arguments, FromScript, describe_call};
use crate::bytecode::{Function, Type};
use crate::vm::fuel::Fuel;
use crate::vm::machine::{Exit, Machine};
use crate::vm::{Error, TrapKind, interpreter};
use core::task::{Poll, Waker};
#[cfg(feature = "jit")]
use {super::executor::Executor, alloc::boxed::Box};

/// The part of a [`Vm`](super::Vm) that depends on none of its type parameters.
///
/// `machine` comes first, so that its address is the instance's.
#[repr(C)]
pub(crate) struct Instance<'a> {
    pub(crate) machine: Machine<'a>,
    /// The function that is suspended, if one is. 0 is the top level.
    pub(super) suspended: Option<u32>,
    /// The fuel for entering that function, until it first runs.
    pub(super) entry_cost: u32,
    call_cache: CallCache,
    #[cfg(feature = "dynamic")]
    pub(super) dynamic_cache: super::dynamic_cache::DynamicCache,
    /// What each call starts with, if running out is to be a trap.
    pub(super) fuel_per_call: Option<Fuel>,
    /// The fuel beyond what the poll in progress may consume.
    withheld_fuel: i64,
    /// How many calls through a `Caller` are in progress.
    #[cfg(feature = "structs")]
    pub(super) nested_call_count: u8,
    #[cfg(feature = "jit")]
    pub(crate) executor: Option<Box<dyn Executor>>,
    #[cfg(feature = "aot")]
    pub(crate) native_code: Option<super::executor::NativeCode>,
    /// The image that `machine` runs, if the host's had version 1. It is dropped last.
    #[cfg(feature = "migrate")]
    pub(super) migrated_image: Option<super::migration::MigratedImage<'a>>,
}

/// Detaches the buffers that were lent to a call when dropped, even if a host function panics.
pub(super) struct LoanGuard<'s, 'a> {
    pub(super) instance: &'s mut Instance<'a>,
    pub(super) may_lend: bool,
}

impl Drop for LoanGuard<'_, '_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.may_lend {
            self.instance.machine.heap.loans.detach_all(self.instance.suspended.is_some());
        }
    }
}

/// Gives the machine a task's waker and part of its fuel. Dropping it undoes both.
struct PollGuard<'s, 'a> {
    instance: &'s mut Instance<'a>,
}

impl<'s, 'a> PollGuard<'s, 'a> {
    /// # Safety
    /// The guard must be dropped before the borrow of `waker` ends.
    unsafe fn new(instance: &'s mut Instance<'a>, waker: &Waker, fuel: u64) -> Self {
        let total = instance.machine.fuel.total();
        instance.withhold_fuel(total.saturating_sub(instance.scale_fuel(fuel)));
        // SAFETY: dropping the guard resets the waker.
        unsafe { instance.machine.hosts.set_waker(waker) };
        Self { instance }
    }
}

impl Drop for PollGuard<'_, '_> {
    fn drop(&mut self) {
        self.instance.machine.hosts.reset_waker();
        self.instance.release_withheld_fuel();
    }
}

/// Matches a function with `symbol` to the parameters of `host`, and to its result unless `Unit`.
#[inline]
fn match_symbol(symbol: &str, host: &[u8]) -> Option<ExactTypes> {
    let mut symbol = symbol.as_bytes();
    // The code of a compound result, which `Unit` discards, counts as its first byte.
    while let [rest @ .., 0x80..0xC0] = symbol {
        symbol = rest;
    }
    let colon = symbol.len().wrapping_sub(host.len() + 1);
    let Some([b':', script @ ..]) = symbol.get(colon..) else { return None };
    let count = host.len() - usize::from(host.last() == Some(&(Type::Unit as u8)));
    ExactTypes::match_codes(script.get(..count)?, host.get(..count)?)
}

impl<'a> Instance<'a> {
    #[inline]
    pub(super) fn new(machine: Machine<'a>) -> Self {
        Self {
            machine,
            suspended: None,
            entry_cost: 0,
            call_cache: CallCache::EMPTY,
            #[cfg(feature = "dynamic")]
            dynamic_cache: super::dynamic_cache::DynamicCache::EMPTY,
            fuel_per_call: None,
            withheld_fuel: 0,
            #[cfg(feature = "structs")]
            nested_call_count: 0,
            #[cfg(feature = "jit")]
            executor: None,
            #[cfg(feature = "aot")]
            native_code: None,
            #[cfg(feature = "migrate")]
            migrated_image: None,
        }
    }

    /// How many units of the machine's fuel equal one of the host's. It is over 1 for a migrated
    /// image whose instructions have grown, so that a budget that sufficed before still does.
    #[inline]
    pub(super) fn get_fuel_ratio(&self) -> u32 {
        #[cfg(feature = "migrate")]
        if let Some(image) = &self.migrated_image {
            return image.fuel_ratio;
        }
        1
    }

    /// Converts `fuel` from the host's unit to the machine's.
    #[inline]
    pub(super) fn scale_fuel(&self, fuel: u64) -> i64 {
        fuel.saturating_mul(self.get_fuel_ratio().into()).try_into().unwrap_or(i64::MAX)
    }

    /// Sets aside up to `amount` of the fuel.
    #[inline]
    pub(super) fn withhold_fuel(&mut self, amount: i64) {
        let total = self.machine.fuel.total();
        self.withheld_fuel = amount.min(total).max(0);
        self.machine.fuel.set_total(total - self.withheld_fuel);
    }

    /// Undoes [`withhold_fuel`](Self::withhold_fuel), and returns the amount.
    #[inline]
    pub(super) fn release_withheld_fuel(&mut self) -> i64 {
        let amount = core::mem::take(&mut self.withheld_fuel);
        self.machine.fuel.set_total(self.machine.fuel.total().saturating_add(amount));
        amount
    }

    /// Suspends the script at the start of its top level.
    ///
    /// # Safety
    /// As for [`Machine::begin_top_level`].
    #[inline]
    pub(super) unsafe fn start_top_level(&mut self) -> Result<(), TrapKind> {
        // SAFETY: the caller guarantees that the module is linked.
        unsafe {
            self.machine.begin_top_level()?;
            self.machine.reserve_for_calls()?;
            self.machine.resize_stack_to_reserve();
            self.suspend_top_level();
        }
        Ok(())
    }

    /// # Safety
    /// [`Machine::begin_top_level`] must have just succeeded.
    #[inline(always)]
    pub(super) unsafe fn suspend_top_level(&mut self) {
        // SAFETY: the module is linked, and it has a function 0.
        self.entry_cost = unsafe { self.machine.module.function(0) }.len;
        self.machine.fuel = self.fuel_per_call.unwrap_or(Fuel::new(i64::MAX));
        self.suspended = Some(0);
    }

    /// Begins a call, runs it with its slices lent, and takes its result.
    ///
    /// Every error goes straight to the caller: each `Result` in between would be a copy on the stack.
    ///
    /// # Safety
    /// The host table must point to the VM's state.
    #[inline(always)]
    pub(super) unsafe fn call<'v, P: Arguments, R: FromScript<'v>>(
        &'v mut self,
        callee: impl Callee,
        arguments: P,
    ) -> Result<R, Error> {
        let host = const { &describe_call::<P, R>() };
        let callee = callee.resolve(self.machine.module.image())?;
        // SAFETY: `begin` makes room for the arguments, and dropping the
        // guard, on any path out of here, detaches what was lent. The result has type `R`.
        unsafe {
            if P::ALLOCATES {
                // The stack cannot shrink while the arguments are copied.
                self.machine.release_excess_stack();
            }
            let call @ CheckedCall { exact_types, entry_cost, .. } =
                self.find_call::<P, R>(callee)?;
            self.begin(call);
            let guard = LoanGuard { instance: self, may_lend: host.slot_counts.1 != 0 };
            guard.instance.store_arguments(arguments, exact_types, |slots| slots.lending())?;
            match guard.instance.run_new_call(entry_cost) {
                Exit::Finished => guard.instance.machine.stack.set_idle(),
                exit => guard.instance.conclude_slowly(exit, callee.index)?,
            }
            drop(guard);
            self.take_result(exact_types.skip(host.count_parameters()))
        }
    }

    /// Begins a call, with its arguments copied, and leaves it suspended.
    pub(super) fn start<P: Arguments>(
        &mut self,
        callee: impl Callee,
        arguments: P,
    ) -> Result<(), Error> {
        let callee = callee.resolve(self.machine.module.image())?;
        // SAFETY: `begin` makes room for the arguments.
        unsafe {
            self.machine.release_excess_stack();
            let call @ CheckedCall { exact_types, entry_cost, .. } =
                self.find_call::<P, ()>(callee)?;
            self.begin(call);
            self.store_arguments(arguments, exact_types, |slots| slots)?;
            (self.suspended, self.entry_cost) = (Some(callee.index), entry_cost);
        }
        Ok(())
    }

    /// # Safety
    /// [`begin`](Self::begin) must have just matched the types of `arguments`.
    #[inline(always)]
    unsafe fn store_arguments(
        &mut self,
        arguments: impl Arguments,
        exact_types: ExactTypes,
        adapt: impl for<'m> FnOnce(Slots<'m, 'a>) -> Slots<'m, 'a>,
    ) -> Result<(), Error> {
        let cursor = *self.machine.stack.cursor();
        // SAFETY: `begin` checked that the frame holds the parameters.
        let outcome = unsafe {
            let slots = Slots::new(&mut self.machine, cursor.scalars(), cursor.refs(), exact_types);
            arguments.store_all(&mut adapt(slots))
        };
        outcome.map_err(|kind| {
            self.machine.unwind();
            kind.into()
        })
    }

    /// Checks that `callee` can be called now, in a frame that holds the arguments `P`.
    #[inline(always)]
    fn find_call<'v, P: Arguments, R: FromScript<'v>>(
        &mut self,
        callee: super::Function,
    ) -> Result<CheckedCall, Error> {
        let host = const { &describe_call::<P, R>() };
        if !(self.call_cache.contains(callee, host) && self.machine.stack.is_idle()) {
            if const { describe_call::<P, R>().is_compound() } {
                self.check_call::<true>(callee, host)?;
            } else {
                self.check_call::<false>(callee, host)?;
            }
        }
        // Read from the cache after a miss too, or a hit would copy the entry through the stack.
        Ok(self.call_cache.get(callee))
    }

    /// Puts the cursor at the start of `call`.
    ///
    /// # Safety
    /// [`find_call`](Self::find_call) must have just returned `call`.
    #[inline(always)]
    unsafe fn begin(&mut self, call: CheckedCall) {
        if let Some(fuel) = self.fuel_per_call {
            self.machine.fuel = fuel;
        }
        // SAFETY: no call is in progress, and `check_call` has prepared for this function.
        unsafe { self.machine.begin_call(call.entry) };
    }

    /// Checks that `callee` can be called now with the types of `host`, and caches the call.
    #[cold]
    #[inline(never)]
    fn check_call<const IS_COMPOUND: bool>(
        &mut self,
        callee: super::Function,
        host: &'static HostSignature,
    ) -> Result<(), Error> {
        if self.suspended.is_some() {
            return Err(Error::Busy);
        }
        if !self.machine.stack.is_idle() {
            // A host function panicked.
            self.machine.unwind();
        }
        let (function, exact_types) = self.check_function::<IS_COMPOUND>(callee, host)?;
        self.machine.prepare_call(function)?;
        let entry = self.machine.module.locate_instruction(function.entry as usize);
        let call = CheckedCall { entry, entry_cost: function.len, exact_types };
        self.call_cache.insert(callee, host, call);
        Ok(())
    }

    /// Checks that `callee` has the types of `host`, and room for them. Returns its record, and how
    /// they cross. Only a program with a compound signature links the instance for `IS_COMPOUND`.
    #[inline(always)]
    pub(super) fn check_function<const IS_COMPOUND: bool>(
        &self,
        callee: super::Function,
        host: &HostSignature,
    ) -> Result<(Function, ExactTypes), Error> {
        let module = &self.machine.module;
        if !callee.is_in(module.image()) {
            return Err(Error::OtherImage);
        }
        // SAFETY: the image has this function.
        let function = unsafe { module.function(callee.index as usize) };
        if IS_COMPOUND && let Some(shape) = host.shape {
            return Ok((function, match_callee(module.image(), function, shape)?));
        }
        let fits = host.slot_counts.0 <= function.scalars && host.slot_counts.1 <= function.refs;
        // SAFETY: the verifier checked each function's symbol.
        match match_symbol(unsafe { module.text(function.symbol) }, host.as_slice()) {
            Some(exact_types) if fits => Ok((function, exact_types)),
            _ => Err(build_mismatch_error(
                module.image().symbol(function.symbol),
                host.as_slice(),
                true,
            )),
        }
    }

    /// Checks that a call is suspended, and that its result can be taken as an `R`.
    #[inline]
    pub(super) fn check_result<'v, R: FromScript<'v>>(&self) -> Result<ExactTypes, Error> {
        if const { !matches!(R::TYPE, Type::Opaque) } {
            return self.check_result_type(R::TYPE);
        }
        let (index, image) = (self.suspended.ok_or(Error::Idle)?, self.machine.module.image());
        // SAFETY: only the index of a function is ever suspended.
        let function = unsafe { self.machine.module.function(index as usize) };
        let script = FunctionInfo::new(image, image.symbol(function.symbol));
        match_value(script.name(), script.result(), R::SHAPE)?;
        let fits = index != 0 && R::LAYOUT.fits_result(function);
        if fits { Ok(ExactTypes::NONE) } else { Err(TrapKind::WrongKind.into()) }
    }

    /// As [`check_result`](Self::check_result), for a type that has the letter `result`.
    pub(super) fn check_result_type(&self, result: Type) -> Result<ExactTypes, Error> {
        let index = self.suspended.ok_or(Error::Idle)?;
        if result == Type::Unit {
            return Ok(ExactTypes::NONE);
        }
        // SAFETY: only the index of a function is ever suspended.
        let symbol = self
            .machine
            .module
            .image()
            .symbol(unsafe { self.machine.module.function(index as usize) }.symbol);
        // The top level has no return slot for a result, whatever its symbol says.
        ExactTypes::match_codes(&[symbol.result() as u8], &[result as u8])
            .filter(|_| index != 0)
            .ok_or_else(|| build_mismatch_error(symbol, &[result as u8], false))
    }

    /// Runs the suspended call. `Ok` means that it has finished.
    ///
    /// # Safety
    /// A call must be suspended, and the host table must point to the VM's state.
    pub(super) unsafe fn advance(&mut self) -> Result<(), Error> {
        let function = self.take_suspended();
        // SAFETY: the same contract.
        unsafe {
            let exit = self.run_engine();
            self.conclude_slowly(exit, function)
        }
    }

    /// As [`advance`](Self::advance), for at most `fuel`, in a task that has this `waker`.
    ///
    /// # Safety
    /// As for [`advance`](Self::advance).
    pub(super) unsafe fn poll(&mut self, waker: &Waker, fuel: u64) -> Poll<Result<(), Error>> {
        // SAFETY: the guard is dropped at the end of the block, and a call is in progress.
        let (exit, function) = unsafe {
            let guard = PollGuard::new(self, waker, fuel);
            let function = guard.instance.take_suspended();
            let exit = guard.instance.run_engine();
            (guard.instance.recover(exit), function)
        };
        match exit {
            Exit::Checkpoint if self.machine.fuel.total() >= 0 => waker.wake_by_ref(),
            Exit::Waiting => {}
            exit => return Poll::Ready(self.conclude(exit, function)),
        }
        self.suspended = Some(function);
        Poll::Pending
    }

    /// Takes the fuel that the suspended function needs before it can run, and returns its index.
    #[inline(always)]
    fn take_suspended(&mut self) -> u32 {
        self.machine.fuel.charge(core::mem::take(&mut self.entry_cost) as usize);
        self.machine.prepay();
        self.suspended.take().unwrap_or_default()
    }

    /// Handles the exits after which the script can run on, and returns any other.
    ///
    /// # Safety
    /// As for [`run_engine`](Self::run_engine), which must have just returned `exit`.
    pub(super) unsafe fn recover(&mut self, mut exit: Exit) -> Exit {
        loop {
            #[cfg(feature = "structs")]
            if let Some(reenter) = self.machine.reentry.take() {
                // SAFETY: the engine has just exited for it, and an instance begins with its machine.
                exit = unsafe { reenter(core::ptr::from_mut(self).cast()) };
                continue;
            }
            // An instruction that runs out of memory has no effect. The stack could not move meanwhile.
            if exit != Exit::Trap(TrapKind::OutOfMemory) || !self.machine.release_excess_stack() {
                break;
            }
            // SAFETY: the call is still in progress.
            exit = unsafe { self.run_engine() };
        }
        if exit == Exit::Trap(TrapKind::OutOfFuel) {
            self.machine.prepay();
            return Exit::Checkpoint;
        }
        exit
    }

    /// # Safety
    /// As for [`recover`](Self::recover).
    #[inline(never)]
    pub(super) unsafe fn conclude_slowly(
        &mut self,
        exit: Exit,
        function: u32,
    ) -> Result<(), Error> {
        // SAFETY: the same contract.
        let exit = unsafe { self.recover(exit) };
        self.conclude(exit, function)
    }

    /// Charges `entry_cost` for the call that has just begun, and runs it.
    ///
    /// # Safety
    /// As for [`run_engine`](Self::run_engine).
    #[inline(always)]
    pub(super) unsafe fn run_new_call(&mut self, entry_cost: u32) -> Exit {
        // SAFETY: the same contract, and `try_consume` leaves a slice that is not negative.
        unsafe {
            let is_interpreted =
                cfg_select! { feature = "aot" => self.native_code.is_none(), _ => true };
            if !cfg!(any(compact, tail_calls, feature = "jit"))
                && is_interpreted
                && self.machine.fuel.try_consume(entry_cost)
            {
                return interpreter::run_short_call(&mut self.machine);
            }
            self.machine.fuel.charge(entry_cost as usize);
            self.run_engine()
        }
    }

    /// # Safety
    /// A call must be in progress, and the host table must point to the VM's state.
    #[cfg_attr(tail_calls, inline(always))]
    #[cfg_attr(not(tail_calls), inline(never))]
    pub(super) unsafe fn run_engine(&mut self) -> Exit {
        #[cfg(feature = "aot")]
        if let Some(code) = self.native_code {
            // SAFETY: the same contract.
            return unsafe { (code.run)(&mut self.machine, code.section) };
        }
        #[cfg(feature = "jit")]
        if let Some(executor) = &mut self.executor {
            // SAFETY: the same contract, and the executor only ever runs this machine.
            return unsafe { executor.run(&mut self.machine) };
        }
        // SAFETY: the same contract.
        unsafe { interpreter::run(&mut self.machine) }
    }

    /// Ends or suspends the call of `function`, as `exit` requires.
    ///
    /// Out of line, or the trap that it builds would be on the stack all the while a script runs.
    #[inline(never)]
    fn conclude(&mut self, exit: Exit, function: u32) -> Result<(), Error> {
        let failure = match exit {
            Exit::Finished if function != 0 => {
                self.machine.stack.set_idle();
                return Ok(());
            }
            Exit::Finished => None,
            Exit::Trap(kind) => Some(kind),
            Exit::Checkpoint if self.fuel_per_call.is_some() => Some(TrapKind::OutOfFuel),
            suspension => {
                self.suspended = Some(function);
                let is_waiting = suspension == Exit::Waiting;
                return Err(if is_waiting { Error::Waiting } else { Error::OutOfFuel });
            }
        };
        let outcome =
            failure.map_or(Ok(()), |kind| Err(Error::Trap(self.machine.build_trap(kind))));
        #[cfg(feature = "debugger")]
        if let Err(Error::Trap(trap)) = &outcome {
            self.machine.notify_debugger(crate::vm::machine::Event::Trap(trap));
        }
        self.machine.unwind();
        outcome
    }

    /// # Safety
    /// A function that returns `R` must have just finished, unless `R` is `()`.
    #[inline(always)]
    pub(super) unsafe fn take_result<'v, R: FromScript<'v>>(
        &'v mut self,
        result_type: ExactTypes,
    ) -> Result<R, Error> {
        let cursor = *self.machine.stack.cursor();
        // SAFETY: the call was checked to have room for the result. The instance stays borrowed for
        // `'v`, so its objects need no root.
        unsafe {
            let result =
                R::load(&mut Slots::open_result(&mut self.machine, R::LAYOUT, result_type));
            if const { R::LAYOUT.refs != 0 } {
                *cursor.refs() = None;
            }
            Ok(result?)
        }
    }

    /// Runs `work` for the host, without charging the script for it.
    pub(super) fn run_unmetered<R>(&mut self, work: impl FnOnce(&mut Machine<'a>) -> R) -> R {
        let fuel = core::mem::replace(&mut self.machine.fuel, Fuel::new(i64::MAX));
        let result = work(&mut self.machine);
        self.machine.fuel = fuel;
        result
    }
}

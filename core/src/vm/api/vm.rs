//! A loaded script, and the calls that a host makes on it.

use super::callee::Callee;
use super::instance::Instance;
use super::values::{Arguments, FromScript};
use crate::vm::example::example;
use crate::vm::{Error, Image};
use core::fmt;
use core::marker::PhantomData;

/// A running script: its globals, its objects, and at most one suspended call.
///
/// It borrows its image and its allocator `A`, and gives every byte back when it is dropped. `T` is
/// the [state](super::Builder::state) that its host functions share. It is `Send` when the
/// allocator is `Sync` and the state is `Send`.
///
/// ```
/// use hakmem_core::vm::{Error, Image, Vm};
///
/// let bytes = crowny_compiler::compile("
///     let mut calls = 0;
///     fn sum(n: int) -> int {
///         calls += 1;
///         let mut total = 0;
///         for i in 0..n { total += i; }
///         total
///     }
/// ")?;
/// let mut vm = Vm::builder(Image::new(&bytes)?, &std::alloc::System).load()?;
/// vm.run()?;
/// assert_eq!(vm.call::<i64>("sum", (10,))?, 45);
///
/// vm.set_fuel(100);
/// let mut outcome = vm.call::<i64>("sum", (1000,));
/// while outcome == Err(Error::OutOfFuel) {
///     vm.set_fuel(100);
///     outcome = vm.resume();
/// }
/// assert_eq!(outcome?, 499_500);
/// assert_eq!(vm.global::<i64>("calls")?, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Vm<'a, A, T = ()> {
    pub(crate) instance: Instance<'a>,
    state: T,
    marker: Marker<'a, A, T>,
}

/// Borrows the allocator, and keeps `T` invariant, as the bound functions both read and write it.
pub(super) type Marker<'a, A, T> = PhantomData<(&'a A, fn(T) -> T)>;

// SAFETY: the machine's pointers lead to memory that it alone owns, to the image, which is shared
// and immutable, to closures that are `Send`, to the state, and to the allocator.
unsafe impl<A: Sync, T: Send> Send for Vm<'_, A, T> {}

impl<'a, A, T> Vm<'a, A, T> {
    #[inline]
    pub(super) fn new(instance: Instance<'a>, state: T) -> Self {
        Self { instance, state, marker: PhantomData }
    }

    /// The instance, told where the state is now. Every way to run the script starts here.
    #[inline(always)]
    pub(super) fn enter(&mut self) -> &mut Instance<'a> {
        self.instance.machine.hosts.set_state(&raw mut self.state);
        &mut self.instance
    }

    /// Runs the top level, or the suspended call, discarding its result.
    ///
    #[doc = example!(builder: "let answer = 6 * 7;")]
    /// let mut vm = builder.load()?;
    /// vm.run()?;
    /// assert_eq!(vm.global("answer"), Ok(42));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(&mut self) -> Result<(), Error> {
        self.resume()
    }

    /// Calls a script function.
    ///
    /// A slice of numbers, such as `&[u8]` or `&mut [f64]`, is [lent](super::IntoScript) without
    /// copying. The script cannot resize it, and loses it as this returns, even with the call
    /// suspended: any later use traps.
    ///
    #[doc = example!("fn age(packet: bytes, by: int) -> bool { packet[8] -= by; packet[8] > 0 }")]
    /// let mut packet = [64_u8; 20];
    /// assert_eq!(vm.call("age", (&mut packet, 3)), Ok(true));
    /// assert_eq!(packet[8], 61);
    /// ```
    #[inline]
    pub fn call<'v, R: FromScript<'v>>(
        &'v mut self,
        callee: impl Callee,
        arguments: impl Arguments,
    ) -> Result<R, Error> {
        // SAFETY: `enter` sets the state.
        unsafe { self.enter().call(callee, arguments) }
    }

    /// Prepares a call and leaves it suspended, for [`resume`](Self::resume) or
    /// [`finish`](Self::finish). Every argument is copied.
    ///
    #[doc = example!("fn square(n: int) -> int { n * n }")]
    /// vm.start("square", (7,))?;
    /// assert_eq!(vm.resume(), Ok(49));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn start(&mut self, callee: impl Callee, arguments: impl Arguments) -> Result<(), Error> {
        self.instance.start(callee, arguments)
    }

    /// Goes on with the suspended call.
    ///
    #[doc = example!("fn square(n: int) -> int { n * n }")]
    /// vm.set_fuel(0);
    /// assert_eq!(vm.call::<i64>("square", (7,)), Err(Error::OutOfFuel));
    /// vm.set_fuel(100);
    /// assert_eq!(vm.resume(), Ok(49));
    /// ```
    pub fn resume<'v, R: FromScript<'v>>(&'v mut self) -> Result<R, Error> {
        let result_type = self.instance.check_result::<R>()?;
        // SAFETY: a call is suspended, and `enter` sets the state.
        unsafe { self.enter().advance() }?;
        // SAFETY: the call has just finished, and `check_result` checked the type of its result.
        unsafe { self.instance.take_result(result_type) }
    }

    /// Goes on with the suspended call as a future, which yields to the executor after every
    /// `fuel_per_poll` and whenever a host function waits.
    ///
    /// It still ends with [`Error::OutOfFuel`] when the VM's own fuel is gone. Dropping it leaves
    /// the call suspended.
    ///
    #[doc = example!("fn square(n: int) -> int { n * n }")]
    /// # use std::task::{Context, Poll, Waker};
    /// let task = async {
    ///     vm.start("square", (7,))?;
    ///     vm.finish::<i64>(10_000).await
    /// };
    /// # let mut context = Context::from_waker(Waker::noop());
    /// assert_eq!(std::pin::pin!(task).poll(&mut context), Poll::Ready(Ok(49)));
    /// ```
    pub async fn finish<'v, R: FromScript<'v>>(
        &'v mut self,
        fuel_per_poll: u64,
    ) -> Result<R, Error> {
        let result_type = self.instance.check_result::<R>()?;
        let vm = &mut *self;
        // SAFETY: the call stays suspended until `poll` is ready, and `enter` sets the state.
        core::future::poll_fn(move |task| unsafe { vm.enter().poll(task.waker(), fuel_per_poll) })
            .await?;
        // SAFETY: the call has just finished, and `check_result` checked the type of its result.
        unsafe { self.instance.take_result(result_type) }
    }

    /// Abandons the suspended call, if there is one. What it did to the globals stays.
    ///
    #[doc = example!("fn spin() { loop {} }")]
    /// vm.set_fuel(100);
    /// assert_eq!(vm.call::<()>("spin", ()), Err(Error::OutOfFuel));
    /// vm.cancel();
    /// assert_eq!(vm.run(), Err(Error::Idle));
    /// ```
    pub fn cancel(&mut self) {
        self.instance.suspended = None;
        self.instance.machine.unwind();
    }

    /// Whether the top level or a call is waiting to be resumed.
    ///
    #[doc = example!("fn spin() { loop {} }")]
    /// assert!(!vm.is_suspended());
    /// vm.start("spin", ())?;
    /// assert!(vm.is_suspended());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn is_suspended(&self) -> bool {
        self.instance.suspended.is_some()
    }

    /// What [`Builder::state`](super::Builder::state) was given, as the host functions left it.
    ///
    #[doc = example!(builder: "extern fn beep(); beep(); beep();")]
    /// let mut vm = builder.state(0).bind("beep", |beeps: &mut u32| *beeps += 1).load()?;
    /// vm.run()?;
    /// assert_eq!(*vm.state(), 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn state(&self) -> &T {
        &self.state
    }

    /// The state, to change between calls.
    ///
    #[doc = example!(builder: "extern fn now() -> int; let started = now();")]
    /// let mut vm = builder.state(0).bind("now", |now: &mut u32| *now).load()?;
    /// *vm.state_mut() = 1500;
    /// vm.run()?;
    /// assert_eq!(vm.global("started"), Ok(1500));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn state_mut(&mut self) -> &mut T {
        &mut self.state
    }

    /// Drops the script and keeps its state, say for the next script.
    ///
    #[doc = example!(builder: "print(6 * 7);")]
    /// let print = |log: &mut String, line: &str| log.push_str(line);
    /// let mut vm = builder.state(String::new()).bind("print", print).load()?;
    /// vm.run()?;
    /// assert_eq!(vm.into_state(), "42");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn into_state(self) -> T {
        self.state
    }

    /// The script's image, for [`Trap::backtrace`](crate::vm::Trap::backtrace).
    ///
    #[doc = example!("let answer = 42;")]
    /// assert_eq!(vm.image().as_bytes(), bytes);
    /// ```
    #[inline]
    pub fn image(&self) -> Image<'_> {
        self.instance.machine.module.image()
    }
}

impl<A, T> fmt::Debug for Vm<'_, A, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm")
            .field("fuel", &self.fuel())
            .field("memory_used", &self.memory_used())
            .field("is_suspended", &self.is_suspended())
            .finish_non_exhaustive()
    }
}

//! A JIT's back ends and policy settings.

use super::backend::{Backend, Failure};
use super::example::example;
use crate::activation::Unwinding;
use crate::codegen::fallible::{boxed, push};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

/// The most bytecode instructions in a routine. It bounds the time and memory of compiling one.
pub(super) const MAX_REGION_SIZE: usize = 4096;

/// The back ends and the policy for one VM.
///
/// On a host, `hakmem_std::jit::Engine` makes one that is ready to use. A kernel names its own
/// back end.
///
#[doc = example!()]
/// let jit = Jit::new().tier(Native::new(Pages)).native_stack(2048).max_regions(8);
/// assert_eq!(report_of("for _ in 0..100_000 {}", jit)[0].status, Status::Adopted);
/// ```
#[must_use]
pub struct Jit {
    pub(super) tiers: Vec<Tier>,
    pub(super) hot_at: u64,
    pub(super) max_regions: usize,
    pub(super) max_memory: usize,
    pub(super) max_instructions: usize,
    pub(super) region_size: Option<usize>,
    pub(super) native_stack: usize,
    pub(super) stack_probe: Option<fn() -> usize>,
    pub(super) is_foreground: bool,
    pub(super) is_eager: bool,
    /// Whether its code may run in a VM that has defined fewer globals than the one that was hot.
    pub(super) is_shared: bool,
    pub(super) self_tests: bool,
    pub(super) clock: Option<fn() -> Duration>,
    pub(super) on_failure: fn(&str, &Failure),
    pub(super) unwinding: Option<Unwinding>,
}

pub(super) struct Tier {
    pub(super) backend: Box<dyn Backend>,
    pub(super) is_tested: bool,
    pub(super) has_failed: bool,
}

impl Jit {
    /// A JIT with no back end yet, which does nothing.
    ///
    #[doc = example!()]
    /// assert_eq!(report_of("for _ in 0..100_000 {}", Jit::new()), []);
    /// ```
    pub fn new() -> Self {
        Self {
            tiers: Vec::new(),
            hot_at: 10_000,
            max_regions: 256,
            max_memory: 16 << 20,
            max_instructions: 250_000,
            region_size: None,
            native_stack: 4096,
            stack_probe: None,
            is_foreground: false,
            is_eager: false,
            is_shared: false,
            self_tests: true,
            clock: None,
            on_failure: |_, _| {},
            unwinding: None,
        }
    }

    /// Adds a back end. A region goes to each in turn, once it has run long enough to repay it.
    ///
    #[doc = example!()]
    /// let jit = Jit::new().tier(Native::new(Pages)).tier(Cc::new()).foreground();
    /// let report = report_of("for _ in 0..10_000_000 {}", jit);
    /// assert_eq!([report[0].backend, report[1].backend], [Some("native"), Some("cc")]);
    /// ```
    pub fn tier(mut self, backend: impl Backend + 'static) -> Self {
        // With no memory for a back end, the script does without it.
        let _ = boxed(backend).and_then(|backend| {
            push(&mut self.tiers, Tier { backend, is_tested: false, has_failed: false })
        });
        self
    }

    /// A loop or a function is hot when it has been reached `count` times; by default, 10,000.
    /// A body of hundreds of instructions is hot up to 16 times sooner.
    ///
    #[doc = example!()]
    /// let short = "for _ in 0..9000 {}";
    /// assert_eq!(report_of(short, Engine::Native).len(), 0);
    /// assert_eq!(report_of(short, Engine::Native.jit().hot_at(1000)).len(), 1);
    /// ```
    pub fn hot_at(self, count: u64) -> Self {
        Self { hot_at: count, ..self }
    }

    /// Takes on at most `count` regions; by default, 256.
    ///
    #[doc = example!()]
    /// let two_loops = "for _ in 0..100_000 {} for _ in 0..100_000 {}";
    /// assert_eq!(report_of(two_loops, Engine::Native.jit().max_regions(1)).len(), 1);
    /// ```
    pub fn max_regions(self, count: usize) -> Self {
        Self { max_regions: count, ..self }
    }

    /// Keeps at most `bytes` of tables for the regions; by default, 16 MiB. A region that would exceed
    /// that stays interpreted. Machine code, and the memory of a compilation in progress, are extra.
    ///
    #[doc = example!()]
    /// let report = report_of("for _ in 0..100_000 {}", Engine::Native.jit().max_memory(100));
    /// assert_eq!(report[0].status, Status::Declined("it would exceed `max_memory`"));
    /// ```
    pub fn max_memory(self, bytes: usize) -> Self {
        Self { max_memory: bytes, ..self }
    }

    /// Takes on regions with at most `count` words of bytecode in all, which bounds the time spent
    /// compiling; by default, 250,000. A region that would exceed that stays interpreted.
    ///
    #[doc = example!()]
    /// let report = report_of("for _ in 0..100_000 {}", Engine::Native.jit().max_instructions(0));
    /// assert_eq!(report[0].status, Status::Declined("it would exceed `max_instructions`"));
    /// ```
    pub fn max_instructions(self, count: usize) -> Self {
        Self { max_instructions: count, ..self }
    }

    /// Makes routines of at most this many instructions, so that a test's short script is cut up.
    #[doc(hidden)]
    pub fn region_size(self, instructions: usize) -> Self {
        Self { region_size: Some(instructions.clamp(2, MAX_REGION_SIZE)), ..self }
    }

    /// Lets generated code use `bytes` of the native stack; by default, 4,096. Deeper calls go
    /// through the interpreter, which uses none.
    ///
    #[doc = example!()]
    /// let report = report_of("for i in 0..100_000 { [i]; }", Engine::Native.jit().native_stack(0));
    /// assert_eq!(report[0].status.to_string(), "failed (its frame is too large)");
    /// ```
    pub fn native_stack(self, bytes: usize) -> Self {
        Self { native_stack: bytes, ..self }
    }

    /// Also bounds generated code by `get_free_stack`, which returns the calling thread's unused
    /// stack in bytes. It can only lower the limit of [`native_stack`](Self::native_stack).
    #[doc(hidden)]
    pub fn stack_probe(self, get_free_stack: fn() -> usize) -> Self {
        Self { stack_probe: Some(get_free_stack), ..self }
    }

    /// Compiles each region as soon as it is hot, whatever the cost, and waits for the code.
    ///
    #[doc = example!()]
    /// let short = "for _ in 0..100_000 {}";
    /// assert_eq!(report_of(short, Engine::Cc)[0].status, Status::Waiting);
    /// assert_eq!(report_of(short, Engine::Cc.jit().foreground())[0].status, Status::Adopted);
    /// ```
    pub fn foreground(self) -> Self {
        Self { is_foreground: true, ..self }
    }

    /// Compiles code when it is first reached, in the [`foreground`](Self::foreground). This is
    /// for tests; [`hot_at`](Self::hot_at) may follow it, and then counts exactly.
    ///
    #[doc = example!()]
    /// let report = report_of("for _ in 0..3 {}", Engine::Native.jit().eager());
    /// assert_eq!(report[0].status, Status::Adopted);
    /// ```
    pub fn eager(self) -> Self {
        Self { is_eager: true, hot_at: 1, ..self.foreground() }
    }

    /// Skips the back ends' self-tests, for when they have passed in this process already. Every
    /// region still goes through differential validation.
    #[doc(hidden)]
    pub fn without_self_test(self) -> Self {
        Self { self_tests: false, ..self }
    }

    /// Times compilations for the [`Report`](super::Report) by `now`, whose epoch is arbitrary.
    ///
    #[doc = example!()]
    /// let jit = Jit::from(Native::new(Pages)).clock(|| std::time::UNIX_EPOCH.elapsed().unwrap());
    /// assert!(report_of("for _ in 0..100_000 {}", jit)[0].compile_time.is_some());
    /// ```
    pub fn clock(self, now: fn() -> Duration) -> Self {
        Self { clock: Some(now), ..self }
    }

    /// Calls `notify` with the name and the failure of the last usable back end, should it fail.
    ///
    #[doc = example!()]
    /// static LOG: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    /// let jit = Jit::new().tier(Cc::new().command(["false"])).foreground();
    /// let jit = jit.on_failure(|name, why| _ = LOG.set(format!("{name}: {why}")));
    /// report_of("for _ in 0..100_000 {}", jit);
    /// assert_eq!(LOG.get().unwrap(), "cc: `false` failed: exit status: 1");
    /// ```
    pub fn on_failure(self, notify: fn(&str, &Failure)) -> Self {
        Self { on_failure: notify, ..self }
    }

    /// Lets generated code call host functions, although their panics cannot unwind through it.
    ///
    /// A build with `panic = "abort"` needs no such help. In any other, without it, each host call
    /// is an exit to the interpreter.
    #[doc(hidden)]
    pub fn unwinding(self, unwinding: Unwinding) -> Self {
        Self { unwinding: Some(unwinding), ..self }
    }

    /// Whether it has a back end, and the target can run generated code.
    pub(super) fn can_compile(&self) -> bool {
        cfg!(all(target_pointer_width = "64", target_endian = "little")) && !self.tiers.is_empty()
    }

    pub(super) fn now(&self) -> Duration {
        self.clock.map_or(Duration::ZERO, |now| now())
    }

    /// How many times each entry goes through differential validation.
    pub(super) fn validation_count(&self) -> u8 {
        if self.is_eager { 1 } else { 2 }
    }
}

impl Default for Jit {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Jit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Jit ")?;
        f.debug_list().entries(self.tiers.iter().map(|tier| tier.backend.name())).finish()
    }
}

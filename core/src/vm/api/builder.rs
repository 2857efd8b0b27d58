//! Setting budgets and binding host functions before a script is loaded.

use super::host::{Bound, HostFunction};
use super::instance::Instance;
use super::shape::Shape;
use super::signature::{ExactTypes, build_mismatch_error};
use super::types::{FunctionInfo, match_import};
use super::vm::{Marker, Vm};
use crate::bytecode::{Section, TextOffset};
use crate::vm::example::example;
use crate::vm::fuel::Fuel;
use crate::vm::machine::Machine;
use crate::vm::memory::ALIGN;
use crate::vm::{Error, Image, NameList, TrapKind};
use core::alloc::GlobalAlloc;
use core::marker::PhantomData;
use core::ptr::NonNull;

/// Prepares a [`Vm`]. Whatever goes wrong on the way is reported by [`load`](Self::load).
///
/// ```
/// use hakmem_core::vm::{Image, Vm};
///
/// let bytes = crowny_compiler::compile("extern fn read_adc(channel: int) -> int; print(read_adc(3));")?;
/// let mut lines = Vec::new();
/// let mut vm = Vm::builder(Image::new(&bytes)?, &std::alloc::System)
///     .memory(4096)
///     .depth(16)
///     .bind("read_adc", |channel: u8| 100 * u16::from(channel))
///     .bind("print", |line: &str| lines.push(line.to_owned()))
///     .load()?;
/// vm.run()?;
/// drop(vm);
/// assert_eq!(lines, ["300"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Builder<'a, A, T = ()> {
    pub(crate) instance: Instance<'a>,
    failure: Option<Failure>,
    state: T,
    marker: Marker<'a, A, T>,
}

/// The first thing that went wrong; smaller than an [`Error`], as the builder is moved about.
#[derive(Clone, Copy)]
enum Failure {
    OutOfMemory,
    Mismatch {
        import: TextOffset,
        host: &'static [u8],
    },
    /// Matching again builds the error, with code that only a compound binding links.
    CompoundMismatch {
        import: TextOffset,
        host: &'static Shape,
        match_import: fn(Image<'_>, TextOffset, &'static Shape) -> Result<ExactTypes, Error>,
    },
    #[cfg(feature = "migrate")]
    Migration(crate::vm::ImageError),
}

impl<'a, A: GlobalAlloc> Vm<'a, A> {
    /// Starts to load `image`, which runs in place, with memory from `allocator`.
    ///
    /// ```
    /// # use hakmem_core::vm::{Image, Vm};
    /// let bytes = crowny_compiler::compile("let answer = 6 * 7;")?;
    /// let mut vm = Vm::builder(Image::new(&bytes)?, &std::alloc::System).load()?;
    /// assert_eq!(vm.run(), Ok(()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn builder(image: Image<'a>, allocator: &'a A) -> Builder<'a, A> {
        #[cfg(feature = "migrate")]
        if let Some(upgrade) = image.upgrade() {
            return Builder::migrate(upgrade, allocator);
        }
        Builder::new(image, allocator, |_| Ok(()))
    }

    /// As [`builder`](Self::builder), but the VM keeps a copy of the image, within its budget.
    ///
    /// ```
    /// use hakmem_core::vm::{Image, Vm};
    /// use std::{alloc::System, error::Error};
    ///
    /// fn load(source: &str) -> Result<Vm<'static, System>, Box<dyn Error>> {
    ///     let bytes = crowny_compiler::compile(source)?;
    ///     Ok(Vm::builder_with_copy(Image::new(&bytes)?, &System).load()?)
    /// }
    ///
    /// assert_eq!(load("assert(1 < 2);")?.run(), Ok(()));
    /// # Ok::<(), Box<dyn Error>>(())
    /// ```
    pub fn builder_with_copy(image: Image<'_>, allocator: &'a A) -> Builder<'a, A> {
        #[cfg(feature = "migrate")]
        if let Some(upgrade) = image.upgrade() {
            return Builder::migrate(upgrade, allocator);
        }
        // `image` may be shorter-lived than the builder, so the machine never points to it.
        // SAFETY: `Builder::new` calls this before it allocates the tables.
        Builder::new(Image::EMPTY, allocator, |machine| unsafe { machine.copy_image(image) })
    }
}

impl<'a, A: GlobalAlloc> Builder<'a, A> {
    #[inline]
    fn new(
        image: Image<'a>,
        allocator: &'a A,
        prepare: impl FnOnce(&mut Machine<'a>) -> Result<(), TrapKind>,
    ) -> Self {
        let instance = Instance::new(Machine::new(image, allocator));
        let mut builder = Self { instance, failure: None, state: (), marker: PhantomData };
        let machine = &mut builder.instance.machine;
        if prepare(machine).and_then(|()| machine.allocate_tables()).is_err() {
            builder.failure = Some(Failure::OutOfMemory);
        }
        builder
    }

    /// Starts to load a copy of a version 1 image, in the current format.
    #[cfg(feature = "migrate")]
    #[cold]
    fn migrate(upgrade: crate::bytecode::Upgrade<'_>, allocator: &'a A) -> Self {
        let migrated = super::migration::MigratedImage::new(upgrade, allocator);
        // SAFETY: the instance owns the migrated image, and drops it after the machine.
        let image = migrated.as_ref().map_or(Image::EMPTY, |it| unsafe { it.get_image() });
        let mut builder = Self::new(image, allocator, |_| Ok(()));
        match migrated {
            Ok(migrated) => builder.instance.migrated_image = Some(migrated),
            Err(Error::Image(error)) => builder.failure = Some(Failure::Migration(error)),
            Err(_) => builder.failure = Some(Failure::OutOfMemory),
        }
        builder
    }

    /// Gives the VM a value that its host functions share, such as a board's peripherals or a log.
    ///
    /// A function bound after this may take it as its first parameter, and between calls the host
    /// reaches it through [`Vm::state`]. It need not be `Send`, and is outside the memory budget.
    ///
    #[doc = example!(builder: "extern fn degrees() -> int; extern fn heat(on: bool); heat(degrees() < 20);")]
    /// struct Board { degrees: i16, heater: bool }
    ///
    /// let mut vm = builder
    ///     .state(Board { degrees: 17, heater: false })
    ///     .bind("degrees", |board: &mut Board| board.degrees)
    ///     .bind("heat", |board: &mut Board, on: bool| board.heater = on)
    ///     .load()?;
    /// vm.run()?;
    /// assert!(vm.state().heater);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn state<T>(self, state: T) -> Builder<'a, A, T> {
        let Self { instance, failure, .. } = self;
        Builder { instance, failure, state, marker: PhantomData }
    }
}

impl<'a, A: GlobalAlloc, T> Builder<'a, A, T> {
    /// Lets the VM take at most `bytes` from the allocator, for objects, stacks and tables
    /// together. By default the allocator is the only limit.
    ///
    #[doc = example!(builder: "let buffer = bytes(5000);")]
    /// let outcome = builder.memory(4096).load()?.run();
    /// assert!(matches!(outcome, Err(Error::Trap(trap)) if trap.kind() == TrapKind::OutOfMemory));
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn memory(mut self, bytes: usize) -> Self {
        self.instance.machine.heap.set_limit(bytes);
        self
    }

    /// Gives the top level and each call `fuel` of its own. One that runs out is not suspended: it
    /// ends in a trap of [`TrapKind::OutOfFuel`], which says where, and the next call starts afresh.
    ///
    /// Without this, the VM has one supply, which is unlimited until [`Vm::set_fuel`].
    ///
    #[doc = example!(builder: "fn count(to: int) { let mut n = 1; while n < to { n += 2; } }")]
    /// let mut vm = builder.fuel_per_call(1_000).load()?;
    /// vm.run()?;
    /// let error = vm.call::<()>("count", (1_000_000,)).unwrap_err();
    /// assert_eq!(error.to_string(), "out of fuel in `count`, line 1");
    /// assert_eq!(vm.call("count", (10,)), Ok(()));
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn fuel_per_call(mut self, fuel: u64) -> Self {
        self.instance.fuel_per_call = Some(Fuel::new(self.instance.scale_fuel(fuel)));
        self
    }

    /// Lets calls nest `calls` deep; by default, 1,000. Script calls use no native stack.
    ///
    #[doc = example!(builder: "fn down(n: int) -> int { if n == 0 { 0 } else { down(n - 1) + 1 } } down(100);")]
    /// let outcome = builder.depth(16).load()?.run();
    /// assert!(matches!(outcome, Err(Error::Trap(trap)) if trap.kind() == TrapKind::CallDepth));
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn depth(mut self, calls: u32) -> Self {
        self.instance.machine.stack.set_max_depth(calls);
        self
    }

    /// Seeds the hash of map keys. Keys that collide always cost fuel in proportion; with a secret
    /// seed, nobody can choose them in the first place.
    ///
    #[doc = example!(builder: "let map = {9: 0, 1: 0}; let keys = map.keys();")]
    /// use std::hash::{BuildHasher, RandomState};
    ///
    /// let mut vm = builder.hash_seed(RandomState::new().hash_one(())).load()?;
    /// vm.run()?;
    /// assert_eq!(vm.global("keys"), Ok(&[9_i64, 1][..])); // in the same order, whatever the seed
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn hash_seed(mut self, seed: u64) -> Self {
        self.instance.machine.heap.set_hash_seed(seed);
        self
    }

    /// Makes marking and the growth of maps, arrays and the stack incremental, to bound pauses.
    ///
    /// An allocation then runs at most one step of the collector, which marks `size` objects and
    /// references, or frees an eighth as many objects. With 0, the default, marking takes one pause
    /// and less time in all. With a JIT, only maps are incremental. Needs the `incremental` feature.
    ///
    #[doc = example!(builder: "let mut text = \"\"; for n in 0..1000 { text = f\"{n}\"; }")]
    /// let mut vm = builder.memory(4096).collection_step(64).load()?;
    /// vm.run()?;
    /// assert_eq!(vm.global("text"), Ok("999"));
    /// # Ok::<(), Error>(())
    /// ```
    #[cfg(feature = "incremental")]
    #[inline]
    pub fn collection_step(mut self, size: u16) -> Self {
        let machine = &mut self.instance.machine;
        // SAFETY: the interpreter has the write barrier, and `load` resets the size for a JIT.
        unsafe { machine.heap.set_step_size(size.into()) };
        machine.incremental = (size != 0).then_some(crate::vm::machine::IncrementalHooks::ALL);
        self
    }

    /// Collects before every allocation. This is very slow, and is for testing the VM.
    #[doc(hidden)]
    pub fn collect_always(mut self, always: bool) -> Self {
        self.instance.machine.heap.set_collects_always(always);
        self
    }

    /// Binds `function` to the script's `extern fn` of this name, if it has one.
    ///
    /// `print` is bound like any other, to a function that takes each line as a `&str`. What a
    /// closure captures must be `Send`; what several need belongs in the [`state`](Builder::state).
    ///
    #[doc = example!(builder: r#"extern fn shout(text: str) -> str; let loud = shout("hey");"#)]
    /// let mut vm = builder.bind("shout", |text: &str| text.to_uppercase()).load()?;
    /// vm.run()?;
    /// assert_eq!(vm.global("loud"), Ok("HEY"));
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn bind<F: HostFunction<S, T> + 'a, S: 'a>(mut self, name: &str, function: F) -> Self
    where
        T: 'a,
    {
        const { assert!(align_of::<F>() <= ALIGN, "box what the closure captures") };
        let size = size_of::<Bound<F, S, T>>();
        let binding = match const { F::SIGNATURE.shape } {
            None => self.allocate_binding(name, F::SIGNATURE.as_slice(), size),
            Some(shape) => self.allocate_compound_binding(name, shape, size),
        };
        if let Some((index, block, exact_types)) = binding {
            let block = block.cast::<Bound<F, S, T>>();
            // SAFETY: `block` has the closure's size and alignment, and import `index` is unbound
            // and has its signature.
            unsafe {
                block.write(Bound { function, exact_types, marker: PhantomData });
                self.instance.machine.hosts.replace(index, Some(block));
            }
        }
        self
    }

    /// Unbinds the import called `name`, and returns its index, a block of `size` bytes, and how
    /// `host` matches it.
    pub(super) fn allocate_binding(
        &mut self,
        name: &str,
        host: &'static [u8],
        size: usize,
    ) -> Option<(usize, NonNull<u8>, ExactTypes)> {
        self.replace_import(name, size, |image, import| {
            ExactTypes::match_codes(image.symbol(import).signature, host)
                .ok_or(Failure::Mismatch { import, host })
        })
    }

    /// As [`allocate_binding`](Self::allocate_binding), for a function type that has no letters.
    fn allocate_compound_binding(
        &mut self,
        name: &str,
        host: &'static Shape,
        size: usize,
    ) -> Option<(usize, NonNull<u8>, ExactTypes)> {
        self.replace_import(name, size, |image, import| {
            match_import(image, import, host).map_err(|_| Failure::CompoundMismatch {
                import,
                host,
                match_import,
            })
        })
    }

    #[inline(always)]
    fn replace_import(
        &mut self,
        name: &str,
        size: usize,
        match_types: impl FnOnce(Image<'_>, TextOffset) -> Result<ExactTypes, Failure>,
    ) -> Option<(usize, NonNull<u8>, ExactTypes)> {
        if self.failure.is_some() {
            return None;
        }
        let machine = &mut self.instance.machine;
        let image = machine.module.image();
        let index = image.find(Section::Imports, name)?;
        let outcome = match_types(image, image.record(Section::Imports, index)?);
        let exact_types = outcome.map_err(|failure| self.failure = Some(failure)).ok()?;
        // SAFETY: the table has a slot for each import, and `load` refuses an unbound one.
        unsafe { machine.unbind(index as usize) };
        let Ok(block) = machine.allocate_zeroed(1, size) else {
            self.failure = Some(Failure::OutOfMemory);
            return None;
        };
        Some((index as usize, NonNull::new(block.start())?, exact_types))
    }

    /// The script's imports that are not bound yet.
    ///
    #[doc = example!(builder: "extern fn beep(); extern fn wait(ms: u32); beep(); wait(5);")]
    /// let builder = builder.bind("beep", || {});
    /// assert!(builder.unbound_imports().map(|it| it.to_string()).eq(["fn wait(u32)"]));
    /// ```
    pub fn unbound_imports(&self) -> impl Iterator<Item = FunctionInfo<'_>> {
        let Machine { module, hosts, .. } = &self.instance.machine;
        let imports = module.image().imports().zip(hosts.slots());
        imports.filter_map(|(import, function)| function.is_none().then_some(import))
    }

    /// Checks that every host function is bound as the script declares it.
    ///
    /// The VM is suspended at the start of the top level: [`run`](Vm::run) it next.
    ///
    #[doc = example!(builder: "extern fn beep(); beep();")]
    /// assert_eq!(builder.load().unwrap_err().to_string(), "the host binds no function `beep`");
    /// ```
    #[inline]
    pub fn load(mut self) -> Result<Vm<'a, A, T>, Error> {
        #[cfg(feature = "migrate")]
        extend_budget(&mut self.instance, |it| finish_loading(it, self.failure))?;
        #[cfg(not(feature = "migrate"))]
        finish_loading(&mut self.instance, self.failure)?;
        Ok(Vm::new(self.instance, self.state))
    }
}

fn finish_loading(instance: &mut Instance<'_>, failure: Option<Failure>) -> Result<(), Error> {
    let machine = &mut instance.machine;
    match failure {
        Some(Failure::OutOfMemory) => return Err(TrapKind::OutOfMemory.into()),
        Some(Failure::Mismatch { import, host }) => {
            return Err(build_mismatch_error(machine.module.image().symbol(import), host, true));
        }
        Some(Failure::CompoundMismatch { import, host, match_import }) => {
            return match_import(machine.module.image(), import, host).map(drop);
        }
        #[cfg(feature = "migrate")]
        Some(Failure::Migration(error)) => return Err(error.into()),
        None => {}
    }
    let image = machine.module.image();
    let mut unbound = NameList::default();
    for (index, function) in machine.hosts.slots().iter().enumerate() {
        if function.is_none() {
            let import = image.record(Section::Imports, index as u32).unwrap_or_default();
            unbound.push(image.symbol(import).name);
        }
    }
    if !unbound.is_empty() {
        return Err(Error::Unbound(unbound));
    }
    if machine.heap.used() > machine.heap.limit() {
        return Err(TrapKind::OutOfMemory.into());
    }
    #[cfg(tail_calls)]
    // SAFETY: the tables are allocated, and a VM is loaded once.
    unsafe {
        crate::vm::interpreter::translate(machine)
    };
    // Generated code does not keep the frames up to date.
    #[cfg(all(feature = "debugger", feature = "jit"))]
    instance.executor.take_if(|_| machine.debugger.is_some());
    #[cfg(all(feature = "debugger", feature = "aot"))]
    instance.native_code.take_if(|_| machine.debugger.is_some());
    #[cfg(feature = "jit")]
    if instance.executor.is_some() {
        // SAFETY: a step size of 0 needs no write barrier, which generated code lacks.
        unsafe { machine.heap.set_step_size(0) };
    }
    machine.heap.reset_threshold();
    // SAFETY: the tables are allocated, and every import is bound.
    Ok(unsafe { instance.start_top_level() }?)
}

/// Runs `load`. For a migrated image, adds what `load` reserves to the memory budget, because the
/// VM that the budget was chosen for reserved nothing.
#[cfg(feature = "migrate")]
#[inline]
fn extend_budget<'a>(
    instance: &mut Instance<'a>,
    load: impl FnOnce(&mut Instance<'a>) -> Result<(), Error>,
) -> Result<(), Error> {
    let Some(image) = &instance.migrated_image else { return load(instance) };
    let max_extension = image.compute_max_extension();
    let budget = instance.machine.heap.limit();
    instance.machine.heap.set_limit(budget.saturating_add(max_extension));
    load(instance)?;
    let extension = instance.machine.compute_reserved_size().min(max_extension);
    let Machine { heap, stack, .. } = &mut instance.machine;
    heap.set_limit(budget.saturating_add(extension));
    if cfg!(tail_calls) && heap.used() > heap.limit() {
        // SAFETY: the threaded code is a cache in a block of this heap, and is not running.
        unsafe { heap.free(stack.take_threaded_code()) };
    }
    heap.reset_threshold();
    if heap.used() <= heap.limit() { Ok(()) } else { Err(TrapKind::OutOfMemory.into()) }
}

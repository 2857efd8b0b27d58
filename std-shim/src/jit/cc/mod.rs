//! The `cc` back end: a region becomes C, then a shared library, which is loaded.

mod build;
mod build_directory;
mod stack_usage;

use super::example::example;
use build::{Build, Config, HAS_SPARE_CORE};
use hakmem_core::codegen::c::{Linkage, Source};
use hakmem_core::codegen::ir::{Region, Routine, Step};
use hakmem_core::codegen::target::Target;
use hakmem_core::jit::abi::EntryFn;
use hakmem_core::jit::{Backend, Code, Failure};
use libloading::Library;
use std::ffi::OsString;
use std::path::PathBuf;

use std::env;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Poll, ready};
use std::time::{Duration, Instant};

/// Starting the compiler takes about as long as compiling this many instructions.
const START_UP_INSTRUCTIONS: u32 = 25;

/// What an instruction takes to compile, in microseconds: a guess, until it has been measured.
static MICROSECONDS_PER_INSTRUCTION: AtomicU32 = AtomicU32::new(700);

/// With a core to spare, a compilation costs the script no more than about this part of its time.
const BACKGROUND_SHARE: u32 = 4;

/// Starting the compiler and killing it at exit hold the script up by a twentieth of this.
const MIN_COST: Duration = Duration::from_millis(30);

/// The lowering has done most of what `-O2` would add, which takes half as long again. It pays
/// only where the time goes into calls: in recursion without a loop.
fn select_optimisation(region: &Region) -> &'static str {
    let is_all_calls = |(index, it): (usize, &Routine)| {
        let is_recursion =
            |step: &Step| matches!(*step, Step::Call { routine, .. } if routine == index);
        it.steps.iter().any(is_recursion)
            && !it.steps.iter().any(|step| matches!(step, Step::BackEdge { .. }))
    };
    if region.routines.iter().enumerate().any(is_all_calls) { "-O2" } else { "-O1" }
}

/// The back end that runs a C compiler: gcc, clang, or another that takes their options.
///
/// Pass it to `Builder::jit`, or make a `Jit` of it to adjust.
///
#[doc = example!()]
/// // `auto`, with a compiler of our choosing.
/// let jit = Engine::Native.jit().tier(Cc::new().command(["clang"]));
/// assert_eq!(status(jit), "adopted");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Cc {
    config: Config,
    creation_time: Instant,
}

impl Cc {
    /// Runs `CC`, split at white space, or else `cc`.
    ///
    #[doc = example!()]
    /// assert_eq!(status(Jit::from(Cc::new()).foreground()), "adopted");
    /// ```
    pub fn new() -> Self {
        let command = env::var("CC").unwrap_or_default();
        let command = command.split_whitespace().map(OsString::from).collect();
        let config =
            Config { command, parent_directory: env::temp_dir(), timeout: Duration::from_secs(20) };
        Self { config, creation_time: Instant::now() }
    }

    /// Runs this program, with these first arguments.
    ///
    #[doc = example!()]
    /// let cc = Cc::new().command(["cc", "-g"]);
    /// assert_eq!(status(Jit::from(cc).foreground()), "adopted");
    /// ```
    pub fn command(mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.config.command = words.into_iter().map(Into::into).collect();
        self
    }

    /// Creates its private build directories in `folder`; by default, the temporary directory.
    ///
    #[doc = example!()]
    /// let cc = Cc::new().folder("/no/such/folder");
    /// assert!(status(Jit::from(cc).foreground()).contains("cannot use /no/such/folder"));
    /// ```
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.config.parent_directory = folder.into();
        self
    }

    /// Gives up on a compiler that takes longer than `timeout`; by default, 20 seconds.
    ///
    #[doc = example!()]
    /// let cc = Cc::new().command(["sh", "-c", "sleep 60"]);
    /// let cc = cc.timeout(std::time::Duration::from_millis(10));
    /// assert!(status(Jit::from(cc).foreground()).contains("has not finished in 10ms"));
    /// ```
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.config.timeout = timeout;
        self
    }
}

impl Default for Cc {
    fn default() -> Self {
        Self::new()
    }
}

// SAFETY: `Source` writes each step as C of the same meaning, with no undefined behaviour, and the
// library is loaded from a directory that no other user can reach.
unsafe impl Backend for Cc {
    fn name(&self) -> &'static str {
        "cc"
    }

    fn is_repaid(&self, saving: Duration, instructions: usize) -> bool {
        // The saving is estimated from fuel, which can run ahead of the clock. Counting the cores
        // reads several files, so it comes last.
        saving >= MIN_COST && self.creation_time.elapsed() >= MIN_COST && {
            let each = Duration::from_micros(MICROSECONDS_PER_INSTRUCTION.load(Relaxed).into());
            let share = if *HAS_SPARE_CORE { BACKGROUND_SHARE } else { 1 };
            saving >= each * (START_UP_INSTRUCTIONS + instructions as u32) / share
        }
    }

    fn compile(&mut self, region: &Region, target: &Target) -> Result<Box<dyn Code>, Failure> {
        let source = Source { region, target, linkage: Linkage::Library };
        let build = Build::start(&self.config, &source.to_string(), select_optimisation(region))?;
        Ok(Box::new(Compiled {
            build: Some(build),
            start: Instant::now(),
            instructions: region.instructions as u32,
            entry_count: region.entries.len(),
            import_addresses: source
                .list_imports()
                .into_iter()
                .map(target.resolve_symbol)
                .collect(),
            frame_size: 0,
            entries: Vec::new(),
            library: None,
        }))
    }
}

struct Compiled {
    /// Until the library is loaded.
    build: Option<Build>,
    start: Instant,
    instructions: u32,
    entry_count: usize,
    import_addresses: Vec<u64>,
    /// Known once the library is loaded.
    frame_size: usize,
    entries: Vec<EntryFn>,
    library: Option<Library>,
}

impl Compiled {
    fn load(&mut self, path: PathBuf) -> Result<(), libloading::Error> {
        // SAFETY: the library was made from our own C, which has no initialisers.
        let library = self.library.insert(unsafe { Library::new(path) }?);
        // SAFETY: `Source` defines the function with this type. It reads one address for each import.
        unsafe {
            let bind_imports = library.get::<unsafe extern "C" fn(*const u64)>(b"bind_imports")?;
            bind_imports(self.import_addresses.as_ptr());
        }
        for index in 0..self.entry_count {
            // SAFETY: `Source` defines the function with this type, and the library is kept with it.
            self.entries.push(*unsafe { library.get(format!("entry{index}").as_bytes()) }?);
        }
        Ok(())
    }
}

impl Code for Compiled {
    fn poll(&mut self, wait: bool) -> Poll<Result<(), Failure>> {
        let Some(build) = &mut self.build else { return Poll::Ready(Ok(())) };
        let path = ready!(build.poll(wait))?;
        let frame_size = build.read_frame_size();
        let loaded = self.load(path);
        self.build = None;

        // The VM may have been idle since the compiler finished, so one measurement only doubles it.
        let each = self.start.elapsed() / (START_UP_INSTRUCTIONS + self.instructions);
        let ceiling = MICROSECONDS_PER_INSTRUCTION.load(Relaxed).saturating_mul(2);
        MICROSECONDS_PER_INSTRUCTION
            .store(each.as_micros().clamp(1, ceiling.into()) as u32, Relaxed);
        loaded.map_err(|error| build::failure("cannot load the compiled code", error))?;
        self.frame_size = frame_size?;
        Poll::Ready(Ok(()))
    }

    fn entry(&self, index: usize) -> EntryFn {
        self.entries[index]
    }

    fn frame_size(&self) -> usize {
        self.frame_size
    }
}

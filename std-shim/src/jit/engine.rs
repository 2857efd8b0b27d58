//! The choice of engine, and the JIT that goes with it.

use super::cc::Cc;
use super::example::example;
use hakmem_core::jit::{Jit, Unwinding};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Instant;
use std::{env, fmt};

/// The most native stack that generated code may use. A thread with little free stack lowers it.
const NATIVE_STACK: usize = 96 << 10;

/// How scripts are run. Pass it to `Builder::jit`, or adjust [`jit`](Self::jit) first.
///
#[doc = example!()]
/// assert_eq!("native".parse(), Ok(Engine::Native));
/// assert_eq!(status(Engine::Native.into()), "adopted");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The interpreter alone.
    #[default]
    Off,
    /// Hot regions go through the C compiler, in the background.
    Cc,
    /// Hot regions are compiled in the process, in microseconds. On x86-64 and AArch64 only.
    Native,
    /// `Native` first, and `Cc` for what stays hot, if there is a C compiler.
    Auto,
}

impl Engine {
    /// The engine that `CROWNY_JIT` names, or `Off`. A bad value gets one line on stderr.
    ///
    #[doc = example!()]
    /// let is_set = std::env::var_os("CROWNY_JIT").is_some();
    /// assert!(is_set || Engine::from_env() == Engine::Off);
    /// ```
    pub fn from_env() -> Self {
        static CHOSEN: LazyLock<Engine> = LazyLock::new(|| {
            let value = env::var_os("CROWNY_JIT").filter(|value| !value.is_empty());
            value.map_or(Engine::Off, |value| {
                let engine = value.to_string_lossy().parse();
                engine
                    .inspect_err(|why| warn(format_args!("CROWNY_JIT={value:?} is ignored: {why}")))
                    .unwrap_or_default()
            })
        });
        *CHOSEN
    }

    /// The JIT for this engine. If its back ends all fail, it writes one line on stderr, and the
    /// script goes on interpreted.
    ///
    #[doc = example!()]
    /// assert_eq!(status(Engine::Cc.jit().foreground()), "adopted");
    /// ```
    pub fn jit(self) -> Jit {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        let jit = Jit::new()
            .native_stack(NATIVE_STACK)
            .stack_probe(super::stack::get_free_stack)
            .clock(|| START.elapsed())
            .on_failure(|name, why| warn(format_args!("the {name} JIT is off: {why}")))
            .unwinding(Unwinding {
                catch: |call| panic::catch_unwind(AssertUnwindSafe(call)),
                resume: panic::resume_unwind,
            });
        match self {
            Self::Off => jit,
            Self::Cc => jit.tier(Cc::new()),
            Self::Native => with_native(jit),
            Self::Auto => with_native(jit).tier(Cc::new()),
        }
    }
}

fn with_native(jit: Jit) -> Jit {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    let jit = jit.tier(hakmem_core::jit::native::Native::new(super::pages::Pages));
    jit
}

fn warn(line: fmt::Arguments<'_>) {
    // A closed stderr is no reason to stop the script.
    let _ = writeln!(io::stderr(), "crowny: {line}");
}

impl From<Engine> for Jit {
    fn from(engine: Engine) -> Self {
        engine.jit()
    }
}

/// As [`Engine::Cc`], with this compiler.
impl From<Cc> for Jit {
    fn from(backend: Cc) -> Self {
        Engine::Off.jit().tier(backend)
    }
}

impl FromStr for Engine {
    type Err = UnknownEngine;

    fn from_str(word: &str) -> Result<Self, UnknownEngine> {
        match word {
            "off" | "0" => Ok(Self::Off),
            "cc" => Ok(Self::Cc),
            "native" => Ok(Self::Native),
            "auto" | "1" => Ok(Self::Auto),
            _ => Err(UnknownEngine),
        }
    }
}

/// A word that names no [`Engine`].
///
#[doc = example!()]
/// assert_eq!("fast".parse::<Engine>(), Err(UnknownEngine));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownEngine;

impl fmt::Display for UnknownEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an engine is off (or 0), cc, native or auto (or 1)")
    }
}

impl std::error::Error for UnknownEngine {}

//! What became of each hot region.

use super::Failure;
use super::example::example;
use crate::codegen::fallible::{NoMemory, string};
use alloc::borrow::Cow;
use alloc::string::String;
use core::fmt;
use core::time::Duration;

/// One hot region, and what one back end made of it. It displays as a line of `--jit-report`.
///
/// A region that has moved to a later back end has a report for each. So has each piece of a
/// loop or function that was too large for one region.
///
#[doc = example!()]
/// let region = &report_of("let n = 100_000;\nfor _ in 0..n {}", Engine::Native)[0];
/// assert_eq!((region.is_loop, region.line, region.backend), (true, Some(2), Some("native")));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The function in which the hot spot is.
    pub function: String,
    /// The hot spot's line, unless the image is stripped.
    pub line: Option<u32>,
    /// Whether the hot spot is a loop. Otherwise it is the function's start.
    pub is_loop: bool,
    /// About how often the loop went round, or the function was called, in the interpreter.
    pub count: u64,
    /// How many bytecode instructions were compiled, or would be.
    pub instructions: usize,
    /// The back end that was asked, if one has been.
    pub backend: Option<&'static str>,
    /// How far the region got.
    pub status: Status,
    /// From bytecode to loaded code, if the JIT has a [clock](super::Jit::clock).
    pub compile_time: Option<Duration>,
    /// How often the interpreter handed over to the code.
    pub entries: u64,
}

/// How far a region got.
///
#[doc = example!()]
/// let status = &report_of("for _ in 0..100_000 {}", Engine::Cc)[0].status;
/// assert_eq!(*status, Status::Waiting);
/// assert_eq!(status.to_string(), "not compiled (too short a run to repay it)");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not run long enough to repay a compilation.
    Waiting,
    /// The JIT does not take it on, for this reason.
    Declined(&'static str),
    /// The back end is still at work.
    Compiling,
    /// The back end made no code.
    Failed(Failure),
    /// The script has not come back to it since its code was loaded.
    Untried,
    /// Its code has passed validation, and is in use.
    Adopted,
    /// Its code disagreed with the interpreter, and was thrown away.
    Bailed(Mismatch),
}

impl Status {
    pub(super) fn try_clone(&self) -> Result<Self, NoMemory> {
        Ok(Self::Failed(match self {
            Self::Failed(Failure::Region(Cow::Owned(it))) => Failure::Region(string(it)?.into()),
            Self::Failed(Failure::Backend(Cow::Owned(it))) => Failure::Backend(string(it)?.into()),
            _ => return Ok(self.clone()),
        }))
    }
}

/// What differential validation found different.
///
#[doc = example!()]
/// let status = Status::Bailed(Mismatch::Slots);
/// assert_eq!(status.to_string(), "bailed (its slots differed from the interpreter's)");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The position, the fuel or a trap.
    Path,
    /// The stores into objects.
    Stores,
    /// A local or a global.
    Slots,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Path => "its position or fuel differed from the interpreter's",
            Self::Stores => "its stores differed from the interpreter's",
            Self::Slots => "its slots differed from the interpreter's",
        })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("not compiled (too short a run to repay it)"),
            Self::Declined(reason) => write!(f, "not compiled ({reason})"),
            Self::Compiling => f.write_str("still compiling"),
            Self::Failed(failure) => write!(f, "failed ({failure})"),
            Self::Untried => f.write_str("compiled, but not reached again"),
            Self::Adopted => f.write_str("adopted"),
            Self::Bailed(mismatch) => write!(f, "bailed ({mismatch})"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_loop { "loop in" } else { "calls of" };
        match &*self.function {
            "" => write!(f, "{kind} the top level")?,
            function => write!(f, "{kind} `{function}`")?,
        }
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}", self.status)?;
        if let Some(backend) = self.backend {
            write!(f, "; {backend}")?;
        }
        write!(f, "; {} instructions", self.instructions)?;
        if let Some(time) = self.compile_time {
            write!(f, "; compiled in {} us", time.as_micros())?;
        }
        write!(f, "; {} entries", self.entries)
    }
}

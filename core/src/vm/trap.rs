//! Traps and their backtraces.

use super::example::example;
use super::name::{MAX_NAME_LEN, decode_prefix};
use crate::bytecode::{Image, LIBRARY_PREFIX};
use core::fmt;

/// What a script did wrong.
///
#[doc = example!("fn square(n: int) -> int { n * n }")]
/// let Err(Error::Trap(trap)) = vm.call::<i64>("square", (i64::MAX,)) else { panic!() };
/// assert_eq!(trap.kind(), TrapKind::Overflow);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
// As wide as a pointer, it shares a register with one, so results need no memory. That saves
// kilobytes of flash.
#[cfg_attr(target_pointer_width = "32", repr(u32))]
pub enum TrapKind {
    /// A result does not fit an `int`.
    Overflow,
    /// An `int` was divided by zero.
    DivisionByZero,
    /// A shift count is negative, or not below the width of the shifted type.
    ShiftCount,
    /// An index or a range is outside its string, bytes or array.
    Index,
    /// A value does not fit where it is going, or a length or an exponent is negative.
    Range,
    /// A map does not have a key.
    MissingKey,
    /// `assert` was given `false`.
    Assertion,
    /// `none` was used as an object.
    None,
    /// `pop` found nothing.
    Empty,
    /// A string is not the number that it was parsed as.
    Parse,
    /// Bytes are not UTF-8, or a slice would split a character.
    Utf8,
    /// A global was used before its `let` had run.
    UndefinedGlobal,
    /// Calls went deeper than the host allows.
    CallDepth,
    /// The memory budget or the allocator is exhausted, even after a collection.
    OutOfMemory,
    /// A lent buffer was used after the VM had returned to the host.
    StaleBuffer,
    /// A lent buffer was resized, or a read-only one was written.
    LentBuffer,
    /// A host function that changes an argument was given the same object twice.
    Aliased,
    /// A host function returned an error.
    Host,
    /// An object is not of the kind that an instruction needs. The compiler never causes this.
    WrongKind,
    /// A call spent all of its [`fuel_per_call`](super::Builder::fuel_per_call).
    OutOfFuel,
    /// A constant array was changed.
    ReadOnly,
    /// An indirect call named no function, or one with another signature.
    IndirectCall,
    /// An access was outside the linear memory of a WebAssembly guest.
    MemoryAccess,
    /// A WebAssembly guest executed `unreachable`, as it does to panic or abort.
    Unreachable,
    /// The script called `panic`, or a method such as `expect` that does.
    Panic,
    /// A key was inserted into or removed from a map during a `for` over it.
    MapModified,
    /// The host used a handle with another VM than the one that it came from.
    ForeignHandle,
}

impl TrapKind {
    /// A few words that describe it.
    ///
    /// ```
    /// assert_eq!(hakmem_core::vm::TrapKind::Index.as_str(), "index out of range");
    /// ```
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Overflow => "integer overflow",
            Self::DivisionByZero => "division by zero",
            Self::ShiftCount => "shift count out of range",
            Self::Index => "index out of range",
            Self::Range => "value out of range",
            Self::ReadOnly => "write to a constant",
            Self::MissingKey => "missing key",
            Self::Assertion => "assertion failed",
            Self::None => "use of none",
            Self::Empty => "pop from an empty array",
            Self::Parse => "not a number",
            Self::Utf8 => "not valid UTF-8",
            Self::UndefinedGlobal => "global used before its let",
            Self::CallDepth => "call depth exceeded",
            Self::OutOfMemory => "out of memory",
            Self::StaleBuffer => "lent buffer used after its call",
            Self::LentBuffer => "lent buffer cannot be changed so",
            Self::Aliased => "one object passed twice to a host function that changes it",
            Self::Host => "host function failed",
            Self::WrongKind => "object of the wrong kind",
            Self::IndirectCall => "invalid indirect call",
            Self::MemoryAccess => "memory access out of bounds",
            Self::Unreachable => "unreachable executed",
            Self::ForeignHandle => "handle of another VM",
            Self::OutOfFuel => "out of fuel",
            Self::Panic => "panic",
            Self::MapModified => "map changed during iteration",
        }
    }
}

impl fmt::Display for TrapKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The error of a host function.
#[cfg(feature = "alloc")]
pub(crate) type Message = alloc::borrow::Cow<'static, str>;
#[cfg(not(feature = "alloc"))]
pub(crate) type Message = &'static str;

/// The bytes of text that a [`Trap`] holds inline: as many as keep an `Error` under 128 bytes.
const INLINE_CAPACITY: usize = match usize::BITS {
    _ if cfg!(any(feature = "alloc", not(feature = "strings"))) => MAX_NAME_LEN,
    64 => MAX_NAME_LEN + 8,
    _ => MAX_NAME_LEN + 16,
};

/// The most bytes of a script's message that are copied out of its memory budget.
#[cfg(feature = "alloc")]
const MAX_MESSAGE_LEN: usize = 4096;

/// A script's failure: its kind, where it happened, and the calls that led there.
///
#[doc = example!("fn share(n: int) -> int { 100 / n }")]
/// let Err(Error::Trap(trap)) = vm.call::<i64>("share", (0,)) else { panic!() };
/// assert_eq!(trap.to_string(), "division by zero in `share`, line 1");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    kind: TrapKind,
    message: Option<Message>,
    /// The function's name, and then the script's message if there is no allocator for it.
    inline_text: heapless::Vec<u8, INLINE_CAPACITY, u8>,
    name_len: u8,
    /// 0 if it is not known.
    line: u32,
    /// The trapping instruction, then the call in each caller.
    instruction_indexes: heapless::Vec<u32, 8, u8>,
    omitted_count: u32,
}

impl Trap {
    pub(super) fn new(kind: TrapKind) -> Self {
        let (inline_text, instruction_indexes) = Default::default();
        Self {
            kind,
            message: None,
            inline_text,
            name_len: 0,
            line: 0,
            instruction_indexes,
            omitted_count: 0,
        }
    }

    #[inline(always)]
    pub(super) fn set_message(&mut self, message: Option<Message>) {
        self.message = message;
    }

    /// Appends to the script's message, as far as it fits. It must follow the frames.
    pub(super) fn append_message(&mut self, text: &str) {
        cfg_select! {
            feature = "alloc" => {
                let message = self.message.get_or_insert_default().to_mut();
                let len = text.floor_char_boundary(MAX_MESSAGE_LEN.saturating_sub(message.len()));
                if message.try_reserve(len).is_ok() {
                    message.push_str(text.get(..len).unwrap_or_default());
                }
            }
            _ => self.append_inline(text.as_bytes(), INLINE_CAPACITY),
        }
    }

    /// Appends as many of `bytes` as keep the inline text within `max_len`.
    fn append_inline(&mut self, bytes: &[u8], max_len: usize) {
        let fitting = bytes.get(..max_len.saturating_sub(self.inline_text.len()));
        let _ = self.inline_text.extend_from_slice(fitting.unwrap_or(bytes));
    }

    /// The function's name, and the script's message if it is inline.
    fn split_inline_text(&self) -> [&str; 2] {
        let parts = self.inline_text.split_at_checked(self.name_len.into()).unwrap_or_default();
        [parts.0, parts.1].map(decode_prefix)
    }

    /// Appends the next outer frame to the backtrace, or counts it as omitted. The first frame
    /// outside the library is the trap's location.
    #[inline(always)]
    pub(super) fn push_frame(&mut self, image: Image<'_>, instruction_index: u32) {
        if self.instruction_indexes.is_full() {
            self.omitted_count += 1;
        } else if let Some(frame) = image.script_frames_at(instruction_index).next() {
            if self.instruction_indexes.is_empty() {
                self.append_inline(frame.function.as_bytes(), MAX_NAME_LEN);
                (self.name_len, self.line) =
                    (self.inline_text.len() as u8, frame.line.unwrap_or(0));
            }
            let _ = self.instruction_indexes.push(instruction_index);
        }
    }

    /// What went wrong.
    ///
    #[doc = example!("fn share(n: int) -> int { 100 / n }")]
    /// let Err(Error::Trap(trap)) = vm.call::<i64>("share", (0,)) else { panic!() };
    /// assert_eq!(trap.kind(), TrapKind::DivisionByZero);
    /// ```
    pub fn kind(&self) -> TrapKind {
        self.kind
    }

    /// The error that a host function returned, the message of a `panic` or an `assert`, or, with
    /// the `trap-values` feature, the values at fault, as in `index 5, length 3`.
    ///
    /// A script's message is cut at 4,096 bytes. Without the `alloc` feature, it shares about 60
    /// bytes with the function's name.
    ///
    #[doc = example!(builder: "extern fn open(); open();")]
    /// let mut vm = builder.bind("open", || Err::<(), _>("the valve is stuck")).load()?;
    /// let Err(Error::Trap(trap)) = vm.run() else { panic!() };
    /// assert_eq!(trap.message(), Some("the valve is stuck"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn message(&self) -> Option<&str> {
        let message = self.message.as_ref().map(AsRef::as_ref);
        message.or_else(|| Some(self.split_inline_text()[1]).filter(|text| !text.is_empty()))
    }

    /// The bytes of the [message](Self::message), which may end inside a character.
    #[cfg(feature = "debugger")]
    pub(super) fn get_message_bytes(&self) -> &[u8] {
        let inline = || self.inline_text.get(self.name_len.into()..).unwrap_or_default();
        self.message.as_ref().map_or_else(inline, |message| message.as_bytes())
    }

    /// The function and the line that trapped, unless the trap was outside the script. Unlike the
    /// backtrace it needs no image, and has at most 47 bytes of the name.
    ///
    #[doc = example!("fn share(n: int) -> int { 100 / n }")]
    /// let Err(Error::Trap(trap)) = vm.call::<i64>("share", (0,)) else { panic!() };
    /// assert_eq!(trap.location(), Some(Frame { function: "share", line: Some(1) }));
    /// ```
    pub fn location(&self) -> Option<Frame<'_>> {
        let (function, line) = (self.split_inline_text()[0], (self.line != 0).then_some(self.line));
        (!self.instruction_indexes.is_empty()).then_some(Frame { function, line })
    }

    /// The innermost calls, starting with the function that trapped. `image` is the script's.
    ///
    #[doc = example!("fn inner() { assert(false); } fn outer() { inner(); }")]
    /// let Err(Error::Trap(trap)) = vm.call::<()>("outer", ()) else { panic!() };
    /// assert!(trap.backtrace(vm.image()).map(|frame| frame.function).eq(["inner", "outer"]));
    /// ```
    pub fn backtrace<'a>(&self, image: Image<'a>) -> impl Iterator<Item = Frame<'a>> {
        self.instruction_indexes.iter().flat_map(move |&position| image.script_frames_at(position))
    }

    /// The position of the trapping instruction, then of the call in each caller.
    #[doc(hidden)]
    pub fn instruction_indexes(&self) -> &[u32] {
        &self.instruction_indexes
    }

    /// How many outer calls the backtrace leaves out.
    ///
    #[doc = example!(builder: "fn down(n: int) -> int { down(n + 1) + 1 } down(0);")]
    /// let Err(Error::Trap(trap)) = builder.depth(20).load()?.run() else { panic!() };
    /// assert_eq!(trap.omitted_frames(), 21 - 8); // the top level and 20 calls
    /// # Ok::<(), Error>(())
    /// ```
    pub fn omitted_frames(&self) -> u32 {
        self.omitted_count
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.fmt(f)?;
        if let Some(message) = self.message() {
            write!(f, " ({message})")?;
        }
        self.location().map_or(Ok(()), |frame| write!(f, " in {frame}"))
    }
}

impl core::error::Error for Trap {}

/// A place in a script.
///
#[doc = example!("fn share(n: int) -> int { 100 / n }")]
/// let Err(Error::Trap(trap)) = vm.call::<i64>("share", (0,)) else { panic!() };
/// let frame = trap.backtrace(vm.image()).next();
/// assert_eq!(frame, Some(Frame { function: "share", line: Some(1) }));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The function's name; empty for the top level.
    pub function: &'a str,
    /// The source line, from 1, unless the image is stripped.
    pub line: Option<u32>,
}

impl fmt::Display for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.function {
            "" => f.write_str("the top level")?,
            name => write!(f, "`{name}`")?,
        }
        self.line.map_or(Ok(()), |line| write!(f, ", line {line}"))
    }
}

impl<'a> Image<'a> {
    /// The source of the instruction at `position`, then of each inlined call that it is in.
    #[doc(hidden)]
    pub fn frames_at(self, position: u32) -> impl Iterator<Item = Frame<'a>> {
        self.locate_source(position)
            .map(|(function, line)| Frame { function, line: (line != 0).then_some(line) })
    }

    /// Those of [`frames_at`](Self::frames_at) that are not in the library.
    fn script_frames_at(self, position: u32) -> impl Iterator<Item = Frame<'a>> {
        self.frames_at(position)
            .filter(|frame| frame.function.as_bytes().first() != Some(&(LIBRARY_PREFIX as u8)))
    }
}

//! Why a call was refused, or stopped.

use super::example::example;
use super::name::{Name, NameList, TruncatingWriter, copy_prefix, decode_prefix};
use super::trap::{Trap, TrapKind};
use crate::bytecode::{ImageError, Symbol, Type};
use core::fmt;

/// Why a [`Vm`](super::Vm) gave no result. It stays usable after every one of these.
///
#[doc = example!("fn spin() { loop {} }")]
/// vm.set_fuel(100);
/// assert_eq!(vm.call::<()>("spin", ()), Err(Error::OutOfFuel));
/// assert_eq!(vm.call::<()>("spin", ()), Err(Error::Busy));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The call is suspended until it is given fuel and resumed, or is cancelled.
    OutOfFuel,
    /// The call is suspended in a host function that returned `Poll::Pending`.
    Waiting,
    /// The call has ended in a trap.
    Trap(Trap),
    /// The script needs host functions of these names, which are not bound.
    /// [`Builder::unbound_imports`](super::Builder::unbound_imports) lists any number of them.
    Unbound(NameList),
    /// The script has no function or global of this name.
    Unknown(Name),
    /// The script and the host give a function or a global different types.
    Mismatch {
        /// The function or global, or the member that differs, such as `Point.x`.
        name: Name,
        /// Its type in the script.
        script: Signature,
        /// Its type in the host.
        host: Signature,
    },
    /// The script does not declare this global `mut`.
    Immutable(Name),
    /// The top level or a call is suspended; resume or cancel it first.
    Busy,
    /// There is nothing to resume.
    Idle,
    /// The [`Function`](super::Function) was looked up in another image.
    OtherImage,
    /// The image was refused, by [`Image::new`](super::Image::new) or by its migration.
    Image(ImageError),
    /// The type of this function or global reaches over 256 structs and enums, or 32 on bare metal
    /// and in a build for size. In a dynamic call, it has over 4 structs, or a struct and over 12
    /// parameters.
    TooManyTypes(Name),
    /// An `extern struct` in a dynamic call does not have the size that its fields give it.
    StructSize {
        /// The function that was called.
        function: Name,
        /// The size of the script's struct.
        expected: usize,
        /// The size of the argument.
        actual: usize,
    },
    /// This text does not declare a function.
    Declaration(Name),
    /// A snapshot could not be saved or restored.
    Snapshot(SnapshotError),
}

/// What is wrong with a [snapshot](super::Vm::save_snapshot).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The snapshot needs a buffer of this many bytes.
    BufferTooSmall(usize),
    /// The snapshot would have 4 GiB or more.
    TooLarge,
    /// The bytes do not start with a snapshot's magic number, as in erased flash.
    NotASnapshot,
    /// The snapshot has this format version, which is a later release's.
    Version(u32),
    /// The snapshot is truncated, or its checksum or a record is wrong.
    Damaged,
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BufferTooSmall(size) => write!(f, "the snapshot needs a buffer of {size} bytes"),
            Self::TooLarge => f.write_str("the snapshot exceeds 4 GiB"),
            Self::NotASnapshot => f.write_str("not a snapshot"),
            Self::Version(version) => write!(f, "snapshot version {version} is not supported"),
            Self::Damaged => f.write_str("the snapshot is damaged"),
        }
    }
}

impl core::error::Error for SnapshotError {}

impl From<SnapshotError> for Error {
    fn from(error: SnapshotError) -> Self {
        Self::Snapshot(error)
    }
}

// From this size on, Clippy would warn every caller that returns one.
const _: () = assert!(size_of::<Error>() < 128);

impl Error {
    pub(super) fn mismatch(script: Symbol<'_>, host: &[u8], is_function: bool) -> Self {
        let form = if is_function { Form::Function } else { Form::Value };
        let signature = |type_codes| Signature { bytes: copy_prefix(type_codes), form };
        Self::Mismatch {
            name: Name::new(script.name),
            script: signature(script.signature),
            host: signature(host),
        }
    }

    /// A mismatch in `member` of the struct `owner`, or with no `member` in a type of the function.
    /// `script` and `host` are source text. It links no formatting code.
    #[cfg(feature = "dynamic")]
    pub(super) fn member_mismatch(owner: &str, member: &str, script: &str, host: &[u8]) -> Self {
        use fmt::Write;
        let mut name = Name::new(owner);
        for part in [if member.is_empty() { "(..)" } else { "." }, member] {
            _ = name.as_writer().write_str(part);
        }
        let signature = |text| Signature { bytes: copy_prefix(text), form: Form::Text };
        Self::Mismatch { name, script: signature(script.as_bytes()), host: signature(host) }
    }
}

impl From<ImageError> for Error {
    fn from(error: ImageError) -> Self {
        Self::Image(error)
    }
}

impl From<TrapKind> for Error {
    /// A trap outside any script function, as when a value cannot cross to or from the host.
    fn from(kind: TrapKind) -> Self {
        Self::Trap(Trap::new(kind))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfFuel => f.write_str("out of fuel"),
            Self::Waiting => f.write_str("waiting for a host function"),
            Self::Trap(trap) => trap.fmt(f),
            Self::Unbound(names) => {
                f.write_str("the host binds no function ")?;
                names.write_quoted(f, "`")
            }
            Self::Unknown(name) => write!(f, "the script defines no `{name}`"),
            Self::Mismatch { name, script, host } => {
                write!(f, "`{name}` is `{script}` in the script, but `{host}` in the host")
            }
            Self::Immutable(name) => write!(f, "the global `{name}` is not declared `mut`"),
            Self::Busy => f.write_str(
                "the top level or an earlier call has not finished: resume or cancel it",
            ),
            Self::OtherImage => f.write_str("the function was looked up in another image"),
            Self::Image(error) => error.fmt(f),
            Self::TooManyTypes(name) => write!(f, "`{name}` reaches too many structs and enums"),
            Self::StructSize { function, expected, actual } => {
                write!(f, "a struct passed to `{function}` has {actual} bytes, expected {expected}")
            }
            Self::Declaration(text) => {
                write!(f, "`{text}` is not a valid declaration, such as `fn scale(i32) -> f32`")
            }
            Self::Snapshot(error) => error.fmt(f),
            Self::Idle => f.write_str("there is no suspended call to resume"),
        }
    }
}

impl core::error::Error for Error {}

/// The type of a function or a global. It prints as a script would write it.
///
#[doc = example!("fn square(n: int) -> int { n * n }")]
/// let Err(Error::Mismatch { script, host, .. }) = vm.call::<()>("square", ("7",)) else { panic!() };
/// assert_eq!(script.to_string(), "fn(int) -> int");
/// assert_eq!(host.to_string(), "fn(str)");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Signature {
    /// As many as leave an `Error` no larger than a `Trap` makes it.
    bytes: heapless::Vec<u8, { if usize::BITS > 32 { 30 } else { 24 } }, u8>,
    form: Form,
}

/// What the bytes of a [`Signature`] are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The type codes of a global.
    Value,
    /// The type codes of a function.
    Function,
    /// Source text, because the codes of compound types mean nothing without their image.
    Text,
}

impl Signature {
    /// The start of the text that `write` prints.
    pub(super) fn from_text(write: &dyn Fn(&mut dyn fmt::Write) -> fmt::Result) -> Self {
        let mut bytes = heapless::Vec::new();
        _ = write(&mut TruncatingWriter(&mut bytes));
        Self { bytes, form: Form::Text }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_truncated = self.bytes.is_full();
        if self.form == Form::Text {
            f.write_str(decode_prefix(&self.bytes))?;
            return f.write_str(if is_truncated { "..." } else { "" });
        }
        // Skips the prefix, and all but the first byte of each code.
        let codes = self.bytes.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
        let mut types = codes
            .iter()
            .filter(|&&byte| byte & 0xC0 != 0x80)
            .map(|&byte| if byte.is_ascii() { Type::from_letter(byte) } else { Type::Opaque });
        let result = types.next_back().unwrap_or(Type::Unit);
        if self.form == Form::Value {
            return f.write_str(result.name());
        }
        f.write_str("fn(")?;
        for (index, parameter) in types.enumerate() {
            write!(f, "{}{}", if index == 0 { "" } else { ", " }, parameter.name())?;
        }
        match result {
            _ if is_truncated => f.write_str(", ...)"),
            Type::Unit => f.write_str(")"),
            _ => write!(f, ") -> {}", result.name()),
        }
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

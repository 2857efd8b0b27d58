//! Names that errors hold inline.

use super::example::example;
use core::fmt;

/// The first `N` of `bytes`.
pub(super) fn copy_prefix<const N: usize>(bytes: &[u8]) -> heapless::Vec<u8, N, u8> {
    heapless::Vec::from_slice(bytes.get(..N).unwrap_or(bytes)).unwrap_or_default()
}

/// `bytes` without the character that truncation may have split.
pub(super) fn decode_prefix(bytes: &[u8]) -> &str {
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

pub(super) const MAX_NAME_LEN: usize = 47;

/// Appends text until its buffer is full, and then fails.
pub(super) struct TruncatingWriter<'b, const N: usize>(pub(super) &'b mut heapless::Vec<u8, N, u8>);

impl<const N: usize> fmt::Write for TruncatingWriter<'_, N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().try_for_each(|byte| self.0.push(byte)).map_err(|_| fmt::Error)
    }
}

/// The first 47 bytes of a name, held inline so that an error neither borrows nor allocates.
///
#[doc = example!("let limit = 500;")]
/// let Err(Error::Immutable(name)) = vm.set_global("limit", 700) else { panic!() };
/// assert_eq!(name.to_string(), "limit");
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Name(heapless::Vec<u8, MAX_NAME_LEN, u8>);

impl Name {
    pub(super) fn new(name: &str) -> Self {
        Self(copy_prefix(name.as_bytes()))
    }

    /// Appends text to the name, as far as it fits.
    pub(super) fn as_writer(&mut self) -> impl fmt::Write {
        TruncatingWriter(&mut self.0)
    }

    /// The name.
    ///
    #[doc = example!("fn on_tick() {}")]
    /// let Err(Error::Unknown(name)) = vm.function("on_boot") else { panic!() };
    /// assert_eq!(name.as_str(), "on_boot");
    /// ```
    pub fn as_str(&self) -> &str {
        decode_prefix(&self.0)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// As many names as fit in 91 bytes, held inline, and a count of the rest.
///
#[doc = example!(builder: "extern fn beep(); extern fn blink(); beep(); blink();")]
/// let Err(Error::Unbound(names)) = builder.load() else { panic!() };
/// assert!(names.iter().eq(["beep", "blink"]));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct NameList {
    /// Each name is followed by a byte that is not UTF-8.
    bytes: heapless::Vec<u8, 91, u8>,
    omitted_count: u32,
}

impl NameList {
    #[inline]
    pub(super) fn push(&mut self, name: &str) {
        let len = self.bytes.len();
        if name.bytes().chain([0xFF]).try_for_each(|byte| self.bytes.push(byte)).is_err()
            && len != 0
        {
            self.bytes.truncate(len);
            self.omitted_count += 1;
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The first name.
    pub fn as_str(&self) -> &str {
        self.iter().next().unwrap_or_default()
    }

    /// The names that fit.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.bytes.utf8_chunks().map(|chunk| chunk.valid())
    }

    /// How many names did not fit.
    pub fn omitted_count(&self) -> u32 {
        self.omitted_count
    }

    /// Prints each name between two of `quote`.
    pub(super) fn write_quoted(&self, f: &mut fmt::Formatter<'_>, quote: &str) -> fmt::Result {
        for (index, name) in self.iter().enumerate() {
            write!(f, "{}{quote}{name}{quote}", if index == 0 { "" } else { ", " })?;
        }
        if self.omitted_count == 0 { Ok(()) } else { write!(f, " and {} more", self.omitted_count) }
    }
}

impl fmt::Display for NameList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_quoted(f, "")
    }
}

impl fmt::Debug for NameList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_quoted(f, "\"")
    }
}

//! A Rust signature in the encoding of an image's symbols, and matching it to a script's.

use super::shape::Shape;
use crate::bytecode::{MAX_IMPORT_PARAMETERS, Symbol, Type};
use crate::vm::Error;

/// The type codes of a Rust signature. It is `pub` only to appear in a sealed trait.
#[derive(Clone, Copy)]
pub struct HostSignature {
    type_codes: [u8; MAX_IMPORT_PARAMETERS + 1],
    len: u8,
    /// How many scalar and reference slots the parameters take. A compound one counts as a reference.
    pub(super) slot_counts: (u32, u32),
    /// The function type, if it includes a compound type. It also tells two such signatures apart.
    pub(super) shape: Option<&'static Shape>,
}

/// Which values of a signature have their Rust type in the script too, as a `u8` that crosses as
/// `u8` and not as `int`. Bit 0 is the first value's, and the highest in use the result's.
#[derive(Clone, Copy)]
pub(super) struct ExactTypes(u16);

impl ExactTypes {
    pub(super) const NONE: Self = Self(0);

    /// Matches the type codes of the host to as many of the script's.
    #[inline]
    pub(super) fn match_codes(script: &[u8], host: &[u8]) -> Option<Self> {
        let mut bits = 0;
        for (&script, &host) in script.iter().zip(host).rev() {
            (script == host || script == widen(host)).then_some(())?;
            bits = bits << 1 | u16::from(script == host);
        }
        (script.len() == host.len()).then_some(Self(bits))
    }

    /// Records whether value `index` has its Rust type.
    #[inline]
    pub(super) fn set(&mut self, index: u32, is_exact: bool) {
        self.0 |= u16::from(is_exact).unbounded_shl(index);
    }

    /// Whether the first value has its Rust type.
    #[inline(always)]
    pub(super) fn is_first_exact(self) -> bool {
        self.0 & 1 == 1
    }

    /// The types without the first `count`.
    #[inline(always)]
    pub(super) fn skip(self, count: usize) -> Self {
        Self(self.0 >> count)
    }
}

/// The type code of `int` or `float`, if a Rust number with `code` also crosses as that.
#[inline]
pub(super) const fn widen(code: u8) -> u8 {
    use Type::{F32, Float, I8, I16, I32, Int, U8, U16, U32, U64};
    match Type::from_letter(code) {
        I8 | I16 | I32 | U8 | U16 | U32 | U64 => Int as u8,
        F32 => Float as u8,
        _ => code,
    }
}

/// Describes why `host` does not match `script`. A Rust number appears as `int` or `float`, unless
/// the script has a sized number in its place.
#[cold]
pub(super) fn build_mismatch_error(script: Symbol<'_>, host: &[u8], is_function: bool) -> Error {
    let mut shown = [0; MAX_IMPORT_PARAMETERS + 1];
    for (index, (shown, &code)) in shown.iter_mut().zip(host).enumerate() {
        let other = if index + 1 == host.len() {
            script.signature.last()
        } else {
            script.signature.get(index)
        };
        *shown = if other.is_some_and(|&other| widen(other) != other) { code } else { widen(code) };
    }
    Error::mismatch(script, shown.get(..host.len()).unwrap_or_default(), is_function)
}

impl HostSignature {
    /// Leaves out `Unit` parameters, which take no slot.
    pub(super) const fn new(mut parameters: &[Type], result: Type) -> Self {
        let mut all = Self {
            type_codes: [0; MAX_IMPORT_PARAMETERS + 1],
            len: 0,
            slot_counts: (0, 0),
            shape: None,
        };
        while let [parameter, rest @ ..] = parameters {
            if !matches!(parameter, Type::Unit) {
                all.type_codes[all.len as usize] = *parameter as u8;
                all.len += 1;
                all.slot_counts.0 += parameter.is_scalar() as u32;
                all.slot_counts.1 += parameter.is_ref() as u32;
            }
            parameters = rest;
        }
        all.type_codes[all.len as usize] = result as u8;
        all.len += 1;
        all
    }

    /// Keeps `shape` only if letters cannot express it, so that other signatures link none.
    pub(super) const fn with_shape(mut self, shape: &'static Shape) -> Self {
        let mut index = 0;
        while index < self.len as usize {
            if self.type_codes[index] == Type::Opaque as u8 {
                self.shape = Some(shape);
            }
            index += 1;
        }
        self
    }

    pub(super) const fn is_compound(&self) -> bool {
        self.shape.is_some()
    }

    #[inline(always)]
    pub(super) fn count_parameters(&self) -> usize {
        usize::from(self.len) - 1
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[u8] {
        self.type_codes.get(..self.len.into()).unwrap_or_default()
    }
}

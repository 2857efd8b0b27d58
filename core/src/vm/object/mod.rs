//! The objects that reference slots hold: their layouts, and typed handles to them.
//!
//! ```text
//!            Ref
//!             v
//! struct      | Header | scalar 0 | scalar 1 | ..      .. | ref 1 | ref 0 | come before the header
//! array, map  | Header | len | capacity | data -> a buffer of `capacity` elements
//! string      | Header | len | capacity | data -> the `capacity` bytes that follow, or an image
//! ```
//!
//! A struct's references lie before its header so that every field is at a fixed offset. Nothing
//! in this module allocates.

mod array;
mod growable;
mod header;
mod host;
mod map;
mod packed;
mod sequence;
mod string;
mod substring_cache;

pub(crate) use array::{Array, ArrayMut, UntypedArray, with_scalar_array};
pub(crate) use growable::GrowableArray;
pub(crate) use header::{Header, Kind, Ref, ScalarField, Slot, flag};
pub(crate) use host::HostObject;
pub(crate) use map::{Cell, Key, Map, Probe, Rebuild};
pub(crate) use packed::PackedArray;
pub(crate) use sequence::{MAX_LEN, Sequence, SequenceRef};
pub(crate) use string::{Str, copy_bytes};
pub(crate) use substring_cache::SubstringCache;

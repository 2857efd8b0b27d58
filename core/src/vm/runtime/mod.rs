//! The operations that allocate, or whose time grows with their operands.
//!
//! Each is a routine that reads its operands from the machine's frame and writes its result
//! there, so every engine shares them. A routine writes its result last, since the slot may be
//! one that keeps an operand alive.
//!
//! Builds for size inline most routines into one function, whose frame is on the native stack during
//! every allocation. A routine with a large frame is therefore never inlined.

mod arrays;
mod bulk;
mod case_ignorable;
mod compact;
#[cfg(all(feature = "f32", any(compact, test)))]
mod decimal;
mod dispatch;
pub(crate) mod float_bits;
#[cfg(feature = "f32")]
mod float_text;
#[cfg(feature = "f32")]
mod floats;
pub(crate) mod integers;
#[cfg(feature = "linear-memory")]
mod linear_memory;
mod map_cursors;
mod maps;
#[cfg(feature = "f32")]
mod math;
mod operands;
#[cfg(feature = "f32")]
mod rounding;
mod search;
mod sort;
mod strings;
mod text;
#[cfg(feature = "f32")]
pub(crate) mod trigonometry;
#[cfg(any(target_os = "none", not(feature = "strings"), test))]
mod two_way;
mod unicode;

pub(crate) use dispatch::perform;

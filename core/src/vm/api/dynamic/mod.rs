//! Calls, globals and host functions whose types are chosen at run time.
//!
//! This is for bindings to other languages, such as `crowny.h`, and for tools. It handles numbers,
//! `bool`, `char`, `str` and arrays of numbers. With the feature `dynamic-compound`, it also
//! handles an [`extern struct`](Value::from_struct) and a [callback](HostCall::keep_callback). Types must match
//! exactly: a `u8` is not an `int`.
//!
//! ```
//! use hakmem_core::vm::{Image, Vm, dynamic::Value};
//!
//! let bytes = crowny_compiler::compile("
//!     extern fn get_gain(channel: u8) -> i16;
//!     fn amplify(samples: [i16]) -> int {
//!         for i in 0..samples.len() { samples[i] *= get_gain(0); }
//!         samples.len()
//!     }
//! ")?;
//! let mut builder = Vm::builder(Image::new(&bytes)?, &std::alloc::System);
//! builder.bind_dynamic("fn get_gain(channel: u8) -> i16", |_state, arguments, call| {
//!     match arguments[0].get::<u8>() {
//!         Some(0) => call.finish(&3_i16.into()),
//!         _ => call.fail("no such channel"),
//!     }
//! })?;
//! let mut vm = builder.load()?;
//! vm.run()?;
//!
//! let mut samples = [1_i16, -2];
//! let count = vm.call_dynamic("amplify", [Value::from(&mut samples[..])])?;
//! assert_eq!(count.get::<i64>(), Some(2));
//! assert_eq!(samples, [3, -6]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod callbacks;
mod calls;
mod declaration;
#[cfg(feature = "alloc")]
mod format;
mod globals;
mod host;
mod transfer;
mod value;

pub use host::{HostCall, HostOutcome};
pub use value::{FromValue, Number, Value};

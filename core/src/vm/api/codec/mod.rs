//! Copying compound values into and out of slots and objects, in the compiler's layout.

mod position;
mod reader;
mod writer;

pub(super) use position::Position;
pub use reader::{Borrow, Decode, Reader};
pub use writer::{Encode, EncodeRef, MapKey, Writer};

//! Encodes allocated code as instructions, and writes the image.

mod encoder;
mod jump_tables;
mod writer;

pub use encoder::Encoder;
pub use writer::{ImageTooLarge, ImageWriter, LoggedSite, SiteLog, spell_signature};

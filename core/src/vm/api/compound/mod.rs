//! The standard types as compound values, and as members of others.

mod collections;
mod crossing;
mod primitives;
mod standard;

pub use crossing::Compound;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub(super) use primitives::encode_by_copy;

//! Hot regions: how they are formed, and the code that each one has.

mod formation;
mod hot_region;

pub(super) use formation::RegionBuilder;
pub(super) use hot_region::{Attempt, HotRegion, Loaded, LoadedEntry};

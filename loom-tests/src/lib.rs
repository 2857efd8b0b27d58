//! Loom runs the shipped heap through every schedule of a few threads, up to a bound on
//! pre-emptions, and through the stale values that its relaxed loads may return.
//!
//! Each model is a set-up, a race and [`World::settle`](world::World::settle), which checks that
//! every block is in exactly one place.

#![cfg(test)]

mod drains;
mod kernel;
mod page_table;
mod platform;
mod reclaim;
#[allow(dead_code)]
#[path = "../../fuzz/src/heap/space.rs"]
mod space;
mod switches;
mod world;

//! What is measured. A new suite is a file here, an entry in [`all`], and a pair of markers on the
//! benchmark page.

mod applications;
mod embedding;
mod footprint;
pub mod heap;
mod interpreter;
mod jit;
mod jit_applications;
mod library;
mod pointer_only;
mod preload;
mod programs;
mod region;
mod smp;
mod steady;
mod threads;
mod wasm;

use crate::suite::Suite;

/// Every suite, doing `scale` times its usual work.
pub fn all(scale: f64) -> Vec<Suite> {
    vec![
        heap::suite(scale),
        threads::suite(scale),
        pointer_only::suite(scale),
        preload::suite(scale),
        footprint::suite(scale),
        region::suite(scale),
        smp::suite(scale),
        interpreter::suite(scale),
        applications::suite(scale),
        library::suite(scale),
        jit::suite(scale),
        jit_applications::suite(scale),
        steady::suite(scale),
        embedding::suite(scale),
        wasm::suite(scale),
    ]
}

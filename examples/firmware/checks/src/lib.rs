//! What every image does to test its heap and its VM. A failed check panics.

#![no_std]

mod block;
mod churn;
mod random;
pub mod tour;

pub use block::Block;
pub use churn::{Churn, exhaust};
pub use random::Random;

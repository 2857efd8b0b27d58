//! Cargo requires a target.

//! Register allocation: liveness analysis, then assignment by priority.

pub(super) mod assignment;
pub(super) mod flow;
pub(super) mod liveness;

//! Loop optimisation, independent of the target and of the back end.

pub(super) mod hoisting;
pub(super) mod strip_mining;

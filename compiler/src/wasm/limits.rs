//! What the translator refuses, so that its time and memory are linear in the module.

use super::error::{Error, Result};

/// The most bytes in a module.
pub const MAX_MODULE_SIZE: usize = 64 << 20;

/// Functions, imports and exports together, and distinct signatures: what an operand can number.
pub const MAX_FUNCTION_COUNT: usize = 65_534;

/// The cases of a `br_table`.
pub const MAX_CASE_COUNT: usize = 65_535;

/// Bytes in the name of an import or an export. With 1,000 parameters, it still fits a symbol.
pub const MAX_NAME_SIZE: usize = 1000;

/// Loops inside one another. Register allocation scans a loop once for each loop around it.
pub const MAX_LOOP_DEPTH: usize = 256;

/// A function whose blocks nest deeper is not optimised: each pass scans a block once for each level.
pub const MAX_OPTIMISED_DEPTH: usize = 1024;

/// The elements of a table.
pub const MAX_TABLE_SIZE: u64 = 10_000_000;

/// The most instructions and block operands that a module of `size` bytes may expand to. Two bytes
/// can stand for 1,000 operands.
pub fn compute_work_limit(size: usize) -> usize {
    (1 << 20) + 16 * size
}

/// Fails if the quantity that `description` names has a `value` above `limit`.
pub fn check_limit(description: &str, value: usize, limit: usize) -> Result<()> {
    if value <= limit {
        return Ok(());
    }
    Err(Error::new(format!("{description} is {value}, over the limit of {limit}")))
}

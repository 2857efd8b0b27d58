//! The registers that have a fixed role.

use crate::codegen::isa::instruction_set::Register;

pub(super) const X0: Register = Register(0);
pub(super) const FRAME_POINTER: Register = Register(29);
pub(super) const LINK: Register = Register(30);
/// In an address, and in an addition of an immediate, this is the stack pointer instead.
pub(super) const ZERO: Register = Register(31);
/// For a left operand, a right one, and whatever else one method needs.
pub(super) const SPARE: [Register; 3] = Register::all(X0, [13, 14, 15]);
pub(super) const SPARE_FLOAT: Register = Register::float(30);

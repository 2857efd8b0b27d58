//! Which globals hold a script's state.

use crate::bytecode::{Type, TypeRecord};
use crate::vm::api::globals::locate_global;
use crate::vm::api::types::GlobalInfo;
use crate::vm::machine::Machine;
use crate::vm::object::{Slot, flag};
use core::fmt;
use core::ptr::slice_from_raw_parts_mut;

/// Why the state in a global was not restored. The global keeps the value that it had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// The script has no global of that name, or has not defined it.
    Removed,
    /// The global has another type, or one of its structs or enums has other members.
    TypeChanged,
    /// The script can no longer change the global.
    Immutable,
    /// Its type includes a function or an extern type, whose values cannot be saved.
    Unsupported,
}

impl Loss {
    /// A few words that describe it.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Removed => "the global was removed",
            Self::TypeChanged => "its type changed",
            Self::Immutable => "it is no longer mutable",
            Self::Unsupported => "its type cannot be saved",
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A global that the script can change: it is `mut`, or it reaches an object that is mutable.
#[derive(Clone, Copy)]
pub(super) struct StateGlobal<'m> {
    pub(super) name: &'m str,
    /// Its type's letter or fingerprint, which mean the same in every image.
    pub(super) key: &'m [u8],
    /// Its slots, until the stack moves.
    pub(super) scalars: *mut [i64],
    pub(super) refs: *mut [Slot],
}

impl<'m> StateGlobal<'m> {
    /// All the defined globals, as one that has no name or type.
    pub(super) fn from_defined_slots(machine: &Machine<'_>) -> Self {
        let (stack, counts) = (&machine.stack, machine.stack.defined_globals());
        let scalars =
            slice_from_raw_parts_mut(stack.scalar_block().start(), counts.scalars as usize);
        Self { name: "", key: &[], scalars, refs: stack.split_refs(counts.refs as usize).0 }
    }

    /// The global that has record `index`, or why it can take no state.
    pub(super) fn new(machine: &'m Machine<'_>, index: u32) -> Option<Result<Self, Loss>> {
        let image = machine.module.image();
        let global = GlobalInfo::new(image, index)?;
        let (symbol, (prefix, codes)) = (global.symbol, global.symbol.split_prefix());
        let (key, slot_counts, has_objects) = match TypeRecord::find(image, global.get_code()) {
            Some(record) => (prefix, record.slot_counts, !prefix.is_empty()),
            None => {
                let ty = symbol.result();
                let slot_counts = (ty.is_scalar().into(), ty.is_ref().into());
                (codes.as_bytes(), slot_counts, ty.is_ref() && ty != Type::Str)
            }
        };
        let Some((scalars, refs)) = locate_global(machine, global, slot_counts) else {
            return Some(Err(Loss::Removed));
        };
        // SAFETY: the slots of a defined global are initialised.
        let is_constant = matches!(unsafe { &*refs }, [Some(object)] if object.kind().is_frozen() && !object.has_flag(flag::GROWABLE));
        let is_state = global.is_mutable() || has_objects && !is_constant;
        Some(
            is_state
                .then_some(Self { name: symbol.name, key, scalars, refs })
                .ok_or(Loss::Immutable),
        )
    }
}

//! Runs a debugger, and gives it bounds-checked views of a VM's state.

use super::frames::split_live_refs;
use super::state::{Event, Machine};
use crate::vm::object::{Cell, Kind, Map, Ref, SequenceRef, Slot, flag};
use core::marker::PhantomData;

impl Machine<'_> {
    /// Passes `event` to the debugger, if there is one.
    #[inline(never)]
    pub(crate) fn notify_debugger(&mut self, event: Event<'_>) {
        if let Some(mut debugger) = self.debugger {
            // SAFETY: the machine borrows the debugger exclusively, and the debugger does not use
            // this field.
            unsafe { debugger.as_mut() }.handle_event(self, event);
        }
    }
}

/// An object, or the stack, as a list of scalars and a list of references.
///
/// In both lists of a map, `2 * i` is the key of entry `i`, and `2 * i + 1` is its value.
#[derive(Clone, Copy)]
pub(crate) enum View<'m> {
    Stack(&'m Machine<'m>),
    /// The machine stays borrowed, so it neither changes nor frees the object.
    Object(Ref, PhantomData<&'m ()>),
}

/// Where the elements of a [`View`] are.
enum Elements {
    Scalars { start: *const u8, size: usize },
    Refs(*const Slot),
    Map(Map),
    None,
}

impl<'m> View<'m> {
    /// Whether it is a lent array whose borrow has ended.
    pub(crate) fn is_detached(self) -> bool {
        matches!(self, Self::Object(object, _) if object.kind() == Kind::Detached)
    }

    /// The length of a string, an array or a map, or else the number of scalars.
    pub(crate) fn len(self) -> usize {
        self.locate_elements().1
    }

    fn locate_elements(self) -> (Elements, usize) {
        let size = size_of::<i64>();
        match self {
            Self::Stack(machine) => {
                let block = machine.stack.scalar_block();
                (Elements::Scalars { start: block.start(), size }, block.size() / size)
            }
            Self::Object(object, _) => match SequenceRef::among(Some(object), Kind::Str, Kind::Map)
            {
                Ok(sequence) => {
                    let elements = match object.kind() {
                        Kind::Map => Map::any(Some(object)).map_or(Elements::None, Elements::Map),
                        Kind::FrozenRefs | Kind::Refs => Elements::Refs(sequence.data().cast()),
                        kind => {
                            Elements::Scalars { start: sequence.data(), size: kind.element_size() }
                        }
                    };
                    (elements, sequence.len())
                }
                // Only a struct has fields.
                Err(_) => (
                    Elements::Scalars { start: object.scalar_fields().cast(), size },
                    object.scalar_field_count().into(),
                ),
            },
        }
    }

    /// The bytes of scalar `index`, in native order. A reference in a map reads as zeros.
    pub(crate) fn get_scalar(self, index: usize) -> Option<&'m [u8]> {
        let (start, size) = match self.locate_elements() {
            (Elements::Scalars { start, size }, len) if index < len => {
                (start.wrapping_add(index * size), size)
            }
            (Elements::Map(map), _) => match locate_cell(map, index)? {
                (_, true) => return Some(&[0; size_of::<i64>()]),
                (cell, false) => (cell.cast(), size_of::<i64>()),
            },
            _ => return None,
        };
        // SAFETY: the scalar is inside its object or the stack, where all are initialised.
        Some(unsafe { core::slice::from_raw_parts(start, size) })
    }

    /// The object that reference `index` holds, if there is such a reference and it is not `none`.
    pub(crate) fn get_child(self, index: usize) -> Option<Self> {
        let slot: *const Slot = match (self, self.locate_elements()) {
            (Self::Stack(machine), _) => {
                let (live, _) = split_live_refs(&machine.stack, &machine.module);
                (index < live.len()).then_some(live.cast::<Slot>().wrapping_add(index))?
            }
            (_, (Elements::Refs(start), len)) => {
                (index < len).then_some(start.wrapping_add(index))?
            }
            (_, (Elements::Map(map), _)) => {
                let (cell, is_reference) = locate_cell(map, index)?;
                is_reference.then_some(cell.cast())?
            }
            (Self::Object(object, _), _) => Ref::ref_field(Some(object), index).ok()?,
        };
        // SAFETY: `slot` is a root or a part of a live object, so it holds a live object or `none`.
        Some(Self::Object(unsafe { *slot }?, PhantomData))
    }
}

/// Key or value `index` of `map`, and whether it is a reference.
fn locate_cell(map: Map, index: usize) -> Option<(*const Cell, bool)> {
    let entry = map.entries().nth(index / 2)?;
    // SAFETY: the entry is inside the map's buffer.
    let (cell, flag) = unsafe {
        match index % 2 {
            0 => (&raw const (*entry).key, flag::STR_KEYS),
            _ => (&raw const (*entry).value, flag::REF_VALUES),
        }
    };
    Some((cell, map.object().has_flag(flag)))
}

//! Reading and writing a script's globals.

use super::shape::{Layout, Shape};
use super::signature::{ExactTypes, build_mismatch_error};
use super::slots::Slots;
use super::types::{GlobalInfo, match_value};
use super::values::{FromScript, IntoScript};
use super::vm::Vm;
use crate::bytecode::{Global, Section, Type};
use crate::vm::example::example;
use crate::vm::machine::{Machine, TemporarySlots};
use crate::vm::object::Slot;
use crate::vm::{Error, Name, TrapKind};
use core::ptr::slice_from_raw_parts_mut;

impl<A, T> Vm<'_, A, T> {
    /// Reads a global. It cannot be borrowed mutably while a call is suspended.
    ///
    #[doc = example!(r#"let unit = "mV";"#)]
    /// assert_eq!(vm.global("unit"), Ok("mV"));
    /// ```
    pub fn global<'v, V: FromScript<'v>>(&'v mut self, name: &str) -> Result<V, Error> {
        // The compiler may keep an element in a slot for as long as the script does not change it.
        if V::EXCLUSIVE && self.is_suspended() {
            return Err(Error::Busy);
        }
        self.instance.run_unmetered(|machine| {
            let mut slots = if const { matches!(V::TYPE, Type::Opaque) } {
                let (scalars, refs) =
                    find_compound_global(machine, name, V::SHAPE, V::LAYOUT, false)?;
                // SAFETY: globals are roots.
                unsafe { Slots::new(machine, scalars.cast(), refs.cast(), ExactTypes::NONE) }
            } else {
                find_global(machine, name, V::TYPE, false)?
            };
            // SAFETY: the global has the slots of `V`, and the VM stays borrowed for `'v`.
            Ok(unsafe { V::load(&mut slots) }?)
        })
    }

    /// Writes a global that the script declares `mut`.
    ///
    #[doc = example!("let mut limit = 500; fn is_hot(level: int) -> bool { level > limit }")]
    /// vm.set_global("limit", 700)?;
    /// assert_eq!(vm.call("is_hot", (600,)), Ok(false));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set_global<V: IntoScript>(&mut self, name: &str, value: V) -> Result<(), Error> {
        self.instance.run_unmetered(|machine| {
            // A suspended sort may be of this global.
            machine.prepayment.sort_progress = 0;
            machine.release_excess_stack();
            if const { matches!(V::TYPE, Type::Opaque) } {
                return set_compound_global(machine, name, value);
            }
            let mut slot = find_global(machine, name, V::TYPE, true)?;
            // SAFETY: the slot is in the bank of `V::TYPE`.
            Ok(unsafe { value.store(&mut slot) }?)
        })
    }
}

/// The slot of a global that is defined and has the type `host`.
pub(super) fn find_global<'m, 'a>(
    machine: &'m mut Machine<'a>,
    name: &str,
    host: Type,
    writing: bool,
) -> Result<Slots<'m, 'a>, Error> {
    let image = machine.module.image();
    let index = image.find(Section::Globals, name);
    let global = index.and_then(|index| image.record::<Global>(Section::Globals, index));
    let global = global.ok_or_else(|| Error::Unknown(Name::new(name)))?;
    let symbol = image.symbol(global.symbol);
    let exact_types = ExactTypes::match_codes(symbol.signature, &[host as u8])
        .ok_or_else(|| build_mismatch_error(symbol, &[host as u8], false))?;
    if writing && !global.mutable {
        return Err(Error::Immutable(Name::new(name)));
    }
    let defined = machine.stack.defined_globals();
    if global.slot >= if host.is_scalar() { defined.scalars } else { defined.refs } {
        return Err(TrapKind::UndefinedGlobal.into());
    }
    if !host.is_scalar() {
        machine.expose_global(global.slot as usize);
    }
    let scalar = machine.stack.scalar_block().start::<i64>().wrapping_add(global.slot as usize);
    let object = machine.stack.ref_block().start::<Slot>().wrapping_add(global.slot as usize);
    // SAFETY: the global is defined in the bank that its type uses, and globals are roots.
    Ok(unsafe { Slots::new(machine, scalar, object, exact_types) })
}

/// The slots of a global in each bank.
type GlobalSlots = (*mut [i64], *mut [Slot]);

/// The slots of `global`, if it takes `slot_counts` and is defined.
pub(super) fn locate_global(
    machine: &Machine<'_>,
    global: GlobalInfo<'_>,
    slot_counts: (u32, u32),
) -> Option<GlobalSlots> {
    let (first, defined) = (global.get_first_slots(slot_counts)?, machine.stack.defined_globals());
    let is_defined = first.scalars.checked_add(slot_counts.0)? <= defined.scalars
        && first.refs.checked_add(slot_counts.1)? <= defined.refs;
    let scalars = machine.stack.scalar_block().start::<i64>().wrapping_add(first.scalars as usize);
    let refs = machine.stack.ref_block().start::<Slot>().wrapping_add(first.refs as usize);
    is_defined.then_some((
        slice_from_raw_parts_mut(scalars, slot_counts.0 as usize),
        slice_from_raw_parts_mut(refs, slot_counts.1 as usize),
    ))
}

/// As [`find_global`], for a compound type.
fn find_compound_global(
    machine: &Machine<'_>,
    name: &str,
    host: &'static Shape,
    layout: Layout,
    writing: bool,
) -> Result<GlobalSlots, Error> {
    let image = machine.module.image();
    let global = image.find(Section::Globals, name).and_then(|index| GlobalInfo::new(image, index));
    let global = global.ok_or_else(|| Error::Unknown(Name::new(name)))?;
    match_value(name, global.ty(), host)?;
    if writing && !global.is_mutable() {
        return Err(Error::Immutable(Name::new(name)));
    }
    Ok(locate_global(machine, global, (layout.scalars, layout.refs))
        .ok_or(TrapKind::UndefinedGlobal)?)
}

/// Builds `value` apart from the global, so that a failure leaves the global unchanged.
fn set_compound_global<V: IntoScript>(
    machine: &mut Machine<'_>,
    name: &str,
    value: V,
) -> Result<(), Error> {
    let (scalars, refs) = find_compound_global(machine, name, V::SHAPE, V::LAYOUT, true)?;
    let temporary = TemporarySlots::new(machine, scalars.len(), refs.len())?;
    let (new_scalars, new_refs) = (temporary.scalars(), temporary.refs().cast());
    // SAFETY: both sets of slots are those of `V`, and are roots. Allocating does not move the stack.
    unsafe {
        value.store(&mut Slots::new(temporary.machine, new_scalars, new_refs, ExactTypes::NONE))?;
        scalars.cast::<i64>().copy_from_nonoverlapping(new_scalars, scalars.len());
        refs.cast::<Slot>().copy_from_nonoverlapping(new_refs, refs.len());
        (*refs).iter().for_each(|&slot| temporary.machine.heap.record_store(slot));
    }
    Ok(())
}

//! Closures that the host keeps, each under a key of its choice.
//!
//! They form a linked list of struct objects in the VM's heap, so they need no global allocator and
//! count against the memory budget. The head is a root, and no script value refers to a node.

use super::value::Value;
use crate::bytecode::{Section, Symbol};
use crate::vm::api::callee::Function;
use crate::vm::api::dynamic_signature::HAS_COMPOUND_TYPES;
use crate::vm::api::vm::Vm;
use crate::vm::machine::Machine;
use crate::vm::object::{Ref, Slot};
use crate::vm::stack::Field;
use crate::vm::{Error, TrapKind};
use core::mem::MaybeUninit;

// A node's scalar fields, and its reference fields.
const KEY: usize = 0;
const FUNCTION_INDEX: usize = 1;
const TYPE_CODE: usize = 2;
const ENVIRONMENT: usize = 0;
const NEXT: usize = 1;

/// The node that has `key`, and the node before it.
fn find_node(machine: &Machine<'_>, key: u64) -> Result<(Ref, Slot), TrapKind> {
    let (mut next, mut previous) = (machine.heap.host_roots.callbacks, None);
    loop {
        let node = next.ok_or(TrapKind::ForeignHandle)?;
        // SAFETY: every object in the list is a live node.
        unsafe {
            if (*node.scalar_fields().add(KEY)).0 == key.cast_signed() {
                return Ok((node, previous));
            }
            (next, previous) = (*node.ref_field_at(NEXT), next);
        }
    }
}

/// Unlinks the node that has `key`.
pub(super) fn remove_callback(machine: &mut Machine<'_>, key: u64) -> Result<(), TrapKind> {
    let (node, previous) = find_node(machine, key)?;
    // SAFETY: both are live nodes.
    let next = unsafe { *node.ref_field_at(NEXT) };
    match previous {
        // SAFETY: as above.
        Some(previous) => unsafe { *previous.ref_field_at(NEXT) = next },
        None => machine.heap.host_roots.callbacks = next,
    }
    machine.heap.record_store(next);
    Ok(())
}

/// Keeps argument `index` of the host call at the cursor under `key`.
///
/// # Safety
/// That argument must be a function value, whose slots are `scalar` and `environment`.
pub(super) unsafe fn insert_callback(
    machine: &mut Machine<'_>,
    key: u64,
    index: usize,
    (scalar, environment): (*const i64, *const Slot),
) -> Result<(), TrapKind> {
    if !HAS_COMPOUND_TYPES || find_node(machine, key).is_ok() {
        return Err(TrapKind::Range);
    }
    let import = machine.stack.cursor().unsigned(Field::C) as u32;
    let symbol = machine.module.image().record_text(Section::Imports, import).map(Symbol::parse);
    let type_code =
        symbol.and_then(|it| it.split_prefix().1.chars().nth(index)).ok_or(TrapKind::Range)?;
    // SAFETY: the window and the list keep both objects alive while the node is allocated. The high
    // half of `scalar` is a signature number, which the type code makes redundant.
    let node = unsafe {
        let scalars = [key.cast_signed(), (*scalar as u32).into(), u32::from(type_code).into()];
        machine.new_struct(&scalars, &[*environment, machine.heap.host_roots.callbacks])
    };
    machine.heap.host_roots.callbacks = Some(node?);
    machine.heap.record_store(machine.heap.host_roots.callbacks);
    Ok(())
}

impl<A, T> Vm<'_, A, T> {
    /// As [`call_dynamic`](Self::call_dynamic), for the closure that
    /// [`HostCall::keep_callback`](super::HostCall::keep_callback) has kept under `key`. Finding it
    /// takes time linear in the number of kept closures.
    ///
    /// # Errors
    /// Also a trap of [`TrapKind::ForeignHandle`], if no closure has `key`.
    pub fn call_callback<'x>(
        &mut self,
        key: u64,
        mut arguments: impl AsMut<[Value<'x>]>,
    ) -> Result<Value<'_>, Error> {
        let mut result = Value::UNIT;
        // SAFETY: the arguments are borrowed exclusively, and the VM stays borrowed with the result.
        unsafe { self.call_callback_raw(key, arguments.as_mut(), &raw mut result) }?;
        Ok(result)
    }

    /// As [`call_callback`](Self::call_callback), for a caller in another language.
    ///
    /// # Safety
    /// As for [`call_raw`](Self::call_raw).
    pub unsafe fn call_callback_raw(
        &mut self,
        key: u64,
        arguments: *const [Value<'_>],
        result: *mut Value<'_>,
    ) -> Result<(), Error> {
        let (checksum, instance) = (self.image().checksum(), self.enter());
        let (node, _) = find_node(&instance.machine, key)?;
        // SAFETY: the node is live, and keeps its environment alive until the frame has it. `enter`
        // has set the state, and `codes` outlives the call.
        unsafe {
            let read_field = |index: usize| (*node.scalar_fields().add(index)).0 as u32;
            let callee = Function { index: read_field(FUNCTION_INDEX), checksum };
            let (type_code, mut codes) =
                (char::from_u32(read_field(TYPE_CODE)), MaybeUninit::uninit());
            let has_spare_slot = instance.prepare_dynamic_slowly(
                callee,
                type_code,
                arguments,
                codes.as_mut_ptr(),
            )?;
            // A function that captures nothing may have no slot for an environment.
            let environment = has_spare_slot.then(|| *node.ref_field_at(ENVIRONMENT));
            instance.call_prepared(callee.index, arguments, environment, result)
        }
    }

    /// Releases the closure that has `key`, so that the collector can free what it captures.
    ///
    /// # Errors
    /// A trap of [`TrapKind::ForeignHandle`], if no closure has `key`.
    pub fn release_callback(&mut self, key: u64) -> Result<(), Error> {
        Ok(remove_callback(&mut self.instance.machine, key)?)
    }
}
